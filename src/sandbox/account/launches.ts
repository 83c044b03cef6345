import { messageOf } from "../../values/failure.ts";
import { partitionOf } from "../../values/partition.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import { mayEncryptWith } from "./keys.ts";
import { obstacleTo } from "./obstacles.ts";
import type { RegionView, ScalingGroup, View } from "./view.ts";

const NO_CAPACITY = "We currently do not have sufficient capacity in the Availability Zone you requested.";

/** Launches one instance for each Auto Scaling group that is short of its capacity, or records why it cannot. */
export async function launchMissing(world: World, view: View): Promise<void> {
  const { moto, regionConditions, clusters } = world;
  for (const [region, network] of Object.entries(view.regions)) {
    for (const [name, group] of Object.entries(network.scalingGroups)) {
      if (!group.launches || group.capacity >= group.size.desiredSize) continue;
      const isUnlucky =
        regionConditions.get(region)?.scarceCapacity && group.instanceIds.length === 0 && !group.failure;
      const rolls = clusters.flatMap(({ groups }) => [...groups.values()].flatMap(({ roll }) => roll ?? []));
      const leaving = rolls.flatMap(({ outdated }) => outdated);
      const failure =
        groupObstacle(view, region, group) ??
        (isUnlucky ? NO_CAPACITY : undefined) ??
        (await launch(world, region, network, name, group, leaving));
      if (failure === undefined || failure === group.failure) continue;
      const description = `Launching a new EC2 instance.  Status Reason: ${failure}`;
      await moto.change("record_activity", { region, name, description, failure });
    }
  }
}

async function launch(
  { moto, habits }: World,
  region: string,
  network: RegionView,
  name: string,
  group: ScalingGroup,
  leaving: readonly string[],
): Promise<string | undefined> {
  // EKS gives each node that it rolls a successor in the same zone.
  const load = (subnetId: string): number =>
    group.instanceIds
      .filter((id) => network.instances[id]?.subnetId === subnetId)
      .reduce((sum, id) => sum + (leaving.includes(id) ? -1 : 1), 0);
  const [emptiest] = group.subnetIds.toSorted((a, b) => load(a) - load(b));
  const { instanceType, weight = null, spot } = group;
  const shortage = habits.shortageOf(region, `${network.subnets[emptiest ?? ""]?.zone}`, `${instanceType}`);
  if (shortage) return `${shortage} Launching EC2 instance failed.`;
  return moto
    .change("launch", { region, name, subnet_id: emptiest, instance_type: instanceType, weight, spot })
    .then(() => undefined, messageOf);
}

function groupObstacle(
  view: View,
  region: string,
  { template, instanceType, hardware }: ScalingGroup,
): string | undefined {
  if (!template) return "The sandbox launches only from launch templates.";
  const obstacle = obstacleTo(view, region, { template, instanceType, hardware });
  if (obstacle) return obstacle.message;
  const role = `arn:${partitionOf(region).name}:iam::${ACCOUNT}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`;
  if (template.kmsKeys.every((key) => mayEncryptWith(view, region, key, role))) return undefined;
  return "Instance became unhealthy while waiting for instance to be in InService state. Termination Reason: Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state";
}
