import {
  type Fact,
  type Id,
  type Image,
  isKnown,
  type KeyUse,
  known,
  type NodeGroup,
  Unknown,
  type UserData,
  unknown,
} from "../../facts/index.ts";
import { readImage } from "../image.ts";
import { readEncodedUserData, readUserData, readUserDataParts } from "../user-data.ts";
import { expressionsAt, referencesOf } from "./expressions.ts";
import { keyUseAt } from "./iam.ts";
import { iamArn } from "./identities.ts";
import { link, linked, links, PROFILE, ROLE, SECURITY_GROUP } from "./links.ts";
import type { Module, Path, Resource } from "./resource.ts";
import { append, once, type Stack } from "./stack.ts";
import { trace } from "./trace.ts";

export type Launch = Pick<
  NodeGroup,
  "role" | "securityGroups" | "publicIps" | "namesImage" | "image" | "userData" | "hopLimit" | "volumeKeys"
> & {
  readonly instanceType?: Fact<string>;
};

/** Reads a launch template or a launch configuration. */
export function readLaunch(stack: Stack, launch: Resource): Launch {
  const interfaces = launch.blocks("network_interfaces")[0];
  const publicIp = launch.get(...(interfaces ?? []), "associate_public_ip_address");
  const isOff = launch.text("metadata_options", 0, "http_endpoint") === "disabled";
  return {
    role: roleOf(stack, launch),
    securityGroups: securityGroupsOf(stack, launch, interfaces),
    // A launch configuration has false where it was left out.
    ...((String(publicIp) === "true" || (interfaces && String(publicIp) === "false")) && {
      publicIps: String(publicIp) === "true",
    }),
    namesImage: launch.text("image_id") !== undefined,
    image: imageOf(stack, launch),
    instanceType: launch.text("instance_type"),
    userData: userDataOf(stack, launch),
    hopLimit: isOff ? 0 : known(launch.number("metadata_options", 0, "http_put_response_hop_limit")) || undefined,
    volumeKeys: volumeKeysOf(stack, launch),
  };
}

function roleOf(stack: Stack, launch: Resource): Fact<Id | null> {
  const paths: Path[] = [
    ["iam_instance_profile", 0, "arn"],
    ["iam_instance_profile", 0, "name"],
    ["iam_instance_profile"],
  ];
  const path = paths.find((each) => launch.text(...each) !== undefined);
  if (!path) return null;
  const profile = linked(stack, launch, path, PROFILE);
  if (!profile) return unknown(`The input does not show the role in the instance profile of ${launch.address}.`);
  return roleInProfile(stack, profile);
}

export function roleInProfile(stack: Stack, profile: Resource): Fact<Id | null> {
  const role = link(stack, profile, [profile.isData ? "role_arn" : "role"], ROLE);
  return typeof role === "string" && !role.startsWith("arn:") ? iamArn(stack, `role/${role}`) : role;
}

function securityGroupsOf(stack: Stack, launch: Resource, interfaces: Path | undefined): Fact<Id[]> {
  const paths = [
    ["vpc_security_group_ids"],
    ["security_groups"],
    ...(interfaces ? [[...interfaces, "security_groups"]] : []),
  ];
  const lists = paths.map((path) => links(stack, launch, path, SECURITY_GROUP));
  return lists.every(isKnown) ? lists.flat() : lists.find((list) => !isKnown(list));
}

/** The data sources that gave each AMI id. */
const imageSources = once((stack): Map<string, Resource[]> => {
  const sources = new Map<string, Resource[]>();
  for (const source of stack.all("data.aws_ssm_parameter", "data.aws_ami")) {
    const id = known(source.text(source.type === "data.aws_ami" ? "id" : "value"));
    if (id?.startsWith("ami-")) append(sources, id, source);
  }
  return sources;
});

function imageOf(stack: Stack, launch: Resource): Image {
  const id = launch.text("image_id");
  if (typeof id === "string" && id.startsWith("resolve:ssm:")) return readImage(id);
  const referenced = trace(stack, launch, ["image_id"]).sources.map(({ resource }) => resource);
  const giving =
    typeof id === "string"
      ? (imageSources(stack).get(id) ?? [])
      : referenced.filter((each) => each.get("id") instanceof Unknown);
  const source =
    giving.find((each) => referenced.includes(each)) ??
    giving.find((each) => each.module === launch.module) ??
    giving[0];
  if (!source || (id instanceof Unknown && giving.length > 1)) return {};
  const architecture = source.text("architecture");
  return {
    ...readImage(known(source.text("name"))),
    ...((architecture === "arm64" || architecture === "x86_64") && { architecture }),
  };
}

const CLOUD_INIT = ["data.cloudinit_config", "data.template_cloudinit_config", "cloudinit_config"];

function userDataOf(stack: Stack, launch: Resource): Fact<UserData | null> {
  const attribute = launch.get("user_data_base64") ? "user_data_base64" : "user_data";
  const text = launch.text(attribute);
  const isEncoded = launch.type === "aws_launch_template" || attribute === "user_data_base64";
  if (text === undefined) return null;
  if (typeof text === "string" && isEncoded) return readEncodedUserData(text);
  if (typeof text === "string" && !/^[0-9a-f]{40}$/.test(text)) return readUserData(text);
  const config = cloudInitOf(stack, launch, attribute);
  if (!config)
    return typeof text === "string" ? unknown(`${launch.address} keeps only a hash of its user data.`) : text;
  const parts = config.blocks("part").map((path) => ({
    contentType: known(config.text(...path, "content_type")),
    content: known(config.text(...path, "content") ?? "")?.replaceAll("\r\n", "\n"),
  }));
  return parts.length > 0 ? readUserDataParts(parts) : config.texts("part") instanceof Unknown ? undefined : null;
}

/** The cloudinit_config that renders user data: by reference, or else the only one in a module that the data comes from. */
function cloudInitOf(stack: Stack, launch: Resource, attribute: string): Resource | undefined {
  const { sources, hasLocal } = trace(stack, launch, [attribute]);
  const inModule = (module: Module): Resource[] => [...module.blocks.values()].flat();
  const called = expressionsAt(launch, [attribute])
    .flatMap(referencesOf)
    .flatMap(([first, name]) => (first === "module" ? (launch.module.children.get(`${name}`) ?? []) : []));
  const candidates = hasLocal ? called.flatMap(inModule) : sources.map(({ resource }) => resource);
  const configs = new Set(candidates.filter(({ type }) => CLOUD_INIT.includes(type)));
  return configs.size === 1 ? [...configs][0] : undefined;
}

function volumeKeysOf(stack: Stack, launch: Resource): Fact<KeyUse[]> {
  const uses = launch
    .blocks("block_device_mappings")
    .map((path) => keyUseAt(stack, launch, [...path, "ebs", 0, "kms_key_id"]));
  const found = uses.flatMap((use) => known(use) ?? []);
  return found.length === 0 && !uses.every(isKnown) ? uses.find((use) => use instanceof Unknown) : found;
}
