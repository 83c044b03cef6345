import { CNI } from "../eks/addons.ts";
import { autoscalerTags, diskTag } from "../eks/autoscaler.ts";
import { amiTypeOf, devicesOf, type ImageKind, type ImageParameters, imageParameters } from "../eks/images.ts";
import { hardwareOf } from "../eks/instance-types.ts";
import { GROUP_LABEL, parseTaint, type Taint } from "../eks/labels.ts";
import type { ProxySettings } from "../eks/proxy.ts";
import { awsPolicyArn, CNI_POLICY, NODE_POLICIES, nodeTrust } from "../eks/roles.ts";
import { clusterTag, type Tags } from "../eks/tags.ts";
import {
  diskOf,
  groupsOf,
  type InstanceType,
  imageOf,
  instanceTypesOf,
  isManaged,
  type Size,
  sizeOf,
} from "../spec/long-forms.ts";
import type { GroupSpec } from "../spec/schema/cluster.ts";
import type { Context } from "./context.ts";
import { later } from "./later.ts";
import { regionalName, shortened } from "./names.ts";
import { defaultSecurityGroups, type Subnets, subnetsOf } from "./network.ts";
import { broughtRole, type NewRole, newRole, type Role } from "./roles.ts";
import { designUserData } from "./user-data.ts";

export interface Image extends ImageKind {
  readonly amiType: string;
  /** Where a stock image is looked up. Absent for the user's own. */
  readonly parameters?: ImageParameters;
  /** The user's AMI, or the locked one of a self-managed group. */
  readonly id?: string;
  /** The locked release of a managed group. */
  readonly release?: string;
}

export interface Disk {
  readonly device: string;
  /** Absent for Bottlerocket's system disk, which keeps its image's size. */
  readonly size?: number;
  readonly type: string;
  readonly iops?: number;
  readonly throughput?: number;
  readonly key?: string;
}

export interface Spot {
  readonly onDemandBase: number;
  readonly onDemandPercent: number;
  readonly strategy: string;
}

export interface NodeGroup {
  readonly name: string;
  readonly managed: boolean;
  /** Names its launch template and, if it is self-managed, its Auto Scaling group. */
  readonly awsName: string;
  /** A managed group's name gets a suffix, so that its successor can be made while it still runs. */
  readonly namePrefix: string;
  readonly instanceTypes: readonly InstanceType[];
  readonly size: Size;
  /** The size that the user wrote out. When it changes, the live group is set to it. */
  readonly askedSize?: number;
  /** The share of a managed group that EKS may replace at once. Absent where that is one node. */
  readonly rollPercent?: number;
  readonly spot?: Spot;
  readonly subnets: Subnets;
  readonly image: Image;
  readonly disks: readonly Disk[];
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly role: Role;
  /** A self-managed group has the user's, or a new one of this name and path. */
  readonly instanceProfile?: { readonly arn: string } | { readonly name: string; readonly path: string };
  readonly securityGroups: readonly string[];
  readonly sshKey?: string;
  readonly sshFrom: readonly string[];
  readonly monitoring: boolean;
  readonly metadataHopLimit: number;
  readonly userData?: string;
  readonly instanceTags: Tags;
  /** The Auto Scaling group's tags, less those that EKS puts on a managed group's. */
  readonly groupTags: Tags;
  /** The user's tags for this group alone. */
  readonly ownTags: Tags;
}

/** Terraform appends 26 characters to a prefix, and EKS takes 63. */
const MAX_NAME_PREFIX = 37;

/** One node at a time would take a large group a day. In a group of up to ten, this share is one node. */
const ROLL_PERCENT = 10;

export function designNodes(context: Context, proxy: ProxySettings | undefined): NodeGroup[] {
  return groupsOf(context.spec)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, group]) => designGroup(context, name, group, proxy));
}

function designGroup(context: Context, name: string, group: GroupSpec, proxy: ProxySettings | undefined): NodeGroup {
  const { spec } = context;
  const labels = { ...group.labels, [GROUP_LABEL]: name };
  const taints = (group.taints ?? []).flatMap((text) => parseTaint(text) ?? []);
  const madeRole = nodeRole(context, name, group);
  const userTags = { ...spec.tags, ...group.tags };
  const required = isManaged(group) ? {} : clusterTag(spec.name);
  return {
    name,
    managed: isManaged(group),
    awsName: regionalName(spec.name, name, 125),
    namePrefix: `${shortened(name, MAX_NAME_PREFIX - 1)}-`,
    instanceTypes: instanceTypesOf(group),
    size: sizeOf(group),
    askedSize: typeof group.size === "number" ? group.size : group.size?.desired,
    rollPercent: isManaged(group) && sizeOf(group).max > 100 / ROLL_PERCENT ? ROLL_PERCENT : undefined,
    spot: spotOf(group),
    subnets: subnetsOf(context, group),
    image: imageFor(context, name, group),
    disks: disksOf(group),
    labels,
    taints,
    role: broughtRoleOf(group) ?? madeRole,
    instanceProfile: profileOf(group, madeRole),
    securityGroups: group.securityGroups ?? defaultSecurityGroups(context),
    sshKey: group.sshKey,
    sshFrom: group.sshFrom ?? [],
    monitoring: group.monitoring ?? false,
    metadataHopLimit: group.metadataHopLimit ?? 1,
    userData: designUserData(context, { name, group, labels, taints, proxy }),
    instanceTags: { Name: `${spec.name}-${name}`, ...userTags, ...required },
    groupTags: {
      ...(spec.autoscaler && diskTag(diskOf(group).size)),
      ...userTags,
      ...required,
      ...scalingTags(context, group, labels, taints),
    },
    ownTags: group.tags ?? {},
  };
}

function nodeRole(context: Context, name: string, group: GroupSpec): NewRole {
  const { spec, partition } = context;
  // Where the CNI is not Hawser's, it may rely on the node's role.
  const cniIsOurs = !spec.existing || Boolean(spec.addons?.[CNI]);
  const policies = [...NODE_POLICIES, ...(cniIsOurs ? [] : [CNI_POLICY])].map((policy) =>
    awsPolicyArn(partition, policy),
  );
  return newRole(context, {
    // A group that changes its type gets a new role, since EKS and Hawser each remove the access that they gave.
    purpose: `${isManaged(group) ? "node" : "self-managed"}-${name}`,
    origin: ["nodes", name],
    trust: nodeTrust(partition),
    policies: [...policies, ...(group.policies ?? [])],
    boundary: group.permissionsBoundary,
  });
}

function broughtRoleOf({ role, instanceProfile }: GroupSpec): Role | undefined {
  const arn = instanceProfile ? later("profile_role", instanceProfile) : role;
  return arn === undefined ? undefined : broughtRole(arn);
}

function profileOf(group: GroupSpec, { name, path }: NewRole): NodeGroup["instanceProfile"] {
  if (isManaged(group)) return undefined;
  return group.instanceProfile ? { arn: group.instanceProfile } : { name, path };
}

function spotOf({ spot }: GroupSpec): Spot | undefined {
  if (!spot) return undefined;
  return { onDemandBase: 0, onDemandPercent: 0, strategy: "price-capacity-optimized", ...(spot === true ? {} : spot) };
}

export function imageFor({ lock, version }: Context, name: string, group: GroupSpec): Image {
  const { family, id } = imageOf(group);
  const kind = { family, ...hardwareOf(instanceTypesOf(group)[0]?.type ?? "") };
  if (id) return { ...kind, amiType: "CUSTOM", id };
  const parameters = imageParameters(kind, version);
  const locked = lock.images?.[parameters.id];
  const ahead = lock.releases?.[name];
  const release = ahead?.image === parameters.id ? ahead.release : locked?.release;
  return {
    ...kind,
    amiType: amiTypeOf(kind),
    parameters,
    ...(isManaged(group) ? { release } : { id: locked?.id }),
  };
}

function disksOf(group: GroupSpec): Disk[] {
  const { data, system } = devicesOf(imageOf(group).family);
  const dataDisk = { device: data, ...diskOf(group) };
  return system ? [{ device: system, type: "gp3", key: group.disk?.key }, dataDisk] : [dataDisk];
}

function scalingTags({ spec }: Context, group: GroupSpec, labels: Tags, taints: readonly Taint[]): Tags {
  if (!spec.autoscaler) return {};
  const tags = Object.entries(autoscalerTags({ clusterName: spec.name, labels, taints }));
  // EKS owns a managed group's discovery tags. If Hawser claimed them, turning the autoscaler off would delete them.
  return Object.fromEntries(tags.filter(([key]) => !isManaged(group) || key.includes("/node-template/")));
}
