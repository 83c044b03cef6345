import { CfnResource, Stack } from "aws-cdk-lib";
import type { CfnCluster } from "aws-cdk-lib/aws-eks";
import type * as eks from "aws-cdk-lib/aws-eks-v2";
import { Construct, type IConstruct } from "constructs";
import { accessModeOf } from "../../eks/access.ts";
import { POD_IDENTITY_AGENT } from "../../eks/addons.ts";
import { certificateAuthorityFor } from "./certificate-authority.ts";
import { given } from "./given.ts";
import { Link } from "./link.ts";
import { isSettled } from "./validate.ts";

interface Settings {
  readonly name?: string;
  readonly version?: string;
  readonly computeConfig?: CfnCluster.ComputeConfigProperty;
  readonly bootstrapSelfManagedAddons?: boolean;
  readonly accessConfig?: CfnCluster.AccessConfigProperty;
  readonly kubernetesNetworkConfig?: CfnCluster.KubernetesNetworkConfigProperty;
  readonly resourcesVpcConfig?: CfnCluster.ResourcesVpcConfigProperty;
}

const SERVICE_IPV6_CIDR = "KubernetesNetworkConfig.ServiceIpv6Cidr";

const CAPACITY_TYPES = ["AWS::EKS::Nodegroup", "AWS::AutoScaling::AutoScalingGroup"];

export function isUpstreamCluster(cluster: unknown): cluster is eks.ICluster {
  return Construct.isConstruct(cluster) && "addManifest" in cluster && "clusterName" in cluster;
}

export function linkUpstream(cluster: eks.ICluster): Link {
  const resource = resourcesIn(cluster, ["AWS::EKS::Cluster"])[0];
  // Upstream keeps the version, the ranges and the endpoint's access to itself, but its L1 resource has them.
  const settings = (resource ?? {}) as Settings;
  const vpc = given(() => cluster.vpc);
  const securityGroupId = given(() => cluster.clusterSecurityGroupId);
  const authority = given(() => cluster.clusterCertificateAuthorityData);
  const name: unknown = Stack.of(cluster).resolve(settings.name);
  const mode = settings.accessConfig?.authenticationMode ?? "API";
  const api = settings.resourcesVpcConfig;
  const hasAutoMode = settings.computeConfig?.enabled === true;
  const isIpv6 = settings.kubernetesNetworkConfig?.ipFamily === "ipv6";
  const link = new Link(cluster, {
    hasAutoMode,
    lacksCoreAddons: hasAutoMode && settings.bootstrapSelfManagedAddons !== true,
    ipFamily: isIpv6 ? "ipv6" : "ipv4",
    name: typeof name === "string" ? name : cluster.clusterName,
    isOurs: false,
    version: isSettled(settings.version) ? settings.version : undefined,
    vpc,
    securityGroupId,
    endpoint: given(() => cluster.clusterEndpoint),
    certificateAuthority: authority === undefined ? undefined : certificateAuthorityFor(cluster, authority),
    serviceCidr: isIpv6
      ? resource?.getAtt(SERVICE_IPV6_CIDR).toString()
      : settings.kubernetesNetworkConfig?.serviceIpv4Cidr,
    oidcProviderArn: () => given(() => cluster.openIdConnectProvider.openIdConnectProviderArn),
    accessMode: accessModeOf(mode),
    takesEntries: accessModeOf(mode) !== "aws-auth",
    privateAccess: api?.endpointPrivateAccess !== false,
    isOpen: api ? api.endpointPublicAccess !== false && !api.publicAccessCidrs?.length : !(vpc && securityGroupId),
    providedAddon: (addon) => (addon === POD_IDENTITY_AGENT ? cluster.eksPodIdentityAgent : undefined),
  });
  if (resource) link.ready.add(resource);
  for (const group of resourcesIn(cluster, CAPACITY_TYPES)) link.addCapacity({ group, taints: [] });
  return link;
}

function resourcesIn(scope: IConstruct, types: readonly string[]): CfnResource[] {
  return scope.node
    .findAll()
    .filter((child) => CfnResource.isCfnResource(child))
    .filter((resource) => types.includes(resource.cfnResourceType));
}
