import { randomUUID } from "node:crypto";
import type {
  CreateNodegroupRequest,
  Nodegroup,
  NodegroupScalingConfig,
  UpdateNodegroupConfigRequest,
  UpdateNodegroupVersionRequest,
} from "@aws-sdk/client-eks";
import { type Hardware, type RegionView, regionIn, type Size, type TemplateVersion } from "../account/view.ts";
import { editRoleRows } from "../control-plane/aws-auth.ts";
import { inUse, invalidParameter, notFound } from "../gateway/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { ManagedGroup } from "../model/managed-group.ts";
import type { World } from "../model/world.ts";
import { admitNodeRole } from "./access-entries.ts";
import { requireRole, subnetsOf } from "./cluster-rules.ts";
import { requireActive } from "./clusters.ts";
import { putTemplate, sourceOf } from "./group-template.ts";
import type { EksRequest } from "./request.ts";
import { minorOf } from "./versions.ts";

type ByName = { nodegroupName?: string };

function groupOf({ cluster, input }: EksRequest<ByName>): ManagedGroup {
  const group = cluster.groups.get(input.nodegroupName ?? "");
  if (!group) throw notFound(`No node group found for name: ${input.nodegroupName}.`);
  return group;
}

function requireSettled({ description: { status } }: ManagedGroup): void {
  if (status !== "ACTIVE" && status !== "DEGRADED")
    throw inUse(`Nodegroup cannot be updated as it is currently not in Active State`);
}

function requireSize({ minSize = 1, maxSize = 2, desiredSize = 2 }: NodegroupScalingConfig = {}): Size {
  if (maxSize < 1) throw invalidParameter("Maximum capacity must be at least 1");
  if (minSize > desiredSize)
    throw invalidParameter(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > maxSize)
    throw invalidParameter(`Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  return { minSize, maxSize, desiredSize };
}

function requireLabels(labels: Readonly<Record<string, string>> = {}): Record<string, string> {
  for (const [key, value] of Object.entries(labels)) {
    if (/^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key))
      throw invalidParameter("Label cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]");
    if (key.length > 63 || !/^([A-Za-z0-9][\w.-]{0,61})?[A-Za-z0-9]$/.test(value))
      throw invalidParameter(`Invalid value: ${key}=${value}: field must have 1 to 63 characters`);
  }
  return labels;
}

function requireOneSource(input: CreateNodegroupRequest, source: TemplateVersion | undefined): void {
  if (source && (input.diskSize || input.remoteAccess))
    throw invalidParameter("Disk size and remote access must be specified within the launch template.");
  if (source?.instanceType && input.instanceTypes?.length)
    throw invalidParameter("Cannot specify instance types in launch template and API request.");
  if (source?.imageId && ((input.amiType ?? "CUSTOM") !== "CUSTOM" || input.version || input.releaseVersion)) {
    throw invalidParameter("You cannot specify the fields amiType, version or releaseVersion when using custom AMIs.");
  }
}

async function requireHardware(world: World, types: readonly string[], amiType: string): Promise<void> {
  const known = await world.moto.ask<Record<string, Hardware>>("describe_hardware", { instance_types: types });
  const architecture = amiType.includes("ARM_64") ? "arm64" : "x86_64";
  const unfit = types.filter(
    (type) => !known[type] || (amiType !== "CUSTOM" && !known[type].architectures.includes(architecture)),
  );
  if (unfit.length > 0)
    throw invalidParameter(`[${unfit}] is not a valid instance type for requested amiType ${amiType}`);
}

function describeWanted(cluster: Cluster, network: RegionView, id: string, input: CreateNodegroupRequest): Nodegroup {
  const { nodegroupName, nodeRole, subnets, launchTemplate, releaseVersion, remoteAccess, nodeRepairConfig } = input;
  const group: Nodegroup = {
    ...{ nodegroupName, nodeRole, subnets, launchTemplate, releaseVersion, remoteAccess, nodeRepairConfig },
    nodegroupArn: cluster.arnOf("nodegroup", `${nodegroupName}/${id}`),
    clusterName: cluster.name,
    status: "CREATING",
    createdAt: new Date(),
    modifiedAt: new Date(),
    version: input.version ?? cluster.description.version,
    capacityType: input.capacityType ?? "ON_DEMAND",
    scalingConfig: requireSize(input.scalingConfig),
    updateConfig: input.updateConfig ?? { maxUnavailable: 1 },
    diskSize: launchTemplate ? undefined : (input.diskSize ?? 20),
    labels: requireLabels(input.labels),
    taints: input.taints,
    tags: input.tags ?? {},
    health: { issues: [] },
    resources: { autoScalingGroups: [{ name: `eks-${nodegroupName}-${id}` }] },
  };
  const source = sourceOf(network, group);
  requireOneSource(input, source);
  if (group.version !== cluster.description.version)
    throw invalidParameter(
      `Nodegroup Kubernetes version should be equal to Cluster kubernetes version ${cluster.description.version}`,
    );
  if (subnetsOf(network, subnets)[0].vpcId !== cluster.description.resourcesVpcConfig?.vpcId)
    throw invalidParameter("Subnets are not in the cluster's VPC");
  group.amiType = source?.imageId ? "CUSTOM" : (input.amiType ?? "AL2023_x86_64_STANDARD");
  group.instanceTypes = input.instanceTypes?.length
    ? input.instanceTypes
    : source?.instanceType
      ? undefined
      : ["t3.medium"];
  return group;
}

export async function createNodegroup({ world, cluster, input }: EksRequest<CreateNodegroupRequest>): Promise<object> {
  requireActive(cluster);
  const { nodegroupName: name = "", nodeRole = "" } = input;
  if (!/^[0-9A-Za-z][\w-]{0,62}$/.test(name)) throw invalidParameter(`The nodegroup name is invalid: ${name}`);
  if (cluster.groups.has(name))
    throw inUse(`NodeGroup already exists with name ${name} and cluster name ${cluster.name}`);
  const view = await world.moto.view();
  const network = regionIn(view, cluster.region);
  requireRole(view, nodeRole, "ec2.amazonaws.com");
  const id = randomUUID();
  const description = describeWanted(cluster, network, id, input);
  const types = description.instanceTypes ?? [sourceOf(network, description)?.instanceType ?? ""];
  await requireHardware(world, types, description.amiType ?? "");
  const ownName = `eks-${name}-${id}`;
  const templateId = await putTemplate(world, cluster, ownName, description);
  admitNodeRole(view, cluster, nodeRole);
  await mapRole(cluster, nodeRole);
  await world.moto.change("create_managed_group", {
    ...{
      region: cluster.region,
      name: ownName,
      template_id: templateId,
      subnet_ids: description.subnets,
      instance_types: types,
    },
    ...{
      spot: description.capacityType === "SPOT",
      size: description.scalingConfig,
      tags: scalingTags(cluster.name, name),
    },
  });
  cluster.groups.set(name, {
    description,
    ownName,
    since: Date.now(),
    removed: { labels: new Set(), taints: new Set() },
  });
  return { nodegroup: description };
}

function scalingTags(cluster: string, group: string): Record<string, string> {
  return {
    "eks:cluster-name": cluster,
    "eks:nodegroup-name": group,
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${cluster}`]: "owned",
    [`kubernetes.io/cluster/${cluster}`]: "owned",
  };
}

/** EKS has been seen to leave a role's path in the row, which then never matches. It may have stopped; this is the worse case. */
async function mapRole({ mode, plane }: Cluster, role: string): Promise<void> {
  if (mode === "API") return;
  const row = {
    rolearn: role,
    username: "system:node:{{EC2PrivateDNSName}}",
    groups: ["system:bootstrappers", "system:nodes"],
  };
  await editRoleRows(plane.admin, (rows) =>
    rows.some(({ rolearn }) => rolearn === row.rolearn) ? rows : [...rows, row],
  );
}

/** The autoscaler moves the size of the Auto Scaling group, and EKS reports that. */
async function refreshed(world: World, cluster: Cluster, group: ManagedGroup): Promise<Nodegroup> {
  const live = regionIn(await world.moto.view(), cluster.region).scalingGroups[group.ownName]?.size;
  group.description.scalingConfig = group.roll?.size ?? live ?? group.description.scalingConfig;
  return group.description;
}

export async function describeNodegroup(request: EksRequest<ByName>): Promise<object> {
  return { nodegroup: await refreshed(request.world, request.cluster, groupOf(request)) };
}

export async function deleteNodegroup(request: EksRequest<ByName>): Promise<object> {
  const { world, cluster } = request;
  const { description, ownName } = groupOf(request);
  await world.moto.change("delete_managed_group", { region: cluster.region, name: ownName, template_name: ownName });
  cluster.groups.delete(description.nodegroupName ?? "");
  // The row goes with the role's last managed group, whatever else uses it. The access entry stays behind.
  const isShared = [...cluster.groups.values()].some((other) => other.description.nodeRole === description.nodeRole);
  if (!isShared && cluster.mode !== "API" && !cluster.plane.failure) {
    await editRoleRows(cluster.plane.admin, (rows) => rows.filter(({ rolearn }) => rolearn !== description.nodeRole));
  }
  return { nodegroup: { ...description, status: "DELETING" } };
}

export function resize(world: World, { region }: Cluster, { ownName }: ManagedGroup, size: Size): Promise<unknown> {
  return world.moto.change("resize", {
    region,
    name: ownName,
    minimum: size.minSize,
    maximum: size.maxSize,
    desired: size.desiredSize,
  });
}

export async function updateNodegroupConfig(request: EksRequest<UpdateNodegroupConfigRequest>): Promise<object> {
  const { world, cluster, input } = request;
  const group = groupOf(request);
  requireSettled(group);
  const description = await refreshed(world, cluster, group);
  const size = requireSize({ ...description.scalingConfig, ...input.scalingConfig });
  const { addOrUpdateLabels, removeLabels = [] } = input.labels ?? {};
  const { addOrUpdateTaints = [], removeTaints = [] } = input.taints ?? {};
  for (const key of removeLabels) group.removed.labels.add(key);
  for (const { key = "" } of removeTaints) group.removed.taints.add(key);
  const labels = Object.entries({ ...description.labels, ...requireLabels(addOrUpdateLabels) }).filter(
    ([key]) => !removeLabels.includes(key),
  );
  const kept = description.taints?.filter(
    (old) =>
      ![...removeTaints, ...addOrUpdateTaints].some(({ key, effect }) => key === old.key && effect === old.effect),
  );
  Object.assign(description, { labels: Object.fromEntries(labels), taints: [...(kept ?? []), ...addOrUpdateTaints] });
  description.updateConfig = input.updateConfig ?? description.updateConfig;
  description.nodeRepairConfig = input.nodeRepairConfig ?? description.nodeRepairConfig;
  if (input.labels || input.taints) await putTemplate(world, cluster, group.ownName, description);
  await resize(world, cluster, group, size);
  return { update: cluster.recordUpdate("ConfigUpdate", "Successful") };
}

export async function updateNodegroupVersion(request: EksRequest<UpdateNodegroupVersionRequest>): Promise<object> {
  const { world, cluster, input } = request;
  const group = groupOf(request);
  requireSettled(group);
  const before = await refreshed(world, cluster, group);
  const {
    version = input.launchTemplate ? before.version : cluster.description.version,
    releaseVersion,
    force = false,
  } = input;
  if (minorOf(version ?? "") > minorOf(cluster.description.version))
    throw invalidParameter(`Requested Nodegroup Kubernetes version ${version} is newer than the cluster's`);
  const description: Nodegroup = {
    ...before,
    version,
    releaseVersion,
    launchTemplate: input.launchTemplate ?? before.launchTemplate,
    status: "UPDATING",
  };
  const network = regionIn(await world.moto.view(), cluster.region);
  if (Boolean(sourceOf(network, description)?.imageId) !== (before.amiType === "CUSTOM"))
    throw invalidParameter("You cannot add or remove the image id of a nodegroup's launch template.");
  await putTemplate(world, cluster, group.ownName, description);
  const size = requireSize(before.scalingConfig);
  const outdated = network.scalingGroups[group.ownName]?.instanceIds ?? [];
  const update = cluster.recordUpdate("VersionUpdate", "InProgress");
  Object.assign(group, { description, since: Date.now(), roll: { update, outdated, size, force, before } });
  await resize(world, cluster, group, {
    ...size,
    maxSize: size.maxSize + outdated.length,
    desiredSize: size.desiredSize + outdated.length,
  });
  return { update };
}
