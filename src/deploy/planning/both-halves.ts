import { attributeChanges } from "../../clients/engine/plan-details.ts";
import { type ShownResource, shownResources } from "../../clients/engine/shown-plan.ts";
import { withOutput } from "../../clients/engine/state-edits.ts";
import type { Design } from "../../design/design.ts";
import { CLUSTER } from "../../render/addresses.ts";
import { principalOfCaller } from "../../values/arn.ts";
import { MODULE_OUTPUTS } from "../../values/own-module.ts";
import type { ModulePlan } from "../own-module/planning.ts";
import { feedsInstalls, readModulePlan } from "../own-module/planning.ts";
import type { Run } from "../run.ts";
import { lacksSpotRole } from "../spot-role.ts";
import { type Changes, replacesCluster } from "../steps/changes.ts";
import { type AwsPlan, type AwsPlanRequest, planAws, visible } from "./aws-half.ts";
import { type KubernetesPlan, NOTHING_IN_KUBERNETES, planKubernetes } from "./kubernetes-half.ts";
import { type Rebuild, rebuildOf } from "./new-cluster.ts";
import { NO_NODE_WORK, planNodeWork } from "./node-work.ts";
import type { Observed } from "./observed.ts";
import type { PlanOptions } from "./options.ts";

export interface Planned {
  /** How the engine was asked for `aws`. */
  readonly request: AwsPlanRequest;
  readonly aws: AwsPlan;
  readonly changes: Changes;
  /** The values of the AWS half. Empty if nothing changes there. */
  readonly resources: readonly ShownResource[];
  readonly rebuild?: Rebuild;
  readonly module: ModulePlan;
}

export async function planBothHalves(
  run: Run,
  design: Design,
  observed: Observed,
  { deleteData, only, ignore, allowReplace: losses = [] }: PlanOptions,
): Promise<Planned> {
  const half = { ...run, ...observed, design, deleteData, losses };
  // Settled one by one, so that no failure leaves the engine running.
  const reading: Promise<KubernetesPlan> = only ? Promise.resolve(NOTHING_IN_KUBERNETES) : planKubernetes(half);
  reading.catch(() => {});
  const first = await planAws(run, design, observed, { deleteData });
  const rebuild = await rebuildOf(run.aws, design, observed, first.changes);
  const request = { deleteData, ...(rebuild && { replace: [CLUSTER] }) };
  const aws = rebuild ? await planAws(run, design, observed, request) : first;
  // It costs one more start of the provider, so it is skipped where nothing changes.
  const isWorthShowing = visible(aws.changes).length > 0 || (aws.needsApply && feedsInstalls(design));
  const shown = isWorthShowing ? await run.workspace.engine.show(run.signal) : {};
  const module = await readModulePlan(run.project, design, aws, shown, ignore);
  // Installs are planned with the values that they will get.
  const isFedAnew = module.outputs !== undefined && feedsInstalls(design);
  const state = module.outputs ? withOutput(observed.state, MODULE_OUTPUTS, module.outputs) : observed.state;
  const isReplaced = replacesCluster(aws.changes);
  const resources = shownResources(shown);
  const [nodeWork, kubernetes, { arn }, lacksRole] = await Promise.all([
    isReplaced ? NO_NODE_WORK : planNodeWork(run.aws, design, observed.state, aws.changes, resources),
    (isReplaced || isFedAnew) && !only
      ? planKubernetes({ ...half, state, kube: isReplaced ? undefined : half.kube })
      : reading,
    run.aws.caller(),
    lacksSpotRole(run.aws, design, observed.state),
  ]);
  const changes = {
    ...kubernetes,
    aws: aws.changes,
    needsApply: aws.needsApply,
    details: attributeChanges(shown),
    nodeWork,
    only,
    lacksSpotRole: lacksRole,
    caller: principalOfCaller(arn),
  };
  return { request, aws, changes, resources, rebuild, module };
}
