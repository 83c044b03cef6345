import { randomUUID } from "node:crypto";
import type {
  CreateNodegroupRequest,
  Nodegroup,
  UpdateNodegroupConfigRequest,
  UpdateNodegroupVersionRequest,
} from "@aws-sdk/client-eks";
import { type Hardware, type RegionView, regionIn, type Size } from "../account/view.ts";
import { inUse, invalidParameter, notFound } from "../gateway/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { ManagedGroup } from "../model/managed-group.ts";
import type { World } from "../model/world.ts";
import { requireRole, subnetsOf } from "./cluster-rules.ts";
import { requireActive } from "./clusters.ts";
import {
  isWindows,
  requireLabels,
  requireOneSource,
  requireRepair,
  requireRollSize,
  requireSize,
} from "./group-rules.ts";
import { putTemplate, sourceOf } from "./group-template.ts";
import { admitNodes, entryTypeOf, unmapRole } from "./node-roles.ts";
import { type EksRequest, finishInTime } from "./request.ts";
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
  const { nodegroupName, nodeRole, subnets, launchTemplate, releaseVersion, remoteAccess } = input;
  const group: Nodegroup = {
    ...{ nodegroupName, nodeRole, subnets, launchTemplate, releaseVersion, remoteAccess },
    nodeRepairConfig: requireRepair(input.nodeRepairConfig),
    nodegroupArn: cluster.arnOf("nodegroup", `${nodegroupName}/${id}`),
    clusterName: cluster.name,
    status: "CREATING",
    createdAt: new Date(),
    modifiedAt: new Date(),
    version: input.version ?? cluster.description.version,
    capacityType: input.capacityType ?? "ON_DEMAND",
    scalingConfig: requireSize(input.scalingConfig),
    updateConfig: requireRollSize(input.updateConfig ?? {}),
    diskSize: launchTemplate ? undefined : (input.diskSize ?? (isWindows(input.amiType) ? 50 : 20)),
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
  if (isWindows(input.amiType) && cluster.ipFamily === "ipv6")
    throw invalidParameter("Windows AMI types are not supported in IPv6 clusters");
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
  // The provider does not retry this call, and makes it right after the role, so EKS must know a new one here.
  const view = await world.moto.latest();
  const network = regionIn(view, cluster.region);
  requireRole(view, nodeRole, "ec2.amazonaws.com");
  const id = randomUUID();
  const description = describeWanted(cluster, network, id, input);
  const types = description.instanceTypes ?? [sourceOf(network, description)?.instanceType ?? ""];
  await requireHardware(world, types, description.amiType ?? "");
  const ownName = `eks-${name}-${id}`;
  const templateId = await putTemplate(world, cluster, ownName, description);
  await admitNodes(view, cluster, nodeRole, entryTypeOf(description));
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
  const group = groupOf(request);
  const { description } = group;
  if (description.status === "DELETING") return { nodegroup: description };
  description.status = "DELETING";
  await finishInTime(request, "deleteGroup", () => removeGroup(world, cluster, group));
  return { nodegroup: description };
}

async function removeGroup(world: World, cluster: Cluster, { description, ownName }: ManagedGroup): Promise<void> {
  await world.moto.change("delete_managed_group", { region: cluster.region, name: ownName, template_name: ownName });
  cluster.groups.delete(description.nodegroupName ?? "");
  // The row goes with the role's last managed group, whatever else uses it. The access entry stays behind.
  const isShared = [...cluster.groups.values()].some((other) => other.description.nodeRole === description.nodeRole);
  if (!isShared) await unmapRole(cluster, description.nodeRole);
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
  const updateConfig = requireRollSize(input.updateConfig ?? description.updateConfig ?? {});
  const nodeRepairConfig = requireRepair(input.nodeRepairConfig) ?? description.nodeRepairConfig;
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
  Object.assign(description, { updateConfig, nodeRepairConfig });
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
