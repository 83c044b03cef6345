import type {
  AssociateEncryptionConfigRequest,
  UpdateClusterConfigRequest,
  UpdateClusterVersionRequest,
  UpdateType,
  VpcConfigRequest,
} from "@aws-sdk/client-eks";
import { regionIn } from "../account/view.ts";
import { inUse, invalidParameter, invalidRequest, notFound } from "../gateway/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { admitCreator, admitRole } from "./access-entries.ts";
import { requireAtUpdate, setAutoMode } from "./auto-mode.ts";
import {
  requireEndpoint,
  requireKeys,
  requirePlacement,
  requireRemoteNetworks,
  requireRole,
  requireSettings,
  subnetsOf,
  updateTypeOf,
} from "./cluster-rules.ts";
import { loggingAfter, openLogGroup } from "./logging.ts";
import { entryTypeOf } from "./node-roles.ts";
import { type EksRequest, finishInTime } from "./request.ts";
import { KUBERNETES_VERSIONS, minorOf } from "./versions.ts";

/** Its volumes stay. */
const END_OF_AUTO_MODE = ["end_managed", "delete_managed_balancers"];
const MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

export function requireActive({ description }: Cluster): void {
  if (description.status !== "ACTIVE") throw invalidRequest(`Cluster '${description.name}' is not in ACTIVE status`);
}

function requireIdle(cluster: Cluster, change: string): void {
  if (cluster.description.status === "UPDATING")
    throw inUse(`Cannot ${change} because cluster ${cluster.name} currently has an update in progress`);
}

/** The cluster is UPDATING until the update's time has passed. */
async function beginUpdate(request: EksRequest, type: UpdateType, finish = (): unknown => undefined): Promise<object> {
  const { description } = request.cluster;
  const update = request.cluster.recordUpdate(type, "InProgress");
  description.status = "UPDATING";
  await finishInTime(request, type === "VersionUpdate" ? "upgradeCluster" : "updateCluster", () => {
    finish();
    description.status = "ACTIVE";
    update.status = "Successful";
  });
  return { update };
}

export async function deleteCluster(request: EksRequest): Promise<object> {
  const { world, cluster } = request;
  const { description } = cluster;
  if (description.status === "DELETING") return { cluster: description };
  requireIdle(cluster, "delete");
  if (description.deletionProtection) throw invalidRequest("Cluster has deletion protection enabled");
  if (description.status === "CREATING")
    throw inUse(`Cannot delete because cluster ${cluster.name} is currently being created`);
  if (cluster.groups.size > 0) throw inUse("Cluster has nodegroups attached");
  if (cluster.fargateProfiles.size > 0) throw inUse("Cluster has Fargate profiles attached");
  if (cluster.capabilities.size > 0) throw inUse("Cluster has capabilities attached");
  description.status = "DELETING";
  cluster.serving = false;
  await cluster.plane.stop();
  await finishInTime(request, "deleteCluster", () => removeCluster(world, cluster));
  return { cluster: description };
}

async function removeCluster(world: World, cluster: Cluster): Promise<void> {
  const { region } = cluster;
  for (const operation of [...END_OF_AUTO_MODE, "delete_pod_interfaces"])
    await world.moto.change(operation, { region, cluster: cluster.name });
  await world.moto.change("delete_cluster_network", {
    region,
    group_id: cluster.securityGroupId,
    interface_ids: cluster.interfaceIds,
  });
  world.clusters = world.clusters.filter((other) => other !== cluster);
}

export function updateClusterVersion(request: EksRequest<UpdateClusterVersionRequest>): Promise<object> {
  const { cluster } = request;
  const { version = "" } = request.input;
  requireIdle(cluster, "VersionUpdate");
  requireActive(cluster);
  const current = cluster.description.version;
  if (!KUBERNETES_VERSIONS.includes(version)) throw invalidParameter(`unsupported Kubernetes version ${version}`);
  if (minorOf(version) !== minorOf(current) + 1)
    throw invalidParameter(`Unsupported Kubernetes minor version update from ${current} to ${version}`);
  const behind = [...cluster.groups.values()].find(
    ({ description }) => description.amiType !== "CUSTOM" && description.version !== current,
  );
  if (behind)
    throw invalidRequest(
      `Nodegroups ${behind.description.nodegroupName} must be updated to match cluster version ${current} before updating cluster version`,
    );
  return beginUpdate(request, "VersionUpdate", () => Object.assign(cluster.description, { version }));
}

export async function associateEncryptionConfig(
  request: EksRequest<AssociateEncryptionConfigRequest>,
): Promise<object> {
  const { world, cluster, input } = request;
  requireIdle(cluster, "AssociateEncryptionConfig");
  requireActive(cluster);
  if (cluster.description.encryptionConfig?.length)
    throw invalidRequest("Encryption is already enabled on this cluster");
  requireKeys(regionIn(await world.moto.view(), cluster.region), input.encryptionConfig);
  cluster.description.encryptionConfig = input.encryptionConfig;
  return beginUpdate(request, "AssociateEncryptionConfig");
}

export async function updateClusterConfig(request: EksRequest<UpdateClusterConfigRequest>): Promise<object> {
  const { world, cluster, input } = request;
  const type = updateTypeOf(input);
  requireIdle(cluster, type);
  requireActive(cluster);
  await reconfigure(world, cluster, type, input);
  return beginUpdate(request, type);
}

async function reconfigure(
  world: World,
  cluster: Cluster,
  type: UpdateType,
  input: UpdateClusterConfigRequest,
): Promise<void> {
  const { description } = cluster;
  switch (type) {
    case "AccessConfigUpdate":
      return changeMode(world, cluster, input.accessConfig?.authenticationMode);
    case "VpcConfigUpdate":
      return move(world, cluster, input.resourcesVpcConfig ?? {});
    case "EndpointAccessUpdate":
      return changeEndpoint(cluster, input.resourcesVpcConfig ?? {});
    case "AutoModeUpdate":
      return changeAutoMode(world, cluster, input);
    case "RemoteNetworkConfigUpdate":
      return changeRemoteNetworks(world, cluster, input);
    case "LoggingUpdate":
      description.logging = loggingAfter(description.logging, input.logging);
      return openLogGroup(world, cluster);
    default:
      return changeSetting(cluster, input);
  }
}

function changeSetting({ description }: Cluster, input: UpdateClusterConfigRequest): void {
  const {
    upgradePolicy = description.upgradePolicy,
    deletionProtection = description.deletionProtection,
    zonalShiftConfig = description.zonalShiftConfig,
    controlPlaneScalingConfig = description.controlPlaneScalingConfig,
  } = input;
  const settings = { upgradePolicy, deletionProtection, zonalShiftConfig, controlPlaneScalingConfig };
  requireSettings({ ...description, ...settings });
  Object.assign(description, settings);
}

async function changeAutoMode(world: World, cluster: Cluster, input: UpdateClusterConfigRequest): Promise<void> {
  const view = await world.moto.latest();
  const { enabled, nodeRoleArn } = input.computeConfig ?? {};
  requireAtUpdate(cluster.description, input);
  if (enabled && nodeRoleArn) requireRole(view, nodeRoleArn, "ec2.amazonaws.com");
  setAutoMode(view, cluster, input);
  for (const operation of enabled ? [] : END_OF_AUTO_MODE)
    await world.moto.change(operation, { region: cluster.region, cluster: cluster.name });
}

/** A list that the call leaves out stays as it was. An empty one is removed. */
async function changeRemoteNetworks(
  world: World,
  { region, description }: Cluster,
  input: UpdateClusterConfigRequest,
): Promise<void> {
  const network = regionIn(await world.moto.view(), region);
  const remoteNetworkConfig = { ...description.remoteNetworkConfig, ...input.remoteNetworkConfig };
  const [{ vpcCidrs }] = subnetsOf(network, description.resourcesVpcConfig?.subnetIds);
  requireRemoteNetworks({ ...description, remoteNetworkConfig }, vpcCidrs);
  description.remoteNetworkConfig = remoteNetworkConfig.remoteNodeNetworks?.length ? remoteNetworkConfig : undefined;
}

async function changeMode(world: World, cluster: Cluster, mode: string | undefined): Promise<void> {
  const from = cluster.mode;
  if (mode !== MODES[MODES.indexOf(from) + 1])
    throw invalidParameter(`Unsupported authentication mode update from ${from} to ${mode}`);
  cluster.description.accessConfig = { authenticationMode: mode === "API" ? "API" : "API_AND_CONFIG_MAP" };
  if (from === "CONFIG_MAP") {
    // EKS carries over only these. Every other row of aws-auth is for its owner to move.
    admitCreator(cluster);
    const view = await world.moto.latest();
    for (const { description } of cluster.groups.values())
      admitRole(view, cluster, description.nodeRole ?? "", entryTypeOf(description));
    for (const { description } of cluster.fargateProfiles.values())
      admitRole(view, cluster, description.podExecutionRoleArn, "FARGATE_LINUX");
  }
}

function changeEndpoint({ description }: Cluster, change: VpcConfigRequest): void {
  const wanted = { ...description.resourcesVpcConfig, ...change };
  if (wanted.endpointPublicAccess && !wanted.publicAccessCidrs?.length) wanted.publicAccessCidrs = ["0.0.0.0/0"];
  requireEndpoint(wanted);
  description.resourcesVpcConfig = wanted;
}

async function move(world: World, cluster: Cluster, change: VpcConfigRequest): Promise<void> {
  const { region, name, description } = cluster;
  const network = regionIn(await world.moto.view(), region);
  const wanted = { ...description.resourcesVpcConfig, ...change };
  if (requirePlacement(network, wanted).vpcId !== wanted.vpcId)
    throw invalidParameter("The subnets must be in the cluster's VPC");
  const zonesOf = (ids?: string[]): string =>
    [...new Set(subnetsOf(network, ids).map(({ zone }) => zone))].sort().join();
  if (zonesOf(wanted.subnetIds) !== zonesOf(description.resourcesVpcConfig?.subnetIds)) {
    throw invalidParameter(
      "Provided subnets belong to other AZs. They should belong to the exact set of AZs in which subnets were provided during cluster creation.",
    );
  }
  description.resourcesVpcConfig = wanted;
  const groupIds = [cluster.securityGroupId, ...(wanted.securityGroupIds ?? [])];
  const placement = { region, name, subnet_ids: wanted.subnetIds, group_ids: groupIds, former: cluster.interfaceIds };
  cluster.interfaceIds = await world.moto.change("place_control_plane", placement);
}

export function describeUpdate({ cluster, input }: EksRequest<{ updateId: string }>): object {
  const update = cluster.updates.get(input.updateId);
  if (!update) throw notFound(`No update found for ID: ${input.updateId}`);
  return { update };
}
