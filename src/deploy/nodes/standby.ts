import type { PlannedChange } from "../../clients/engine/engine.ts";
import { describeGroups, groupsInState } from "../../lookups/live-groups.ts";
import type { Run } from "../run.ts";
import { isInStandby } from "./instances.ts";

/**
 * Ends what a failed roll left in Standby, in each group that is about to go. The provider deletes a group by lowering
 * its size to 0 and waiting, and a size does not touch these.
 */
export async function endStandbyInstances({ aws, workspace }: Run, changes: readonly PlannedChange[]): Promise<void> {
  const leaving = changes
    .filter(({ type, action }) => type === "aws_autoscaling_group" && (action === "delete" || action === "replace"))
    .map(({ address }) => address);
  if (leaving.length === 0) return;
  const names = groupsInState(await workspace.state())
    .filter(({ address }) => leaving.includes(address))
    .map(({ autoScalingName }) => autoScalingName);
  const instances = (await describeGroups(aws, names)).flatMap(({ Instances = [] }) => Instances);
  const autoScaling = await aws.autoScaling();
  for (const { InstanceId } of instances.filter(isInStandby))
    await autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: false });
}
