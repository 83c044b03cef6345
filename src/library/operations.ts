import type { ApplyOptions, ApplyResult } from "../deploy/apply.ts";
import type { DestroyOptions, DestroyResult } from "../deploy/destroy.ts";
import type { Plan } from "../deploy/planning/plan-model.ts";
import type { PlanOptions } from "../deploy/planning/prepare.ts";
import type { CheckOptions } from "../doctor/check-spec.ts";
import type { BuildResult } from "../project/build.ts";
import type { Project } from "../project/project.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import type { Report } from "../values/finding.ts";

// Each function loads its code when it is called, so that a spec that imports `defineCluster` loads nothing else.

/** The path of a spec, or a spec itself. The lock and the local state of the latter are in the current directory. */
export type SpecInput = string | ClusterSpec;

export interface SandboxOption {
  /**
   * Use the current directory's local EKS, which is started if need be and left running. From then on this process's
   * AWS environment points at it.
   */
  readonly sandbox?: boolean;
}

/** Gives a spec its type. It is checked where it is used. */
export function defineCluster(spec: ClusterSpec): ClusterSpec {
  return spec;
}

async function open(input: SpecInput): Promise<Project> {
  const { openProject, projectOfObject } = await import("../project/project.ts");
  return typeof input === "string" ? openProject(input) : projectOfObject(input, process.cwd());
}

async function target<Options extends SandboxOption & PlanOptions>(
  input: SpecInput,
  options: Options,
): Promise<[Project, Options]> {
  const { resolveTarget } = await import("./target.ts");
  const aimed = await resolveTarget(await open(input), options, (message) =>
    options.onEvent?.({ type: "note", message }),
  );
  return [aimed.project, { ...options, ...aimed.options }];
}

/** Runs the checks on a spec. Throws a SpecError if it does not fit the schema. */
export async function check(spec: SpecInput, options: CheckOptions & SandboxOption = {}): Promise<Report> {
  const { checkProject } = await import("../doctor/check-spec.ts");
  return checkProject(...(await target(spec, options)));
}

/** Writes a Terraform root to `out/terraform`, and manifests to `out/kubernetes`. Needs no credentials. */
export async function build(spec: SpecInput, options: { readonly out: string }): Promise<BuildResult> {
  const { buildProject } = await import("../project/build.ts");
  return buildProject(await open(spec), options.out);
}

/** Previews both halves. Throws a CheckError if the checks find an error first. */
export async function plan(spec: SpecInput, options: PlanOptions & SandboxOption = {}): Promise<Plan> {
  const { planProject } = await import("../deploy/plan.ts");
  return planProject(...(await target(spec, options)));
}

/** Checks, plans, asks `approve`, applies both halves and proves the result. */
export async function apply(spec: SpecInput, options: ApplyOptions & SandboxOption): Promise<ApplyResult> {
  const { applyProject } = await import("../deploy/apply.ts");
  return applyProject(...(await target(spec, options)));
}

/** Removes what the spec made, once `approve` agrees. */
export async function destroy(spec: SpecInput, options: DestroyOptions & SandboxOption): Promise<DestroyResult> {
  const { destroyProject } = await import("../deploy/destroy.ts");
  return destroyProject(...(await target(spec, options)));
}

/** The text of a kubeconfig for the spec's cluster. */
export async function kubeconfig(
  spec: SpecInput,
  options: { readonly profile?: string } & SandboxOption = {},
): Promise<string> {
  const [{ resolveTarget, kubeconfigOf }, { kubeconfigText }] = await Promise.all([
    import("./target.ts"),
    import("../auth/kubeconfig.ts"),
  ]);
  return kubeconfigText(await kubeconfigOf(await resolveTarget(await open(spec), options, () => {})));
}
