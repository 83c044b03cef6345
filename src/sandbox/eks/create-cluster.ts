import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { CreateClusterRequest } from "@aws-sdk/client-eks";
import { messageOf } from "../../values/failure.ts";
import { partitionOf } from "../../values/partition.ts";
import { regionIn } from "../account/view.ts";
import { ControlPlane } from "../control-plane/plane.ts";
import { serveWebhooks } from "../control-plane/webhooks.ts";
import { inUse, invalidParameter, notModelled } from "../gateway/errors.ts";
import { Cluster, type ClusterDescription } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import { admitCreator } from "./access-entries.ts";
import { installUnmanagedAddons } from "./addons.ts";
import { requireAtCreation, setAutoMode } from "./auto-mode.ts";
import {
  addressingFor,
  requireEndpoint,
  requireKeys,
  requirePlacement,
  requireRemoteNetworks,
  requireRole,
  requireSettings,
  subnetsOf,
} from "./cluster-rules.ts";
import { loggingAfter, openLogGroup } from "./logging.ts";
import type { EksRequest } from "./request.ts";
import { DEFAULT_VERSION, KUBERNETES_VERSIONS } from "./versions.ts";

export async function createCluster({
  world,
  region,
  caller,
  input,
}: EksRequest<CreateClusterRequest>): Promise<object> {
  const id = randomBytes(16).toString("hex").toUpperCase();
  const description = await describeWanted(world, region, id, input);
  const { serviceIpv4Cidr = "", serviceIpv6Cidr } = description.kubernetesNetworkConfig ?? {};
  const plane = await ControlPlane.prepare(world.programs, join(world.files.clusters, id), {
    issuer: description.identity?.oidc?.issuer ?? "",
    serviceCidr: serviceIpv6Cidr ?? serviceIpv4Cidr,
  });
  const creator = input.accessConfig?.bootstrapClusterCreatorAdminPermissions === false ? undefined : caller;
  const cluster = new Cluster(region, description, plane, creator);
  await enterVpc(world, cluster, id);
  admitCreator(cluster);
  setAutoMode(await world.moto.view(), cluster, input);
  serveWebhooks(world, cluster);
  world.clusters.push(cluster);
  bringUp(world, cluster, input.bootstrapSelfManagedAddons !== false).catch((error) => {
    description.status = "FAILED";
    description.health = { issues: [{ code: "InternalFailure", message: messageOf(error) }] };
  });
  return { cluster: description };
}

async function describeWanted(
  world: World,
  region: string,
  id: string,
  input: CreateClusterRequest,
): Promise<ClusterDescription> {
  const { name = "", version = DEFAULT_VERSION, roleArn, encryptionConfig } = input;
  const view = await world.moto.view();
  const network = regionIn(view, region);
  const vpc = {
    endpointPublicAccess: true,
    endpointPrivateAccess: false,
    securityGroupIds: [],
    ...input.resourcesVpcConfig,
  };
  if (input.outpostConfig) throw notModelled("Outposts");
  if (!/^[0-9A-Za-z][\w-]{0,99}$/.test(name))
    throw invalidParameter(`The name parameter contains invalid characters: ${name}`);
  if (world.clusters.some((other) => other.name === name && other.region === region))
    throw inUse(`Cluster already exists with name: ${name}`);
  if (!KUBERNETES_VERSIONS.includes(version)) throw invalidParameter(`unsupported Kubernetes version ${version}`);
  requireRole(view, roleArn, "eks.amazonaws.com");
  requireAtCreation(input);
  if (input.computeConfig?.nodeRoleArn) requireRole(view, input.computeConfig.nodeRoleArn, "ec2.amazonaws.com");
  requireEndpoint(vpc);
  requireKeys(network, encryptionConfig);
  const { vpcId, vpcCidrs } = requirePlacement(network, vpc);
  const partition = partitionOf(region);
  const description: ClusterDescription = {
    name,
    arn: `arn:${partition.name}:eks:${region}:${ACCOUNT}:cluster/${name}`,
    createdAt: new Date(),
    status: "CREATING",
    version,
    platformVersion: "eks.1",
    roleArn,
    resourcesVpcConfig: {
      ...vpc,
      vpcId,
      publicAccessCidrs: vpc.publicAccessCidrs ?? (vpc.endpointPublicAccess ? ["0.0.0.0/0"] : []),
    },
    kubernetesNetworkConfig: addressingFor(
      region,
      subnetsOf(network, vpc.subnetIds),
      input.kubernetesNetworkConfig ?? {},
      id,
    ),
    remoteNetworkConfig: input.remoteNetworkConfig,
    controlPlaneScalingConfig: { tier: "standard", ...input.controlPlaneScalingConfig },
    identity: { oidc: { issuer: `https://oidc.eks.${region}.${partition.dnsSuffix}/id/${id}` } },
    accessConfig: { authenticationMode: input.accessConfig?.authenticationMode ?? "CONFIG_MAP" },
    logging: loggingAfter(undefined, input.logging),
    encryptionConfig,
    upgradePolicy: input.upgradePolicy ?? { supportType: "EXTENDED" },
    zonalShiftConfig: input.zonalShiftConfig,
    deletionProtection: input.deletionProtection ?? false,
    health: { issues: [] },
    tags: input.tags ?? {},
  };
  requireSettings(description);
  requireRemoteNetworks(description, vpcCidrs);
  return description;
}

async function enterVpc(world: World, cluster: Cluster, id: string): Promise<void> {
  const vpc = cluster.description.resourcesVpcConfig ?? {};
  const made = await world.moto.change<{ groupId: string; interfaceIds: string[] }>("create_cluster_network", {
    region: cluster.region,
    name: cluster.name,
    vpc_id: vpc.vpcId,
    subnet_ids: vpc.subnetIds,
    group_ids: vpc.securityGroupIds,
    suffix: Number.parseInt(id.slice(0, 7), 16),
  });
  vpc.clusterSecurityGroupId = made.groupId;
  cluster.interfaceIds = made.interfaceIds;
}

async function bringUp(world: World, cluster: Cluster, withDefaultAddons: boolean): Promise<void> {
  const { plane, description } = cluster;
  await Promise.all([plane.start(world.wake), sleep(world.habits.nextMs("createCluster", cluster.region))]);
  const authority = Buffer.from(plane.keys.authority).toString("base64");
  await plane.admin.request("POST", "/apis/storage.k8s.io/v1/storageclasses", {
    metadata: { name: "gp2" },
    provisioner: "kubernetes.io/aws-ebs",
    parameters: { type: "gp2", fsType: "ext4" },
    volumeBindingMode: "WaitForFirstConsumer",
  });
  await plane.admin.request("POST", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", {
    metadata: { name: "pod-identity-webhook" },
    webhooks: [
      {
        name: "iam-for-pods.amazonaws.com",
        clientConfig: { url: `https://127.0.0.1:${plane.ports.hooks}/inject`, caBundle: authority },
        rules: [{ operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"] }],
        failurePolicy: "Ignore",
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
      },
    ],
  });
  if (withDefaultAddons) await installUnmanagedAddons(cluster);
  await openLogGroup(world, cluster);
  world.habits.begin("clusterEndpoint", cluster.region, cluster.arn);
  if (world.habits.settings) plane.door.dropFirst(Infinity);
  Object.assign(description, { status: "ACTIVE", endpoint: plane.endpoint, certificateAuthority: { data: authority } });
  cluster.serving = true;
  world.wake();
}
