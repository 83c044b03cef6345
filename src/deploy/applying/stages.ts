import type { PlannedChange } from "../../clients/engine/engine.ts";
import { AUTHENTICATION_MODES } from "../../eks/access.ts";
import { CLUSTER, groupAddress } from "../../render/addresses.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { type AwsPlanRequest, planAws, visible } from "../planning/aws-half.ts";
import { observe } from "../planning/observed.ts";
import type { Prepared } from "../planning/prepare.ts";
import type { Run } from "../run.ts";
import type { Diagnostician } from "./diagnostician.ts";
import { applySavedPlan } from "./engine-steps.ts";
import { awaitSuccessors, drainGroups, removeStaleEntries, resizeGroups, rollGroups } from "./node-changes.ts";
import { applyWatched } from "./watch.ts";

const GROUP_TYPES = ["aws_eks_node_group", "aws_autoscaling_group"];

function destroys({ action }: PlannedChange): boolean {
  return action === "delete" || action === "replace";
}

/**
 * Applies the AWS half. Mostly that is the saved plan, in one go. Where Hawser must act between two of the engine's
 * changes, the engine applies a part first and then plans the rest anew, which may destroy nothing that was not approved.
 */
export class Stages {
  private readonly run: Run;
  private readonly prepared: Prepared;
  private readonly diagnostician: Diagnostician;
  private readonly deleteData: boolean;
  private isPlanCurrent = true;

  constructor(run: Run, prepared: Prepared, diagnostician: Diagnostician, deleteData: boolean) {
    this.run = run;
    this.prepared = prepared;
    this.diagnostician = diagnostician;
    this.deleteData = deleteData;
  }

  async apply(): Promise<void> {
    const { run, prepared } = this;
    const { aws, observed } = prepared;
    if (aws.changes.some((change) => change.address === CLUSTER && destroys(change))) await this.removeOldCluster();
    else await this.changeRunningCluster();
    if (!this.isPlanCurrent) await this.stage({});
    else if (aws.needsApply) await applyWatched(run, prepared.design, aws.changes, this.diagnostician);
    await removeStaleEntries(run, observed, aws.changes);
    run.journal.clear();
  }

  /** Groups make their successors first, and the engine would pass that on to the cluster, whose name is taken. */
  private async removeOldCluster(): Promise<void> {
    const { run } = this;
    const { changes } = await inStep(run.emit, "Plan the old cluster's removal", () =>
      run.workspace.engine.plan({ destroy: true, targets: [CLUSTER] }, run.signal),
    );
    await applySavedPlan(run, changes);
    this.isPlanCurrent = false;
  }

  private async changeRunningCluster(): Promise<void> {
    const { run, prepared } = this;
    const { design, observed, nodeWork, aws } = prepared;
    if (!observed.cluster) return;
    // With the new mode EKS makes some entries itself, which must then be adopted.
    const mode = observed.cluster.accessConfig?.authenticationMode;
    if (design.controlPlane && mode === AUTHENTICATION_MODES["aws-auth"] && design.access.mode === "both")
      await this.stage({ targets: [CLUSTER] });
    await resizeGroups(run, observed, nodeWork.resizes);
    // The saved plan holds the old size. The engine would write it back to a managed group, and await it of any other.
    if (nodeWork.resizes.length > 0) this.isPlanCurrent = false;
    const groupChanges = aws.changes.filter(({ type }) => GROUP_TYPES.includes(type));
    const hasSuccessors =
      groupChanges.some(({ action }) => action === "delete") && groupChanges.some(({ action }) => action === "create");
    if (hasSuccessors || nodeWork.rolls.length > 0) {
      if (aws.needsApply) await this.stage({ targets: design.groups.map(groupAddress) });
      const now = await observe(run);
      if (hasSuccessors) await awaitSuccessors(run, design, now, this.diagnostician);
      await rollGroups(run, now, nodeWork.rolls, this.diagnostician);
    }
    await drainGroups(run, observed, nodeWork.drains);
  }

  private async stage(request: AwsPlanRequest): Promise<void> {
    const { run, prepared } = this;
    const plan = await inStep(run.emit, request.targets ? "Plan the first part" : "Plan the rest", async () =>
      planAws(run, prepared.design, await observe(run), { ...request, deleteData: this.deleteData }),
    );
    const approved = new Set(prepared.aws.changes.filter(destroys).map(({ address }) => address));
    const surprise = visible(plan.changes).find((change) => destroys(change) && !approved.has(change.address));
    if (surprise) {
      throw new HawserError(
        "operation",
        `The engine now wants to ${surprise.action} ${surprise.address}, which was not in the plan. Apply again to review it.`,
      );
    }
    if (plan.needsApply) await applyWatched(run, prepared.design, plan.changes, this.diagnostician);
    this.isPlanCurrent = false;
  }
}
