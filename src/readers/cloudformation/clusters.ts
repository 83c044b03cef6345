import { type Cluster, known, pending } from "../../facts/index.ts";
import { isRecord, recordOf, recordsOf, textOf } from "../json.ts";
import { LEGACY_CLUSTER } from "./attributes.ts";
import { type Item, type Model, NOT_IN_TEMPLATES } from "./model.ts";
import { FROM_OUTSIDE, field, flag, isFromOutside, sureText, text, texts } from "./values.ts";

/** One cluster, and the resources that belong to it. */
export class Scope {
  readonly model: Model;
  readonly cluster: Cluster;
  /** The templates make it. Otherwise they only add to it. */
  readonly isDeclared: boolean;

  constructor(model: Model, cluster: Cluster) {
    this.model = model;
    this.cluster = cluster;
    this.isDeclared = cluster.stage === "planned";
  }

  members(...types: readonly string[]): Item[] {
    return this.model.ofType(...types).filter((item) => clusterNameIn(item) === this.cluster.name);
  }

  /** Whether the members of these types are all that the cluster has. */
  hasAll(...types: readonly string[]): true | string {
    const mayBelong = (item: Item): boolean => isFromOutside(clusterNameIn(item));
    return (this.isDeclared && !this.model.ofType(...types).some(mayBelong)) || NOT_IN_TEMPLATES;
  }

  /** As `hasAll`, for what is often left to other stacks, such as nodes and their add-ons. */
  hasAllInApp(...types: readonly string[]): true | string {
    const { isWholeApp, stacks } = this.model.deployment;
    const isShared = stacks.some(({ template }) =>
      Object.entries(recordOf(template.body.Outputs)).some(
        ([id, output]) => id.startsWith("PublishOutput") || field(output, "Export"),
      ),
    );
    return isShared && !isWholeApp
      ? "Other stacks may add to the cluster: check the whole cdk.out folder."
      : this.hasAll(...types);
  }
}

export function clusterNameIn({ properties, resource }: Item): string | undefined {
  if (!/^(AWS::EKS::|Custom::(AWSCDK-EKS-|Hawser))/.test(resource.type)) return undefined;
  return textOf(properties.ClusterName ?? field(properties.Config, "clusterName"));
}

export const CLUSTERS: readonly string[] = ["AWS::EKS::Cluster", LEGACY_CLUSTER];

export function declaredClusters(model: Model): Cluster[] {
  return model.ofType(...CLUSTERS).map((item) => clusterOf(model, item));
}

function clusterOf(model: Model, item: Item): Cluster {
  const isLegacy = item.resource.type === LEGACY_CLUSTER;
  const properties = isLegacy ? recordOf(capitalized(item.properties.Config)) : item.properties;
  const { ResourcesVpcConfig: vpc, AccessConfig: access, KubernetesNetworkConfig: network } = properties;
  const secretsKey = textOf(field(recordsOf(properties.EncryptionConfig)[0], "Provider", "KeyArn"));
  const publicCidrs = field(vpc, "PublicAccessCidrs") ?? ["0.0.0.0/0"];
  const autoMode = flag(field(properties.ComputeConfig, "Enabled"), false);
  const pools = field(properties.ComputeConfig, "NodePools");
  const { location } = item.resource;
  return {
    ...model.thing(item, item.attribute("Arn")),
    name: item.ref,
    version: sureText(properties.Version),
    role: text(properties.RoleArn),
    subnets: texts(field(vpc, "SubnetIds")),
    securityGroups: texts(field(vpc, "SecurityGroupIds")),
    clusterSecurityGroup: item.attribute("ClusterSecurityGroupId"),
    privateAccess: flag(field(vpc, "EndpointPrivateAccess"), false),
    publicAccess: flag(field(vpc, "EndpointPublicAccess"), true),
    publicAccessCidrs: isFromOutside(publicCidrs) ? FROM_OUTSIDE : texts(publicCidrs),
    endpoint: item.attribute("Endpoint"),
    certificateAuthority: item.attribute("CertificateAuthorityData"),
    issuer: item.attribute("OpenIdConnectIssuer"),
    ipFamily: oneOf(field(network, "IpFamily") ?? "ipv4", ["ipv4", "ipv6"]),
    serviceCidr: sureText(field(network, "ServiceIpv4Cidr")),
    authenticationMode: oneOf(field(access, "AuthenticationMode") ?? "CONFIG_MAP", [
      "CONFIG_MAP",
      "API_AND_CONFIG_MAP",
      "API",
    ]),
    creatorIsAdmin: flag(field(access, "BootstrapClusterCreatorAdminPermissions"), true),
    // Left out beside Auto Mode, as the CDK leaves it, it is off.
    defaultAddons: flag(properties.BootstrapSelfManagedAddons, autoMode !== true),
    autoMode,
    autoModeSettings: {
      blockStorage: flag(field(properties.StorageConfig, "BlockStorage", "Enabled"), false),
      loadBalancing: flag(field(network, "ElasticLoadBalancing", "Enabled"), false),
      pools: isFromOutside(pools) ? FROM_OUTSIDE : texts(pools),
      nodeRole: text(field(properties.ComputeConfig, "NodeRoleArn")) ?? null,
    },
    remoteNetworks: remoteNetworksOf(properties.RemoteNetworkConfig),
    secretsKey: secretsKey === undefined ? null : { key: secretsKey, location },
    logKey: logKeyOf(model, item.ref),
  };
}

function remoteNetworksOf(config: unknown): Cluster["remoteNetworks"] {
  if (!isRecord(config)) return config === undefined ? null : FROM_OUTSIDE;
  const rangesOf = (networks: unknown): string[] =>
    recordsOf(networks).flatMap(({ Cidrs }) => known(texts(Cidrs)) ?? pending("range"));
  return { nodes: rangesOf(config.RemoteNodeNetworks), pods: rangesOf(config.RemotePodNetworks) };
}

function oneOf<const T extends string>(value: unknown, choices: readonly T[]): T | undefined {
  return choices.find((choice) => choice === value);
}

function logKeyOf(model: Model, name: string): Cluster["logKey"] {
  const [group] = model.attached("AWS::Logs::LogGroup", "LogGroupName", `/aws/eks/${name}/cluster`).items;
  const key = textOf(group?.properties.KmsKeyId);
  return group && key !== undefined ? { key, location: group.resource.location } : null;
}

/** The CDK's older custom resources take the API's names, which differ from CloudFormation's by the first letter. */
export function capitalized(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(capitalized);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.charAt(0).toUpperCase() + key.slice(1), capitalized(item)]),
  );
}
