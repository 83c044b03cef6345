import { isDeepStrictEqual } from "node:util";
import type { Engine, EnginePlan, PlanRequest } from "../clients/engine/engine.ts";
import type { Files } from "../render/root.ts";

/** A plan that the engine began on a guess of the root. It is only ever taken for the very files that it read. */
export class EarlyPlan {
  readonly result: Promise<EnginePlan>;
  private readonly root: Files;
  private readonly stopper = new AbortController();
  private readonly ended: Promise<unknown>;

  constructor(engine: Pick<Engine, "plan">, root: Files, signal?: AbortSignal) {
    this.root = root;
    this.result = engine.plan({}, signal, this.stopper.signal);
    // A failure counts only if the plan is taken.
    this.ended = this.result.catch(() => {});
  }

  answers(root: Files, { targets, destroy, replace }: PlanRequest): boolean {
    return !targets && !destroy && !replace && isDeepStrictEqual(root, this.root);
  }

  /** Kills the engine, which writes no state as it plans, and returns once it has gone. */
  async drop(): Promise<void> {
    this.stopper.abort();
    await this.ended;
  }
}
