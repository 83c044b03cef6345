import type { Instance } from "@aws-sdk/client-auto-scaling";
import { answered } from "../../clients/aws/answers.ts";
import { outdatedInstances, runningInstances } from "../../clients/aws/scaling-instances.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { type DrainOptions, drainNodes } from "../../clients/kube/drain.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { isReady, nodesByInstance } from "../../clients/kube/nodes.ts";
import { waitFor } from "../../clients/wait.ts";
import { HawserError } from "../../values/failure.ts";
import { describeGroup, isInStandby, weightOf } from "./instances.ts";
import { fullestZonesFirst, isTiedToZone, launchingIn } from "./zones.ts";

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
    const node = (await nodesByInstance(kube)).get(InstanceId);
    // A node that is not Ready serves nothing, so it needs a successor first only for its zone's sake.
    if (await isTiedToZone(kube, node)) await succeedInZone(fleet, instance);
    else if (isReady(node)) await succeed(fleet, instance);
    await retire(fleet, [instance], false);
  }
}

async function succeed(fleet: Fleet, instance: Instance): Promise<void> {
  const request = {
    AutoScalingGroupName: fleet.name,
    InstanceIds: [answered(instance.InstanceId, "an instance's id")],
    ShouldDecrementDesiredCapacity: false,
  };
  if (!isInStandby(instance)) await (await fleet.aws.autoScaling()).enterStandby(request);
  await awaitSuccessor(fleet, instance);
}

/** Left to itself the group would launch in its emptiest zone, where an EBS volume cannot follow. */
async function succeedInZone(fleet: Fleet, instance: Instance): Promise<void> {
  const { aws, name } = fleet;
  const { InstanceId } = instance;
  const zone = answered(instance.AvailabilityZone, "an instance's zone");
  await launchingIn(aws, name, zone, () => succeed(fleet, instance));
  const group = await describeGroup(aws, name);
  const isBeside = (one: Instance): boolean => one.AvailabilityZone === zone && one.InstanceId !== InstanceId;
  // A plan that takes the zone from the group has been judged for that.
  if (runningInstances(group).some(isBeside) || !group?.AvailabilityZones?.includes(zone)) return;
  throw new HawserError(
    "operation",
    `${InstanceId} has pods that must run in ${zone}, and ${name} has launched its successor elsewhere. It still runs. Raise the group's size until it has a node there, and apply again.`,
  );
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
  const serves = ({ InstanceId }: Instance): boolean => isReady(nodes.get(InstanceId));
  const surplus: Instance[] = [];
  let spare = (group?.DesiredCapacity ?? 0) - size;
  const active = runningInstances(group).filter((one) => !isInStandby(one));
  for (const instance of [...active.filter((one) => !serves(one)), ...fullestZonesFirst(active.filter(serves))]) {
    if (weightOf(instance) > spare) continue;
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
