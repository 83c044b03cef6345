import { taintEffectOf } from "../../eks/labels.ts";
import {
  type Fact,
  isKnown,
  itemsOf,
  known,
  mapFact,
  type NodeGroup,
  type Taint,
  Unknown,
  unknown,
} from "../../facts/index.ts";
import { defaultHopLimit, readImage } from "../image.ts";
import { recordOf } from "../json.ts";
import { requestOf } from "./group-request.ts";
import { readRoles } from "./iam.ts";
import { attributeOf, clusterGroupOf } from "./identities.ts";
import { type Launch, readLaunch } from "./launch.ts";
import { idsIn, LAUNCH_CONFIGURATION, linked, links, OTHERS, ROLE, SUBNET, TEMPLATE } from "./links.ts";
import { idAt } from "./network.ts";
import type { Path, Resource } from "./resource.ts";
import { once, type Stack } from "./stack.ts";
import { scalingGroupTagsOf, tagsAddedTo } from "./tags.ts";
import { trace } from "./trace.ts";

function nameOf(group: Resource, attribute: string): string {
  const prefix = known(group.text(`${attribute}_prefix`))?.replace(/-$/, "");
  // The provider puts in a prefix of its own where the code names nothing.
  return (prefix === "terraform" ? undefined : prefix) ?? known(group.text(attribute)) ?? group.address;
}

/** The template that a block names by its id or its name. `null` if there is no such block. */
function templateAt(stack: Stack, group: Resource, block: Path, fields: readonly string[]): Resource | Unknown | null {
  if (group.blocks(...block).length === 0) return null;
  const found = fields.map((field) => linked(stack, group, [...block, 0, field], TEMPLATE)).find(isKnown);
  return found ?? unknown(`The input does not show the launch template of ${group.address}.`);
}

function launchOf(stack: Stack, template: Resource | Unknown): Launch {
  if (!(template instanceof Unknown)) return readLaunch(stack, template);
  const reason = template;
  return {
    role: reason,
    securityGroups: reason,
    namesImage: reason,
    userData: reason,
    hopLimit: reason,
    volumeKeys: reason,
  };
}

export function subnetsAt(stack: Stack, resource: Resource, ...path: Path): Fact<string[]> {
  const subnets = links(stack, resource, path, SUBNET);
  return known(subnets)?.includes(OTHERS)
    ? unknown(`The plan does not show every subnet of ${resource.address}.`)
    : subnets;
}

/** A module takes all its groups in one map, so each group's subnets may be any that the map refers to. */
function placesOf(stack: Stack, group: Resource, attribute: string): Pick<NodeGroup, "subnets" | "possibleSubnets"> {
  const subnets = subnetsAt(stack, group, attribute);
  if (isKnown(subnets)) return { subnets };
  const { sources, constants, hasLocal } = trace(stack, group, [attribute]);
  const possible = [...new Set(idsIn(stack, sources, SUBNET))];
  const isWhole = possible.length > 0 && !hasLocal && !JSON.stringify(constants).includes('"subnet-');
  return { subnets, ...(isWhole && { possibleSubnets: possible }) };
}

function sizeAt(group: Resource, at: Path, desiredField: string): NodeGroup["size"] {
  const [min, max] = [group.number(...at, "min_size"), group.number(...at, "max_size")];
  return isKnown(min) && isKnown(max) ? { min, max, desired: known(group.number(...at, desiredField)) } : undefined;
}

export function readManagedGroup(stack: Stack, group: Resource, cluster: Resource | undefined): NodeGroup {
  const template = templateAt(stack, group, ["launch_template"], ["id", "name"]);
  const amiType = group.configured("ami_type") === undefined ? undefined : group.text("ami_type");
  const hopLimit = defaultHopLimit(amiType, known(group.text("version")) ?? cluster?.text("version"));
  const { instanceType, ...launch }: Launch = template
    ? launchOf(stack, template)
    : { namesImage: false, userData: null, securityGroups: [], hopLimit };
  const ofEks = { ...readImage(known(group.text("ami_type"))), version: known(group.text("version")) };
  const listed = group.configured("instance_types") === undefined ? [] : group.texts("instance_types");
  const types = known(listed)?.length === 0 ? mapFact(instanceType, (type) => [type]) : listed;
  const taints = group.blocks("taint").map(
    (path): Taint => ({
      key: attributeOf(group, ...path, "key"),
      value: known(group.text(...path, "value")),
      effect: taintEffectOf(attributeOf(group, ...path, "effect")),
    }),
  );
  return {
    ...launch,
    id: group.address,
    ...group.origin,
    name: nameOf(group, "node_group_name"),
    type: "managed",
    role: idAt(stack, group, "node_role_arn", ROLE),
    ...placesOf(stack, group, "subnet_ids"),
    request: requestOf(group, template),
    ownTags: known(group.map("tags")),
    addedTags: tagsAddedTo(stack, group),
    securityGroups:
      known(launch.securityGroups)?.length === 0 ? cluster && [clusterGroupOf(cluster)] : launch.securityGroups,
    size: sizeAt(group, ["scaling_config", 0], "desired_size"),
    instanceTypes: mapFact(types, (list) => list.map((type) => ({ type }))),
    image: launch.namesImage === true ? launch.image : ofEks,
    labels: group.map("labels"),
    taints,
    rolling: changes(group, ["version", "release_version", "launch_template"]) || group.actions.includes("delete"),
  };
}

function changes(group: Resource, attributes: readonly string[]): boolean {
  const after = recordOf(group.change.after);
  return (
    group.actions.includes("update") &&
    attributes.some((name) => JSON.stringify(group.before[name]) !== JSON.stringify(after[name]))
  );
}

const MIXED: Path = ["mixed_instances_policy", 0, "launch_template", 0];

export interface ScalingGroup {
  readonly resource: Resource;
  readonly group: NodeGroup;
  /** The names of the clusters, and the cluster resources, that it shows signs of joining. */
  readonly joins: ReadonlyArray<string | Resource>;
}

/** The Auto Scaling groups whose instances are Kubernetes nodes. */
export const readScalingGroups = once((stack): ScalingGroup[] => {
  const workers = new Set(
    readRoles(stack)
      .filter(({ policies }) => itemsOf(policies).some(({ name }) => name.includes("policy/AmazonEKSWorkerNode")))
      .map(({ id }) => id),
  );
  return stack.all("aws_autoscaling_group").flatMap((resource) => {
    const launch = launchSourceOf(stack, resource);
    const group = readScalingGroup(stack, resource, launch);
    const tagged = Object.keys(known(group.scalingGroupTags) ?? {}).flatMap(
      (key) => /^kubernetes\.io\/cluster\/(.+)/.exec(key)?.[1] ?? [],
    );
    const bootstraps = known(group.userData)?.bootstraps ?? [];
    const sources =
      launch instanceof Unknown
        ? []
        : ["user_data", "user_data_base64"].flatMap((name) => trace(stack, launch, [name]).sources);
    const joins = [
      ...tagged,
      ...bootstraps.flatMap(({ clusterName }) => clusterName ?? []),
      ...sources.filter(({ attribute }) => attribute[0] === "certificate_authority").map((source) => source.resource),
    ];
    const isNodes =
      joins.length > 0 || workers.has(known(group.role) ?? "") || /^al2/.test(known(group.image?.family) ?? "");
    return isNodes ? [{ resource, group, joins }] : [];
  });
});

function launchSourceOf(stack: Stack, group: Resource): Resource | Unknown {
  return (
    templateAt(
      stack,
      group,
      [...MIXED, "launch_template_specification"],
      ["launch_template_id", "launch_template_name"],
    ) ??
    templateAt(stack, group, ["launch_template"], ["id", "name"]) ??
    linked(stack, group, ["launch_configuration"], LAUNCH_CONFIGURATION) ??
    unknown(`The input does not show what ${group.address} launches.`)
  );
}

function readScalingGroup(stack: Stack, group: Resource, source: Resource | Unknown): NodeGroup {
  const { instanceType, ...launch } = launchOf(stack, source);
  const overrides = group.blocks(...MIXED, "override");
  // An override with a template of its own may well have another architecture.
  const shared = overrides.filter((path) => group.blocks(...path, "launch_template_specification").length === 0);
  const types = shared.flatMap((path) => {
    const type = known(group.text(...path, "instance_type"));
    return type ? [{ type, weight: known(group.number(...path, "weighted_capacity")) }] : [];
  });
  return {
    ...launch,
    id: group.address,
    ...group.origin,
    name: nameOf(group, "name"),
    type: "self-managed",
    namesImage: true,
    // With none, instances get the VPC's default group, whose rules are not in the input.
    securityGroups: known(launch.securityGroups)?.length === 0 ? undefined : launch.securityGroups,
    ...placesOf(stack, group, "vpc_zone_identifier"),
    size: sizeAt(group, [], "desired_capacity"),
    instanceTypes: overrides.length > 0 ? types : mapFact(instanceType, (type) => [{ type }]),
    scalingRole:
      group.configured("service_linked_role_arn") === undefined ? undefined : group.text("service_linked_role_arn"),
    scalingGroupName: group.text("name"),
    scalingGroupTags: scalingGroupTagsOf(stack, group),
  };
}
