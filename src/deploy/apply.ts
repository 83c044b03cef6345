import { describeCluster } from "../clients/aws/cluster.ts";
import type { Project } from "../project/project.ts";
import { stopOnError } from "../values/check-error.ts";
import { HawserError } from "../values/failure.ts";
import { Diagnostician } from "./applying/diagnostician.ts";
import { applyOnlyKubernetes } from "./applying/kubernetes-only.ts";
import type { ApplyOptions, ApplyResult } from "./applying/options.ts";
import { storeApproved } from "./applying/store-approved.ts";
import { StepTaker } from "./applying/take-steps.ts";
import { refusePaused } from "./pause/paused-plans.ts";
import { checkOffline } from "./planning/checking.ts";
import { requireClusterRights } from "./planning/cluster-rights.ts";
import { type Prepared, prepare } from "./planning/prepare.ts";
import { requireRights } from "./planning/rights.ts";
import { type Run, withRun } from "./run.ts";
import { readSavedPlan, type SavedPlan } from "./saved/plan-file.ts";
import { savedFormOf } from "./saved/save.ts";
import { asPlanned, refuseStale } from "./saved/staleness.ts";
import { replacesCluster } from "./steps/changes.ts";

export async function applyProject(project: Project, options: ApplyOptions): Promise<ApplyResult> {
  if (options.savedPlan === undefined) return planAndApply(project, options);
  const saved = readSavedPlan(options.savedPlan);
  try {
    return await planAndApply(asPlanned(project, saved, options), { ...options, ...saved.options }, saved);
  } catch (error) {
    if (!(error instanceof HawserError && error.kind === "interrupted")) throw error;
    throw new HawserError("interrupted", "Interrupted. The state is saved, and a new plan has what is left to do.", {
      cause: error,
    });
  }
}

async function planAndApply(project: Project, options: ApplyOptions, saved?: SavedPlan): Promise<ApplyResult> {
  await checkOffline(project, options);
  const { only } = options;
  if (only === "kubernetes") return applyOnlyKubernetes(project, options);
  return withRun(project, "apply", { ...options, gate: only === undefined }, async (run) => {
    refusePaused(await describeCluster(run.aws, project.spec.name));
    const planned = await prepare(run, { ...options, only });
    stopOnError(planned.plan.findings);
    if (saved) refuseStale(saved, await savedFormOf(run, planned, { ...options, only }, saved));
    const plan = { ...planned.plan, notes: [...planned.plan.notes, ...(await requireBothRights(run, planned))] };
    if (!(await options.approve(plan))) return { plan, applied: false, notes: [] };
    const prepared = await storeApproved(run, planned);
    const diagnostician = new Diagnostician(run, prepared.design, options.ignore ?? []);
    return { plan, applied: true, ...(await new StepTaker(run, prepared, diagnostician).takeAll()) };
  });
}

/** A plan asks for neither, since a role that can only read may make one. Returns notes on what could not be judged. */
async function requireBothRights(run: Run, { design, observed, changes }: Prepared): Promise<string[]> {
  const { state, kube } = observed;
  if (kube && !changes.unread && !replacesCluster(changes.aws)) await requireClusterRights(kube, changes);
  return requireRights(run, { ...changes, design, state, changes: changes.aws });
}
