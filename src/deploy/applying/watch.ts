import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@aws-sdk/client-eks";
import { describeCluster } from "../../clients/aws/cluster.ts";
import type { PlannedChange } from "../../clients/engine/engine.ts";
import { addressOf, connectKube, hasCode, type Kube, KubeUnreachable, patienceFor } from "../../clients/kube/index.ts";
import type { Design } from "../../design/design.ts";
import { CLUSTER, nameOfLabel } from "../../render/addresses.ts";
import { groupStep } from "../../render/resource-types.ts";
import { messageOf } from "../../values/failure.ts";
import { APPLY_FROM_INSIDE, MINUTES_FOR_ACCESS } from "../gate.ts";
import type { Run } from "../run.ts";
import type { Diagnostician } from "./diagnostician.ts";
import { applySavedPlan, type EngineHooks } from "./engine-steps.ts";
import { readyNodes } from "./readiness.ts";

const PAUSE_MS = 2000;

/** Applies the saved plan while watching its nodes join, and stops the engine if they never can. */
export async function applyWatched(
  run: Run,
  design: Design,
  changes: readonly PlannedChange[],
  diagnostician: Diagnostician,
  onResource?: EngineHooks["onResource"],
): Promise<void> {
  const watch = new Watch(run, design, diagnostician);
  const [stopEngine, stopWatch] = [new AbortController(), new AbortController()];
  const watching = watch.until(stopWatch.signal).catch((cause: unknown) => {
    if (!stopWatch.signal.aborted) stopEngine.abort(cause);
  });
  try {
    await applySavedPlan(run, changes, {
      signal: stopEngine.signal,
      onResource: (...event) => {
        watch.notice(...event);
        onResource?.(...event);
      },
    });
  } finally {
    stopWatch.abort();
    await watching;
  }
}

class Watch {
  private readonly run: Run;
  private readonly design: Design;
  private readonly diagnostician: Diagnostician;
  private readonly joining = new Set<string>();
  private readonly installing = new Set<string>();
  /** The cluster was made or changed in this apply, so its endpoint may be slow to answer. */
  private isEndpointNew = false;
  private awaitsAnswer = false;
  private cluster: Cluster | undefined;
  private kube: Kube | undefined;
  private failingSince: number | undefined;
  private readonly told = new Set<"silence" | "other">();

  constructor(run: Run, design: Design, diagnostician: Diagnostician) {
    this.run = run;
    this.design = design;
    this.diagnostician = diagnostician;
  }

  notice({ type, label, address }: Omit<PlannedChange, "action">, action: string, phase: "start" | "end"): void {
    if (action === "delete") return;
    const name = nameOfLabel(label);
    if (address === CLUSTER && phase === "end") {
      [this.isEndpointNew, this.awaitsAnswer, this.cluster, this.kube] = [true, true, undefined, undefined];
    }
    if (type === "aws_eks_addon") this.installing[phase === "start" ? "add" : "delete"](name);
    // The engine is done with a self-managed group when its instances run, long before they have joined.
    if (type === "aws_autoscaling_group" && action === "create") this.joining.add(name);
    if (type === "aws_eks_node_group") this.joining[phase === "start" ? "add" : "delete"](name);
  }

  async until(signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(PAUSE_MS, undefined, { signal });
      if (this.awaitsAnswer || this.joining.size > 0)
        await this.look(signal).catch((error: unknown) => signal.aborted || this.excuse(error));
      await this.diagnostician.consider([...this.joining, ...this.installing]);
    }
  }

  private async look(signal: AbortSignal): Promise<void> {
    this.cluster ??= await describeCluster(this.run.aws, this.design.name);
    this.kube ??= connectKube(this.run.aws, addressOf(this.cluster ?? {})).until(signal);
    const groups = this.design.groups.filter(({ name }) => this.joining.has(name));
    if (groups.length === 0) await this.kube.request({ method: "GET", path: "/api" });
    for (const [index, { name, nodes, units }] of (await readyNodes(this.run.aws, this.kube, groups)).entries()) {
      const group = groups[index];
      this.run.emit({ type: "progress", step: groupStep(name), detail: `${nodes} Ready` });
      if (group && group.kind === "self-managed" && units >= group.size.desired) this.joining.delete(name);
    }
    [this.awaitsAnswer, this.failingSince] = [false, undefined];
  }

  /** A look that fails never stops the engine. It is told once, when it has outlasted what is normal. */
  private excuse(error: unknown): void {
    this.failingSince ??= Date.now();
    if (Date.now() - this.failingSince < this.patienceFor(error)) return;
    this.awaitsAnswer = false;
    const kind = error instanceof KubeUnreachable ? "silence" : "other";
    if (this.told.has(kind)) return;
    this.told.add(kind);
    const message =
      kind === "silence"
        ? `${messageOf(error)} The AWS half goes on as far as it can, and is kept. ${APPLY_FROM_INSIDE}`
        : `The AWS half goes on, but the progress of its nodes could not be read: ${messageOf(error)}`;
    this.run.emit({ type: "note", message });
  }

  private patienceFor(error: unknown): number {
    if (hasCode(error, 401, 403)) return MINUTES_FOR_ACCESS * 60_000;
    return this.isEndpointNew && this.cluster ? patienceFor(error, this.cluster) : 0;
  }
}
