import { checkInProject } from "../doctor/check-spec.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import { stopOnError } from "../values/check-error.ts";
import { refusePaused } from "./pause/paused-plans.ts";
import type { PlanOptions } from "./planning/options.ts";
import type { Plan } from "./planning/plan-model.ts";
import { prepare } from "./planning/prepare.ts";
import { withRun } from "./run.ts";
import { clearForPlan, writeSavedPlan } from "./saved/plan-file.ts";
import { savedFormOf } from "./saved/save.ts";

/** What is wrong with the spec itself is said before an engine or credentials are asked for. Charts wait for the lock. */
export async function checkOffline(project: Project, options: Pick<PlanOptions, "ignore">): Promise<void> {
  stopOnError((await checkInProject(project, designProject(project), { ...options, render: false })).findings);
}

export interface SaveOption {
  /** Save the plan in this file, for `apply`. One with an error is not saved. */
  readonly out?: string;
}

export async function planProject(project: Project, options: PlanOptions & SaveOption = {}): Promise<Plan> {
  const { out } = options;
  if (out !== undefined) clearForPlan(out);
  await checkOffline(project, options);
  return withRun(project, "plan", options, async (run) => {
    const prepared = await prepare(run, options);
    if (out !== undefined) refusePaused(prepared.observed.cluster);
    const isSound = prepared.plan.findings.every(({ severity }) => severity !== "error");
    if (out !== undefined && isSound) writeSavedPlan(out, await savedFormOf(run, prepared, options));
    return prepared.plan;
  });
}
