import type {
  AssociateEncryptionConfigRequest,
  UpdateClusterConfigRequest,
  UpdateClusterVersionRequest,
  UpdateType,
  VpcConfigRequest,
} from "@aws-sdk/client-eks";
import { regionIn } from "../account/view.ts";
import { inUse, invalidParameter, invalidRequest, notFound, notModelled } from "../gateway/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { admitCreator, admitNodeRole } from "./access-entries.ts";
import { requireEndpoint, requireKeys, requirePlacement, subnetsOf } from "./cluster-rules.ts";
import { loggingAfter, openLogGroup } from "./logging.ts";
import type { EksRequest } from "./request.ts";
import { KUBERNETES_VERSIONS, minorOf } from "./versions.ts";

const MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

export function requireActive({ description }: Cluster): void {
  if (description.status !== "ACTIVE") throw invalidRequest(`Cluster '${description.name}' is not in ACTIVE status`);
}

export async function deleteCluster({ world, cluster }: EksRequest): Promise<object> {
  const { description, region } = cluster;
  if (description.deletionProtection) throw invalidRequest("Cluster has deletion protection enabled");
  if (description.status === "CREATING")
    throw inUse(`Cannot delete because cluster ${cluster.name} is currently being created`);
  if (cluster.groups.size > 0) throw inUse("Cluster has nodegroups attached");
  description.status = "DELETING";
  cluster.serving = false;
  await cluster.plane.stop();
  await world.moto.change("delete_cluster_network", {
    region,
    group_id: cluster.securityGroupId,
    interface_ids: cluster.interfaceIds,
  });
  world.clusters = world.clusters.filter((other) => other !== cluster);
  return { cluster: description };
}

export function updateClusterVersion({
  cluster,
  input: { version = "" },
}: EksRequest<UpdateClusterVersionRequest>): object {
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
  cluster.description.version = version;
  return { update: cluster.recordUpdate("VersionUpdate", "Successful") };
}

export async function associateEncryptionConfig({
  world,
  cluster,
  input,
}: EksRequest<AssociateEncryptionConfigRequest>): Promise<object> {
  requireActive(cluster);
  if (cluster.description.encryptionConfig?.length)
    throw invalidRequest("Encryption is already enabled on this cluster");
  requireKeys(regionIn(await world.moto.view(), cluster.region), input.encryptionConfig);
  cluster.description.encryptionConfig = input.encryptionConfig;
  return { update: cluster.recordUpdate("AssociateEncryptionConfig", "Successful") };
}

export async function updateClusterConfig({
  world,
  cluster,
  input,
}: EksRequest<UpdateClusterConfigRequest>): Promise<object> {
  requireActive(cluster);
  return { update: cluster.recordUpdate(await reconfigure(world, cluster, input), "Successful") };
}

async function reconfigure(world: World, cluster: Cluster, input: UpdateClusterConfigRequest): Promise<UpdateType> {
  const { description } = cluster;
  const { accessConfig, resourcesVpcConfig: vpc, logging, upgradePolicy, deletionProtection, zonalShiftConfig } = input;
  if ([accessConfig, vpc, logging].filter(Boolean).length > 1)
    throw invalidParameter("Only one type of update can be allowed.");
  if (input.computeConfig?.enabled) throw notModelled("Auto Mode");
  if (accessConfig) return changeMode(world, cluster, accessConfig.authenticationMode);
  if (vpc) return vpc.subnetIds || vpc.securityGroupIds ? move(world, cluster, vpc) : changeEndpoint(cluster, vpc);
  if (logging) {
    description.logging = loggingAfter(description.logging, logging);
    await openLogGroup(world, cluster);
    return "LoggingUpdate";
  }
  description.upgradePolicy = upgradePolicy ?? description.upgradePolicy;
  description.deletionProtection = deletionProtection ?? description.deletionProtection;
  description.zonalShiftConfig = zonalShiftConfig ?? description.zonalShiftConfig;
  return "ConfigUpdate";
}

async function changeMode(world: World, cluster: Cluster, mode: string | undefined): Promise<UpdateType> {
  const from = cluster.mode;
  if (mode !== MODES[MODES.indexOf(from) + 1])
    throw invalidParameter(`Unsupported authentication mode update from ${from} to ${mode}`);
  cluster.description.accessConfig = { authenticationMode: mode === "API" ? "API" : "API_AND_CONFIG_MAP" };
  if (from === "CONFIG_MAP") {
    // EKS carries over only these. Every other row of aws-auth is for its owner to move.
    admitCreator(cluster);
    const view = await world.moto.view();
    for (const { description } of cluster.groups.values()) admitNodeRole(view, cluster, description.nodeRole ?? "");
  }
  return "AccessConfigUpdate";
}

function changeEndpoint({ description }: Cluster, change: VpcConfigRequest): UpdateType {
  const wanted = { ...description.resourcesVpcConfig, ...change };
  if (wanted.endpointPublicAccess && !wanted.publicAccessCidrs?.length) wanted.publicAccessCidrs = ["0.0.0.0/0"];
  requireEndpoint(wanted);
  description.resourcesVpcConfig = wanted;
  return "EndpointAccessUpdate";
}

async function move(world: World, cluster: Cluster, change: VpcConfigRequest): Promise<UpdateType> {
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
  return "VpcConfigUpdate";
}

export function describeUpdate({ cluster, input }: EksRequest<{ updateId: string }>): object {
  const update = cluster.updates.get(input.updateId);
  if (!update) throw notFound(`No update found for ID: ${input.updateId}`);
  return { update };
}
