import { addressOf, connectKube } from "../clients/kube/index.ts";
import { notesOn } from "../design/notes.ts";
import type { Project } from "../project/project.ts";
import { applyState } from "../reconcile/index.ts";
import { stopOnError } from "../values/check-error.ts";
import { Diagnostician } from "./applying/diagnostician.ts";
import { applyOnlyKubernetes } from "./applying/kubernetes-only.ts";
import { applyKubernetes } from "./applying/kubernetes-pass.ts";
import { type Proof, prove } from "./applying/proof.ts";
import { Stages } from "./applying/stages.ts";
import { awaitAccess } from "./gate.ts";
import { checkOffline } from "./plan.ts";
import { filled, observe } from "./planning/observed.ts";
import type { Plan } from "./planning/plan-model.ts";
import { type PlanOptions, type Prepared, prepare, storeApproved } from "./planning/prepare.ts";
import { type Run, withRun } from "./run.ts";

export interface ApplyOptions extends PlanOptions {
  /** Given the plan, says whether to go ahead. It is called once, also for a plan with no changes. */
  readonly approve: (plan: Plan) => boolean | Promise<boolean>;
  /** Apply one half alone. The Kubernetes half waits for what it needs of the other, which may run elsewhere. */
  readonly only?: "aws" | "kubernetes";
}

export interface ApplyResult {
  readonly plan: Plan;
  /** False if the plan was not approved. */
  readonly applied: boolean;
  /** Absent if only one half was applied. */
  readonly proof?: Proof;
  /** What is left for the user to know or to do. */
  readonly notes: readonly string[];
}

export async function applyProject(project: Project, options: ApplyOptions): Promise<ApplyResult> {
  await checkOffline(project, options);
  const { only } = options;
  if (only === "kubernetes") return applyOnlyKubernetes(project, options);
  return withRun(project, "apply", { ...options, gate: only === undefined }, async (run) => {
    const planned = await prepare(run, { ...options, only });
    const { plan, design } = planned;
    stopOnError(plan.findings);
    if (!(await options.approve(plan))) return { plan, applied: false, notes: [] };
    const prepared = await storeApproved(run, planned, options);
    const diagnostician = new Diagnostician(run, design, options.ignore ?? []);
    if (!only) await mendGate(run, prepared);
    await new Stages(run, prepared, diagnostician, options.deleteData ?? false).apply();
    const observed = await observe(run);
    const notes = await filled(notesOn(design), run, design, observed);
    if (only) return { plan, applied: true, notes };
    const kube = connectKube(run.aws, addressOf(observed.cluster ?? {})).until(run.signal);
    await awaitAccess(kube, run.signal);
    const left = await applyKubernetes(kube, await filled(design.kubernetes, run, design, observed), run.emit);
    return {
      plan,
      applied: true,
      proof: await prove(run, design, observed, kube, diagnostician),
      notes: [...notes, ...left],
    };
  });
}

/** A gate that has not changed does not run, yet nodes that this apply starts need what may have drifted since. */
async function mendGate(run: Run, { design, observed, kubernetes, aws }: Prepared): Promise<void> {
  const gateRuns = aws.changes.some(({ type }) => type === "terraform_data");
  if (!design.gate || !observed.kube || kubernetes.changes.length === 0 || gateRuns) return;
  await applyState(observed.kube, await filled(design.gate, run, design, observed), { prune: false });
}
