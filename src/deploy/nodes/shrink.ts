import type { Aws } from "../../clients/aws/session.ts";
import type { Kube } from "../../clients/kube/index.ts";
import type { Watching } from "../waiting.ts";
import { drainNodes } from "./drain.ts";
import { capacityOf, describeGroup, type Member, membersOf, nodesOf } from "./group.ts";
import { outdatedIn } from "./outdated.ts";

/** Lowers a group's desired size, and its minimum if need be. Left to itself, the group would end nodes undrained. */
export async function shrinkGroup(
  aws: Aws,
  kube: Kube,
  groupName: string,
  size: number,
  watching: Watching = {},
): Promise<void> {
  const group = await describeGroup(aws, groupName);
  if (!group) return;
  const members = await membersOf(kube.until(watching.signal), group);
  const counted = members.filter(({ instance }) => !instance.LifecycleState?.includes("Standby"));
  const surplus = surplusOf(counted, size, await outdatedIn(aws, group));
  await drainNodes(kube, nodesOf(surplus), watching);

  const autoScaling = await aws.autoScaling();
  const named = { AutoScalingGroupName: groupName };
  if (size < (group.MinSize ?? 0)) await autoScaling.updateAutoScalingGroup({ ...named, MinSize: size });
  let desired = (await describeGroup(aws, groupName))?.DesiredCapacity ?? size;
  for (const { id, weight } of surplus) {
    // With weights a group may hold more than it desires, and a decrement would then overshoot.
    const decrement = desired - weight >= size;
    await autoScaling.terminateInstanceInAutoScalingGroup({
      InstanceId: id,
      ShouldDecrementDesiredCapacity: decrement,
    });
    if (decrement) desired -= weight;
  }
  if (desired !== size) await autoScaling.setDesiredCapacity({ ...named, DesiredCapacity: size });
}

/** First those that serve least, then from the fullest zone, so that the group has no reason to rebalance. */
export function surplusOf(members: readonly Member[], size: number, outdated: readonly string[]): Member[] {
  let staying = [...members];
  const worth = ({ id, ready, node }: Member): number =>
    !ready ? 0 : node?.spec?.unschedulable ? 1 : outdated.includes(id) ? 2 : 3;
  const neighbours = ({ instance }: Member): number =>
    staying.filter((other) => other.instance.AvailabilityZone === instance.AvailabilityZone).length;
  for (;;) {
    const spare = capacityOf(staying) - size;
    const [next] = staying
      .filter(({ weight }) => weight <= spare)
      .sort((a, b) => worth(a) - worth(b) || neighbours(b) - neighbours(a));
    if (!next) return members.filter((member) => !staying.includes(member));
    staying = staying.filter((member) => member !== next);
  }
}
