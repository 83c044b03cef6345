import { nameInArn } from "../../values/arn.ts";
import { hashOf } from "../../values/hash.ts";
import type { JsonObject } from "../../values/json.ts";
import type { Table } from "../account/view.ts";
import { iamIn } from "../account/view.ts";
import { amountOf } from "../controllers/quantity.ts";
import type { Actor } from "../pods/calls.ts";
import { refusalOf } from "../provisioning/failures.ts";
import type { Disk, NodeClass } from "../provisioning/kinds.ts";
import { CAPACITY_LABEL, TYPE_LABEL } from "../provisioning/kinds.ts";
import type { Offer, Provider, Wish } from "../provisioning/provider.ts";
import { ec2Of, tagList } from "../provisioning/provider.ts";
import type { Verdict } from "../provisioning/status.ts";
import { failing, HOLDS } from "../provisioning/status.ts";
import { KARPENTER_GROUP } from "./images.ts";

/** The calls to EC2 that make a node. */

export interface Launcher {
  readonly actor: Actor;
  tagsOf(nodeClass: NodeClass, pool: string): Table<string>;
  /** The launch template's data, but for its image, profile and groups. */
  templateOf(nodeClass: NodeClass, wish: Wish): Promise<JsonObject>;
}

function tagged(tags: Table<string>, ...kinds: string[]): object[] {
  return kinds.map((ResourceType) => ({ ResourceType, Tag: tagList(tags) }));
}

export function diskOf(DeviceName: string | undefined, disk: Disk = {}): object {
  const { volumeSize, volumeType, encrypted, kmsKeyID, deleteOnTermination = true } = disk;
  const VolumeSize = volumeSize && Math.ceil(amountOf(volumeSize) / 2 ** 30);
  return {
    DeviceName,
    Ebs: {
      VolumeSize,
      VolumeType: volumeType,
      Encrypted: encrypted,
      KmsKeyId: kmsKeyID,
      DeleteOnTermination: deleteOnTermination,
    },
  };
}

async function templatesBy(actor: Actor, filters: Table<string>): Promise<string[]> {
  type Answer = { launchTemplates?: { item?: Array<{ launchTemplateId: string }> } };
  const Filter = Object.entries(filters).map(([Name, value]) => ({ Name, Value: [value] }));
  const { launchTemplates } = await ec2Of<Answer>(actor, "DescribeLaunchTemplates", { Filter });
  return (launchTemplates?.item ?? []).map(({ launchTemplateId }) => launchTemplateId);
}

/** Returns its name, which is a digest of its content. */
async function ensureTemplate(
  { actor, tagsOf, templateOf }: Launcher,
  nodeClass: NodeClass,
  wish: Wish,
  ImageId: string,
): Promise<string> {
  const { spec, status } = nodeClass;
  const tags = tagsOf(nodeClass, wish.pool);
  const groups = status?.securityGroups?.map(({ id }) => id);
  const AssociatePublicIpAddress = spec.associatePublicIPAddress;
  const isSpot = wish.labels[CAPACITY_LABEL] === "spot";
  const LaunchTemplateData = {
    ...(await templateOf(nodeClass, wish)),
    ImageId,
    IamInstanceProfile: { Name: status?.instanceProfile },
    NetworkInterface: [{ DeviceIndex: 0, AssociatePublicIpAddress, SecurityGroupId: groups }],
    TagSpecification: tagged(tags, "network-interface", ...(isSpot ? ["spot-instances-request"] : [])),
  };
  const name = `${KARPENTER_GROUP}/${hashOf(LaunchTemplateData)}`;
  if ((await templatesBy(actor, { "launch-template-name": name })).length > 0) return name;
  const TagSpecification = tagged(tags, "launch-template");
  await ec2Of(actor, "CreateLaunchTemplate", { LaunchTemplateName: name, LaunchTemplateData, TagSpecification });
  return name;
}

export async function deleteTemplates(actor: Actor, tags: Table<string>): Promise<void> {
  const filters = Object.fromEntries(Object.entries(tags).map(([key, value]) => [`tag:${key}`, value]));
  for (const LaunchTemplateId of await templatesBy(actor, filters))
    await ec2Of(actor, "DeleteLaunchTemplate", { LaunchTemplateId });
}

function fleetRequest(LaunchTemplateName: string, offer: Offer, tags: Table<string>): JsonObject {
  return {
    Type: "instant",
    LaunchTemplateConfigs: [
      {
        LaunchTemplateSpecification: { LaunchTemplateName, Version: "$Latest" },
        Overrides: [{ InstanceType: offer.labels[TYPE_LABEL], SubnetId: offer.subnetId, ImageId: offer.imageId }],
      },
    ],
    TargetCapacitySpecification: { TotalTargetCapacity: 1, DefaultTargetCapacityType: offer.labels[CAPACITY_LABEL] },
    TagSpecification: tagged(tags, "instance", "volume", "fleet"),
  };
}

function runRequest(LaunchTemplateName: string, offer: Offer, tags: Table<string>): JsonObject {
  return {
    ...{ MinCount: 1, MaxCount: 1, InstanceType: offer.labels[TYPE_LABEL] },
    LaunchTemplate: { LaunchTemplateName, Version: "$Latest" },
    NetworkInterface: [{ DeviceIndex: 0, SubnetId: offer.subnetId }],
    TagSpecification: tagged(tags, "instance", "volume", "network-interface"),
  };
}

interface Fleet {
  readonly fleetInstanceSet?: { readonly item?: ReadonlyArray<{ readonly instanceIds: { readonly item: string[] } }> };
  readonly errorSet?: { readonly item?: ReadonlyArray<{ readonly errorCode: string; readonly errorMessage: string }> };
}

/** Returns the instance's id. */
export async function launchInstance(
  launcher: Launcher,
  nodeClass: NodeClass,
  wish: Wish,
  offer: Offer,
): Promise<string> {
  const template = await ensureTemplate(launcher, nodeClass, wish, offer.imageId);
  const request = fleetRequest(template, offer, launcher.tagsOf(nodeClass, wish.pool));
  const { fleetInstanceSet, errorSet } = await ec2Of<Fleet>(launcher.actor, "CreateFleet", request);
  const id = fleetInstanceSet?.item?.[0]?.instanceIds.item[0];
  if (id) return id;
  throw new Error(
    `with fleet error(s), ${errorSet?.item?.map(({ errorCode, errorMessage }) => `${errorCode}: ${errorMessage}`)}`,
  );
}

/** Makes a launch template, and tries the two calls that would use it. */
export async function dryRun(
  launcher: Launcher,
  provider: Provider,
  nodeClass: NodeClass,
  offer: Offer,
): Promise<Verdict> {
  const { actor } = launcher;
  const profile = nodeClass.status?.instanceProfile;
  const { instanceProfiles } = iamIn(await actor.world.moto.view(), actor.cluster.region);
  const hasProfile = instanceProfiles.some((arn) => nameInArn(arn) === profile);
  let action = "CreateLaunchTemplate";
  try {
    const template = await ensureTemplate(launcher, nodeClass, { pool: "", labels: {}, taints: [] }, offer.imageId);
    if (!hasProfile) return failing("InstanceProfileNotFound", `Instance profile "${profile}" not found`);
    for (const [next, request] of Object.entries({ CreateFleet: fleetRequest, RunInstances: runRequest })) {
      action = next;
      await ec2Of(actor, action, { ...request(template, offer, launcher.tagsOf(nodeClass, "")), DryRun: "true" });
    }
    return HOLDS;
  } catch (error) {
    return refusalOf(provider, action, error);
  }
}
