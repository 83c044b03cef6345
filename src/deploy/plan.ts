import type { Project } from "../project/project.ts";
import { refusePaused } from "./pause/paused-plans.ts";
import { checkOffline } from "./planning/checking.ts";
import type { PlanOptions } from "./planning/options.ts";
import type { Plan } from "./planning/plan-model.ts";
import { prepare } from "./planning/prepare.ts";
import { withRun } from "./run.ts";
import { clearForPlan, writeSavedPlan } from "./saved/plan-file.ts";
import { savedFormOf } from "./saved/save.ts";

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
