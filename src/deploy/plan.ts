import { checkInProject } from "../doctor/check-spec.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import { stopOnError } from "../values/check-error.ts";
import type { Plan } from "./planning/plan-model.ts";
import { type PlanOptions, prepare } from "./planning/prepare.ts";
import { withRun } from "./run.ts";

/** What is wrong with the spec itself is said before an engine or credentials are asked for. Charts wait for the lock. */
export async function checkOffline(project: Project, options: Pick<PlanOptions, "ignore">): Promise<void> {
  stopOnError((await checkInProject(project, designProject(project), { ...options, render: false })).findings);
}

export async function planProject(project: Project, options: PlanOptions = {}): Promise<Plan> {
  await checkOffline(project, options);
  return withRun(project, "plan", options, async (run) => (await prepare(run, options)).plan);
}
