import { type Fact, known, mapFact, type NodeGroup, Unknown, type UserData, unknown } from "../../facts/index.ts";
import { readImage } from "../image.ts";
import { type Json, recordOf, recordsOf, textOf } from "../json.ts";
import { readEncodedUserData, readUserData } from "../user-data.ts";
import type { Item, Model } from "./model.ts";
import { count, Encoded, FROM_OUTSIDE, field, flag, sureText, tags, texts } from "./values.ts";

type FromTemplate =
  "role" | "securityGroups" | "publicIps" | "namesImage" | "image" | "userData" | "hopLimit" | "volumeKeys";

/** What a launch template or a launch configuration gives each instance. */
export interface Launch extends Pick<NodeGroup, FromTemplate> {
  readonly instanceType?: Fact<string>;
  readonly instanceTags?: Readonly<Record<string, string>>;
}

const ELSEWHERE = unknown("The launch template is not among the files.");
const UNSEEN: Launch = {
  role: ELSEWHERE,
  securityGroups: ELSEWHERE,
  publicIps: ELSEWHERE,
  namesImage: ELSEWHERE,
  userData: ELSEWHERE,
  hopLimit: ELSEWHERE,
  volumeKeys: ELSEWHERE,
  instanceType: ELSEWHERE,
};

export function launchOfTemplate(model: Model, id: unknown, name: unknown): Launch {
  const template = model
    .ofType("AWS::EC2::LaunchTemplate")
    .find(({ ref, properties }) => ref === id || (name !== undefined && properties.LaunchTemplateName === name));
  const data = template?.properties.LaunchTemplateData;
  if (!template || data instanceof Unknown) return UNSEEN;
  const { NetworkInterfaces, SecurityGroupIds, IamInstanceProfile, TagSpecifications } = recordOf(data);
  const primary = recordsOf(NetworkInterfaces).find(
    ({ DeviceIndex = "0", NetworkCardIndex = "0" }) => DeviceIndex === "0" && NetworkCardIndex === "0",
  );
  const onInstances = recordsOf(TagSpecifications).find(({ ResourceType }) => ResourceType === "instance");
  return {
    ...launchOf(template, recordOf(data), primary?.AssociatePublicIpAddress),
    role: roleOfProfile(model, field(IamInstanceProfile, "Arn") ?? field(IamInstanceProfile, "Name")),
    securityGroups:
      NetworkInterfaces instanceof Unknown ? NetworkInterfaces : texts(primary?.Groups ?? SecurityGroupIds),
    instanceTags: known(tags(onInstances?.Tags)),
  };
}

export function launchOfConfiguration(model: Model, name: unknown): Launch {
  const configuration = model
    .ofType("AWS::AutoScaling::LaunchConfiguration")
    .find(({ ref, properties }) => ref === name || (name !== undefined && properties.LaunchConfigurationName === name));
  if (!configuration) return UNSEEN;
  const { properties } = configuration;
  return {
    ...launchOf(configuration, properties, properties.AssociatePublicIpAddress),
    role: roleOfProfile(model, properties.IamInstanceProfile),
    securityGroups: texts(properties.SecurityGroups),
  };
}

function launchOf({ resource: { location } }: Item, data: Json, publicIps: unknown): Launch {
  const keys = recordsOf(data.BlockDeviceMappings).flatMap((disk) => textOf(field(disk, "Ebs", "KmsKeyId")) ?? []);
  const metadataIsOff = field(data.MetadataOptions, "HttpEndpoint") === "disabled";
  return {
    instanceType: sureText(data.InstanceType),
    namesImage: data.ImageId instanceof Unknown ? data.ImageId : data.ImageId !== undefined,
    image: readImage(textOf(data.ImageId)),
    userData: userDataOf(data.UserData),
    publicIps: publicIps === undefined ? undefined : flag(publicIps, false),
    hopLimit: metadataIsOff ? 0 : count(field(data.MetadataOptions, "HttpPutResponseHopLimit")),
    volumeKeys: [...new Set(keys)].map((key) => ({ key, location })),
  };
}

function userDataOf(value: unknown): Fact<UserData | null> {
  if (value instanceof Encoded) return readUserData(value.text);
  return value === undefined ? null : mapFact(sureText(value) ?? FROM_OUTSIDE, readEncodedUserData);
}

export function roleOfProfile(model: Model, profile: unknown): Fact<string | null> {
  if (profile === undefined) return null;
  const declared = model
    .ofType("AWS::IAM::InstanceProfile")
    .find((item) => [item.ref, item.attribute("Arn")].includes(textOf(profile) ?? ""));
  const [name] = known(texts(declared?.properties.Roles)) ?? [];
  const role = model.ofType("AWS::IAM::Role").find(({ ref }) => ref === name);
  if (role) return role.attribute("Arn");
  // A role's name does not tell its path, which an access entry must match.
  return unknown("The instance profile or its role is not among the files.");
}
