import { named, type PlannedChange } from "../../clients/engine/engine.ts";
import { EngineError, type Message } from "../../clients/engine/messages.ts";
import { GATE } from "../../render/addresses.ts";
import { HawserError } from "../../values/failure.ts";
import { endStandbyInstances } from "../nodes/standby.ts";
import { stepOf } from "../planning/step-names.ts";
import { awaitBusyParts } from "../recovery/busy-parts.ts";
import type { Run } from "../run.ts";

export interface EngineHooks {
  /** Called as each resource's creation, update or deletion starts and ends. */
  readonly onResource?: (resource: Omit<PlannedChange, "action">, action: string, phase: "start" | "end") => void;
  /** Stops the engine, as the run's own signal does. */
  readonly signal?: AbortSignal;
}

const CONFLICT = /AlreadyExists|already exists|\.Duplicate|ResourceInUse/i;

/** Applies the saved plan, and tells its progress in steps that a user knows. */
export async function applySavedPlan(
  run: Run,
  changes: readonly PlannedChange[],
  hooks: EngineHooks = {},
): Promise<void> {
  await awaitBusyParts(run, changes);
  await endStandbyInstances(run, changes);
  const steps = new Steps(run, changes);
  const gateOutput: string[] = [];
  const onMessage = (message: Message): void => {
    run.journal.record(message);
    const { type, hook } = message;
    if (type === "provision_progress" && hook?.output) gateOutput.push(hook.output);
    if (!hook?.action || hook.action === "read" || hook.action === "noop") return;
    const resource = named(hook.resource);
    if (type === "apply_start") steps.start(stepOf(resource));
    if (type === "apply_complete") steps.advance(stepOf(resource));
    if (type === "apply_errored") steps.fail(stepOf(resource));
    if (type === "apply_start" || type === "apply_complete")
      hooks.onResource?.(resource, hook.action, type === "apply_start" ? "start" : "end");
  };
  try {
    await run.workspace.engine.apply(onMessage, AbortSignal.any([run.signal ?? [], hooks.signal ?? []].flat()));
    steps.end("done");
  } catch (error) {
    steps.end("failed");
    throw error instanceof EngineError ? explainFailure(run, error, gateOutput) : error;
  }
}

function explainFailure({ journal }: Run, error: EngineError, gateOutput: readonly string[]): HawserError {
  for (const { address, summary } of error.diagnostics) if (address && CONFLICT.test(summary)) journal.disown(address);
  const gateFailed = error.diagnostics.some(({ address }) => address?.startsWith(GATE));
  const cause = (gateFailed && gateOutput.at(-1)) || error.message;
  return new HawserError("operation", `${cause}\nWhat was made is kept, and the same command goes on from there.`, {
    cause: error,
  });
}

class Steps {
  private readonly run: Run;
  private readonly counts = new Map<string, { total: number; done: number }>();
  private readonly open = new Set<string>();
  private readonly failed = new Set<string>();

  constructor(run: Run, changes: readonly PlannedChange[]) {
    this.run = run;
    for (const change of changes) {
      const operations = { create: 1, update: 1, delete: 1, replace: 2, adopt: 0, forget: 0 }[change.action];
      const total = (this.counts.get(stepOf(change))?.total ?? 0) + operations;
      this.counts.set(stepOf(change), { total, done: 0 });
    }
  }

  start(step: string): void {
    if (this.open.has(step) || this.failed.has(step)) return;
    this.open.add(step);
    this.run.emit({ type: "step", step, status: "started" });
  }

  advance(step: string): void {
    if (this.failed.has(step)) return;
    const count = this.counts.get(step) ?? { total: 0, done: 0 };
    count.done += 1;
    if (count.done < count.total) this.run.emit({ type: "progress", step, detail: `${count.done} of ${count.total}` });
    else if (this.open.delete(step)) this.run.emit({ type: "step", step, status: "done" });
  }

  /** The engine goes on with what does not depend on the failure, which may take many minutes. */
  fail(step: string): void {
    this.failed.add(step);
    if (this.open.delete(step)) this.run.emit({ type: "step", step, status: "failed" });
  }

  end(status: "done" | "failed"): void {
    for (const step of this.open) this.run.emit({ type: "step", step, status });
    this.open.clear();
  }
}
