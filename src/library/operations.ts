import type { ApplyOptions, ApplyResult } from "../deploy/applying/options.ts";
import type { DestroyOptions, DestroyResult } from "../deploy/destroy.ts";
import type { HostConfig, HostOptions } from "../deploy/hybrid-host.ts";
import type { SaveOption } from "../deploy/plan.ts";
import type { PlanOptions } from "../deploy/planning/options.ts";
import type { Plan } from "../deploy/planning/plan-model.ts";
import type { CheckOptions } from "../doctor/check-spec.ts";
import type { BuildResult } from "../project/build.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import type { SpecWithEnvironments } from "../spec/schema/environments.ts";
import type { Report } from "../values/finding.ts";
import { type CallOptions, type EnvOption, open, run, type SpecInput } from "./run.ts";

// Each function loads its code when it is called, so that a spec that imports `defineCluster` loads nothing else.

/** Gives a spec its type. It is checked where it is used. */
export function defineCluster(spec: SpecWithEnvironments): SpecWithEnvironments;
export function defineCluster(spec: ClusterSpec): ClusterSpec;
export function defineCluster(spec: unknown): unknown {
  return spec;
}

/** Runs the checks on a spec. Throws a SpecError if it does not fit the schema. */
export async function check(spec: SpecInput, options: CheckOptions & CallOptions = {}): Promise<Report> {
  return (await import("./check.ts")).checkSpec(spec, options);
}

/** Writes a Terraform root to `out/terraform`, and manifests to `out/kubernetes`. Needs no credentials. */
export async function build(spec: SpecInput, options: { readonly out: string } & EnvOption): Promise<BuildResult> {
  const { buildProject } = await import("../project/build.ts");
  return buildProject(await open(spec, options), options.out);
}

/** Previews both halves. Throws a CheckError if the checks find an error first. */
export async function plan(spec: SpecInput, options: PlanOptions & SaveOption & CallOptions = {}): Promise<Plan> {
  const { planProject } = await import("../deploy/plan.ts");
  return run(planProject, spec, options);
}

/** Checks, plans, asks `approve`, applies both halves and proves the result. */
export async function apply(spec: SpecInput, options: ApplyOptions & CallOptions): Promise<ApplyResult> {
  const { applyProject } = await import("../deploy/apply.ts");
  return run(applyProject, spec, options);
}

/** Removes what the spec made, once `approve` agrees. */
export async function destroy(spec: SpecInput, options: DestroyOptions & CallOptions): Promise<DestroyResult> {
  const { destroyProject } = await import("../deploy/destroy.ts");
  return run(destroyProject, spec, options);
}

/** The text of a kubeconfig for the spec's cluster. */
export async function kubeconfig(
  spec: SpecInput,
  options: { readonly profile?: string } & CallOptions = {},
): Promise<string> {
  const [{ resolveTarget, kubeconfigOf }, { kubeconfigText }] = await Promise.all([
    import("./target.ts"),
    import("../auth/kubeconfig.ts"),
  ]);
  return kubeconfigText(await kubeconfigOf(await resolveTarget(await open(spec, options), options, () => {})));
}

/** The configuration with which a hybrid host joins. With SSM, each call makes an activation. */
export async function nodeadm(spec: SpecInput, options: HostOptions & CallOptions = {}): Promise<HostConfig> {
  const { configureHost } = await import("../deploy/hybrid-host.ts");
  return run(configureHost, spec, options);
}
