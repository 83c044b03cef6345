import { nameInArn } from "../../values/arn.ts";
import { messageOf } from "../../values/failure.ts";
import { partitionOf } from "../../values/partition.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import { mayEncryptWith } from "./keys.ts";
import type { Moto } from "./moto.ts";
import { type RegionView, regionIn, type ScalingGroup, type View } from "./view.ts";

/** Each instance costs a kubelet's traffic and a few pods, on a machine that also runs the control plane. */
const INSTANCE_LIMIT = 100;

const NO_CAPACITY = "We currently do not have sufficient capacity in the Availability Zone you requested.";

/** Launches one instance for each Auto Scaling group that is short of its capacity, or records why it cannot. */
export async function launchMissing({ moto, regionConditions, clusters }: World, view: View): Promise<void> {
  for (const [region, network] of Object.entries(view.regions)) {
    for (const [name, group] of Object.entries(network.scalingGroups)) {
      if (!group.launches || group.capacity >= group.size.desiredSize) continue;
      const isUnlucky =
        regionConditions.get(region)?.scarceCapacity && group.instanceIds.length === 0 && !group.failure;
      const rolls = clusters.flatMap(({ groups }) => [...groups.values()].flatMap(({ roll }) => roll ?? []));
      const leaving = rolls.flatMap(({ outdated }) => outdated);
      const failure =
        obstacleTo(view, region, group) ??
        (isUnlucky ? NO_CAPACITY : undefined) ??
        (await launch(moto, region, network, name, group, leaving));
      if (failure === undefined || failure === group.failure) continue;
      const description = `Launching a new EC2 instance.  Status Reason: ${failure}`;
      await moto.change("record_activity", { region, name, description, failure });
    }
  }
}

function launch(
  moto: Moto,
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
  return moto
    .change("launch", { region, name, subnet_id: emptiest, instance_type: instanceType, weight, spot })
    .then(() => undefined, messageOf);
}

function obstacleTo(
  view: View,
  region: string,
  { template, instanceType, hardware }: ScalingGroup,
): string | undefined {
  const network = regionIn(view, region);
  if (!template) return "The sandbox launches only from launch templates.";
  if (Object.keys(network.instances).length >= INSTANCE_LIMIT)
    return `The sandbox runs at most ${INSTANCE_LIMIT} instances in a region.`;
  const image = network.images[template.imageId ?? ""];
  if (!image) return `The image id '[${template.imageId}]' does not exist`;
  if (!hardware) return `The specified instance type ${instanceType} is not valid`;
  if (!hardware.architectures.includes(image.arch)) {
    return `The architecture '${hardware.architectures}' of the specified instance type does not match the architecture '${image.arch}' of the specified AMI.`;
  }
  const { profile, keyPair } = template;
  if (profile && !view.instanceProfiles.some((arn) => arn === profile || nameInArn(arn) === profile)) {
    return `Value (${profile}) for parameter iamInstanceProfile is invalid. Invalid IAM Instance Profile`;
  }
  if (keyPair && !network.keyPairs.includes(keyPair)) return `The key pair '${keyPair}' does not exist`;
  const missingGroup = template.groupIds.find((id) => !network.securityGroups[id]);
  if (missingGroup) return `The security group '${missingGroup}' does not exist`;
  const role = `arn:${partitionOf(region).name}:iam::${ACCOUNT}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`;
  if (template.kmsKeys.every((key) => mayEncryptWith(view, region, key, role))) return undefined;
  return "Instance became unhealthy while waiting for instance to be in InService state. Termination Reason: Client.InvalidKMSKey.InvalidState: The KMS key provided is in an incorrect state";
}
