import type { Instance } from "@aws-sdk/client-auto-scaling";
import type { Aws } from "../../clients/aws/session.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import { HawserError } from "../../values/failure.ts";
import { type DrainOptions, drainNodes } from "./drain.ts";
import {
  describeGroup,
  isInStandby,
  isReady,
  nodesByInstance,
  outdatedInstances,
  runningInstances,
  weightOf,
} from "./instances.ts";

/** One Auto Scaling group of self-managed nodes. */
export interface Fleet extends DrainOptions {
  readonly aws: Aws;
  readonly kube: Kube;
  readonly name: string;
  /** Called while new nodes are awaited. It throws if they can never join. */
  readonly onLate: () => Promise<void>;
}

export const MINUTES_TO_JOIN = 15;

/**
 * Replaces outdated instances one at a time. Standby makes the group launch a successor while the old node still serves,
 * and changes none of the group's sizes. So there is nothing to restore after an interrupt, and no fight with the autoscaler.
 */
export async function rollFleet(fleet: Fleet): Promise<void> {
  const { aws, kube, name, progress } = fleet;
  const outdated = outdatedInstances(await describeGroup(aws, name)).sort(
    (a, b) => Number(isInStandby(b)) - Number(isInStandby(a)),
  );
  for (const [index, { InstanceId }] of outdated.entries()) {
    progress(`node ${index + 1} of ${outdated.length}`);
    const instance = runningInstances(await describeGroup(aws, name)).find((one) => one.InstanceId === InstanceId);
    if (!instance?.InstanceId) continue;
    // A node that is not Ready serves nothing, so it needs no successor first.
    const serves = isReady((await nodesByInstance(kube)).get(InstanceId));
    if (serves && !isInStandby(instance)) {
      const request = {
        AutoScalingGroupName: name,
        InstanceIds: [instance.InstanceId],
        ShouldDecrementDesiredCapacity: false,
      };
      await (await aws.autoScaling()).enterStandby(request);
    }
    if (serves) await awaitSuccessor(fleet, instance);
    await retire(fleet, [instance], false);
  }
}

async function awaitSuccessor({ aws, kube, name, signal, onLate }: Fleet, leaving: Instance): Promise<void> {
  const isFull = async (): Promise<boolean> => {
    const [group, nodes] = await Promise.all([describeGroup(aws, name), nodesByInstance(kube)]);
    const old = new Set(outdatedInstances(group).map(({ InstanceId }) => InstanceId));
    const counted = runningInstances(group).filter(
      (one) =>
        one.InstanceId !== leaving.InstanceId &&
        !isInStandby(one) &&
        (old.has(one.InstanceId) || isReady(nodes.get(one.InstanceId))),
    );
    if (counted.reduce((sum, one) => sum + weightOf(one), 0) >= (group?.DesiredCapacity ?? 0)) return true;
    await onLate();
    return false;
  };
  if (await waitFor(isFull, MINUTES_TO_JOIN, signal)) return;
  throw new HawserError(
    "operation",
    `No new node of ${name} became Ready in ${MINUTES_TO_JOIN} minutes. The old ones still run. Run \`hawser doctor\`.`,
  );
}

/** Lowers the desired size towards `size`, draining the instances that go. Left to itself the group would not drain them. */
export async function shrinkFleet(fleet: Fleet, size: number): Promise<void> {
  const [group, nodes] = await Promise.all([describeGroup(fleet.aws, fleet.name), nodesByInstance(fleet.kube)]);
  const serves = ({ InstanceId }: Instance): number => Number(isReady(nodes.get(InstanceId)));
  const surplus: Instance[] = [];
  let spare = (group?.DesiredCapacity ?? 0) - size;
  for (const instance of runningInstances(group).sort((a, b) => serves(a) - serves(b))) {
    if (isInStandby(instance) || weightOf(instance) > spare) continue;
    surplus.push(instance);
    spare -= weightOf(instance);
  }
  await retire(fleet, surplus, true);
}

export async function drainFleet(fleet: Fleet): Promise<void> {
  await drainInstances(fleet, runningInstances(await describeGroup(fleet.aws, fleet.name)));
}

/** A node that is not Ready never confirms that a pod has gone. */
async function drainInstances(fleet: Fleet, instances: readonly Instance[]): Promise<void> {
  const nodes = await nodesByInstance(fleet.kube);
  await drainNodes(
    fleet.kube,
    instances.flatMap(({ InstanceId }) => nodes.get(InstanceId) ?? []).filter(isReady),
    fleet,
  );
}

async function retire(
  fleet: Fleet,
  instances: readonly Instance[],
  ShouldDecrementDesiredCapacity: boolean,
): Promise<void> {
  await drainInstances(fleet, instances);
  const autoScaling = await fleet.aws.autoScaling();
  for (const { InstanceId } of instances)
    await autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity });
}
