import type { Design } from "../../design/design.ts";
import { withGroups } from "../../design/design.ts";
import { atRunningReleases } from "../../lookups/releases.ts";
import { DECLARED, VPC } from "../../render/addresses.ts";
import { inStep } from "../../values/events.ts";
import { Sweeper } from "../destroying/sweep.ts";
import { planAws } from "../planning/aws-half.ts";
import { observe } from "../planning/observed.ts";
import type { Prepared } from "../planning/prepare.ts";
import { refuseSurprises } from "../planning/surprises.ts";
import type { Run } from "../run.ts";
import type { EngineStep } from "../steps/step.ts";
import { keepingAutoMode } from "./auto-mode.ts";
import type { Diagnostician } from "./diagnostician.ts";
import { applySavedPlan, type EngineHooks } from "./engine-steps.ts";
import { applyWatched } from "./watch.ts";

/** Applies the saved plan, or else plans this part anew and applies that. */
export async function applyPart(
  run: Run,
  prepared: Prepared,
  { targets, linger, replan, keepsAutoMode }: EngineStep,
  diagnostician: Diagnostician,
  onResource: EngineHooks["onResource"],
): Promise<void> {
  const {
    design,
    aws,
    request: { deleteData },
  } = prepared;
  if (!replan) return applyWatched(run, design, aws.changes, diagnostician, onResource);
  const request = { targets: targets && [...targets, DECLARED], linger, deleteData };
  const plan = await inStep(run.emit, targets ? "Plan the next part" : "Plan the rest", async () => {
    const observed = await observe(run);
    const interim = keepsAutoMode ? keepingAutoMode(run.project.spec, prepared.lock, observed.cluster) : design;
    const wanted = await atRunningReleases(run.aws, withSuccessorsSizes(interim, prepared), observed.state);
    return planAws(run, wanted, observed, request);
  });
  refuseSurprises(aws.changes, plan.changes);
  if (plan.needsApply) await applyWatched(run, design, plan.changes, diagnostician, onResource);
}

/** The root's desired size counts only at creation, so this changes no group that stays. */
function withSuccessorsSizes(design: Design, { changes }: Prepared): Design {
  const sizes = new Map(changes.nodeWork.successors.map(({ group, to }) => [group.name, to]));
  const groups = design.groups.map((group) => ({
    ...group,
    size: { ...group.size, desired: sizes.get(group.name) ?? group.size.desired },
  }));
  return withGroups(design, groups);
}

export async function removeCluster(
  run: Run,
  { design, observed }: Prepared,
  targets: readonly string[],
): Promise<void> {
  const { changes } = await inStep(run.emit, "Plan the old cluster's removal", () =>
    run.workspace.engine.plan({ destroy: true, targets }, run.signal),
  );
  // What the cluster left in its VPC would hold that.
  const sweeper = targets.includes(VPC) && observed.cluster && Sweeper.of(run, design, observed, design.name);
  const remove = (): Promise<void> => applySavedPlan(run, changes);
  await (sweeper ? sweeper.during(remove) : remove());
}
