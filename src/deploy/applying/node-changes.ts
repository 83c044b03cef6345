import { answered } from "../../clients/aws/answers.ts";
import { endedUpdate, whyNotUpdated } from "../../clients/aws/eks-update.ts";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import { addressOf, connectKube } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import type { AppliedGroup } from "../../lookups/live-groups.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { drainFleet, type Fleet, MINUTES_TO_JOIN, rollFleet, shrinkFleet } from "../nodes/replace.ts";
import type { Resize } from "../planning/node-work.ts";
import type { Observed } from "../planning/observed.ts";
import type { Run } from "../run.ts";
import type { Diagnostician } from "./diagnostician.ts";
import { lateGroups } from "./readiness.ts";

function onFleet(
  run: Run,
  { cluster }: Observed,
  step: string,
  name: string,
  work: (fleet: Fleet) => Promise<void>,
): Promise<void> {
  const { aws, signal } = run;
  const kube = connectKube(aws, addressOf(cluster ?? {})).until(signal);
  return inStep(run.emit, step, (progress) => work({ aws, kube, name, signal, progress, onLate: async () => {} }));
}

export async function resizeGroups(run: Run, observed: Observed, resizes: readonly Resize[]): Promise<void> {
  for (const resize of resizes) {
    const { group, applied } = resize;
    const scaling = answered(applied.autoScalingName, `the Auto Scaling group of ${group.name}`);
    await onFleet(run, observed, `Resize node group ${group.name}`, scaling, (fleet) =>
      group.kind === "managed" ? resizeManaged(run, resize) : resizeSelfManaged(fleet, resize),
    );
  }
}

/** The three sizes go together, since EKS refuses a minimum above the size that is desired. */
async function resizeManaged({ aws, project, signal }: Run, { group, applied, to }: Resize): Promise<void> {
  const eks = await aws.eks();
  const [name, nodegroupName] = [project.spec.name, applied.eksName];
  const scalingConfig = { minSize: group.size.min, desiredSize: to, maxSize: group.size.max };
  const { update: started } = await eks.updateNodegroupConfig({ clusterName: name, nodegroupName, scalingConfig });
  const update = await endedUpdate(aws, { name, nodegroupName, updateId: started?.id }, 60, signal);
  if (update?.status === "Successful") return;
  throw new HawserError("operation", `EKS could not resize node group ${group.name}. ${whyNotUpdated(update)}`);
}

async function resizeSelfManaged(fleet: Fleet, { group, from, to }: Resize): Promise<void> {
  const autoScaling = await fleet.aws.autoScaling();
  const bounds = { AutoScalingGroupName: fleet.name, MinSize: group.size.min };
  if (to < from) {
    await autoScaling.updateAutoScalingGroup(bounds);
    await shrinkFleet(fleet, to);
  }
  await autoScaling.updateAutoScalingGroup({ ...bounds, DesiredCapacity: to, MaxSize: group.size.max });
}

export async function rollGroups(
  run: Run,
  observed: Observed,
  groups: readonly NodeGroup[],
  diagnostician: Diagnostician,
): Promise<void> {
  for (const { name, awsName } of groups) {
    const onLate = (): Promise<void> => diagnostician.consider([name]);
    await onFleet(run, observed, `Roll node group ${name}`, awsName, (fleet) => rollFleet({ ...fleet, onLate }));
  }
}

export async function drainGroups(run: Run, observed: Observed, groups: readonly AppliedGroup[]): Promise<void> {
  for (const { name, autoScalingName } of groups)
    if (autoScalingName) await onFleet(run, observed, `Drain node group ${name}`, autoScalingName, drainFleet);
}

/** Before a group goes, those that stay must be there to take its pods. */
export function awaitNodes(
  run: Run,
  { state, cluster }: Observed,
  groups: readonly NodeGroup[],
  diagnostician: Diagnostician,
): Promise<void> {
  const kube = connectKube(run.aws, addressOf(cluster ?? {})).until(run.signal);
  return inStep(run.emit, "Wait for the new nodes", async () => {
    const allReady = async (): Promise<boolean> => {
      const { late } = await lateGroups(run.aws, kube, groups, state);
      await diagnostician.consider([...late.keys()]);
      return late.size === 0;
    };
    if (await waitFor(allReady, MINUTES_TO_JOIN, run.signal)) return;
    throw new HawserError(
      "operation",
      "The new nodes did not become Ready, so any old group is kept. Run `hawser doctor`.",
    );
  });
}

export async function removeEntries({ aws, project }: Run, principals: readonly string[]): Promise<void> {
  for (const principalArn of principals)
    await unlessNotFound((await aws.eks()).deleteAccessEntry({ clusterName: project.spec.name, principalArn }));
}
