import type { EnginePlan } from "../../clients/engine/engine.ts";
import type { StateResource } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import { inStep } from "../../values/events.ts";
import type { Observed } from "../planning/observed.ts";
import type { PlanChange } from "../planning/plan-model.ts";
import { stepOf } from "../planning/step-names.ts";
import { refuseSurprises } from "../planning/surprises.ts";
import type { Run } from "../run.ts";
import { lacksOrder, withDeletionOrder } from "./deletion-order.ts";
import { recover } from "./recover.ts";
import { deleteFailed, settleUnfinished } from "./taints.ts";

/** How the state that a run plans differs from the one that is stored. */
export interface Amendments {
  readonly adopted: readonly StateResource[];
  readonly failed: readonly StateResource[];
  readonly notes: readonly string[];
}

export interface Amended {
  readonly observed: Observed;
  readonly amendments: Amendments;
}

/** What a plan or an apply starts from: the stored state, with what it lacks and without what has failed. */
export async function draftForApply(run: Run, opened: Observed): Promise<Amended> {
  const { adopted, notes } = await recover(run, opened, false);
  const { state } = await withDraft(run, opened);
  const failed = await settleUnfinished(
    run,
    state,
    adopted.map(({ address }) => address),
  );
  return { observed: await withDraft(run, opened), amendments: { adopted, failed, notes } };
}

/** What was made outside the state would stay behind, and hold the VPC. */
export async function draftForDestroy(run: Run, design: Design, opened: Observed): Promise<Amended> {
  const { adopted, notes } = await recover(run, opened, true);
  const { state } = await withDraft(run, opened);
  if (adopted.length > 0 || lacksOrder(state))
    await run.workspace.propose(withDeletionOrder(state, state.resources, design));
  return { observed: await withDraft(run, opened), amendments: { adopted, failed: [], notes } };
}

async function withDraft(run: Run, opened: Observed): Promise<Observed> {
  return run.workspace.hasDraft ? { ...opened, state: await run.workspace.state() } : opened;
}

export function describeAmendments({ workspace }: Run, { adopted, failed }: Amendments): PlanChange[] {
  const change = (resource: StateResource, action: PlanChange["action"], detail: string): PlanChange => ({
    half: "aws",
    action,
    subject: resource.address,
    step: stepOf(resource),
    details: [detail],
  });
  const move: PlanChange = {
    half: "aws",
    action: "update",
    subject: "the state",
    step: "State",
    details: ["moves to the place that the spec now names"],
  };
  return [
    ...workspace.bucketChanges.map((change): PlanChange => ({ ...change, half: "aws", step: "State" })),
    ...(workspace.isMoving ? [move] : []),
    ...adopted
      .filter(({ type }) => type !== "terraform_data")
      .map((one) =>
        change(
          one,
          "adopt",
          `${one.text("id") ?? one.text("arn")} exists outside the state, and is managed from now on`,
        ),
      ),
    ...failed.map((one) => change(one, "delete", "its creation failed")),
  ];
}

/**
 * Call this once a plan is approved. If it was made of a draft, the draft is stored and planned anew, since the engine
 * applies a plan only to the state that it was made of.
 */
export async function storeDraft<Plan extends EnginePlan>(
  run: Run,
  design: Design,
  approved: { readonly aws: Plan; readonly amendments: Amendments },
  planAgain: () => Promise<Plan>,
): Promise<Plan> {
  const { workspace, emit, signal } = run;
  if (!workspace.hasDraft) return approved.aws;
  for (const one of approved.amendments.failed) await deleteFailed(run, one);
  const plan = await inStep(emit, "Store the state", () => workspace.storeDraft(design, signal).then(planAgain));
  refuseSurprises(approved.aws.changes, plan.changes);
  return { ...plan, needsApply: plan.needsApply || approved.aws.needsApply };
}
