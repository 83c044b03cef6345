import type { Instance } from "@aws-sdk/client-ec2";
import type { Cluster } from "@aws-sdk/client-eks";
import { answered } from "../clients/aws/answers.ts";
import { unlessNotFound } from "../clients/aws/errors.ts";
import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import { accessModeOf } from "../eks/access.ts";
import { POOL_LABEL } from "../eks/labels.ts";
import { KARPENTER_QUEUE, OIDC_PROVIDER } from "../render/addresses.ts";
import type { Lock } from "../spec/lock.ts";
import { describeGroups, groupsInState } from "./live-groups.ts";

type Existing = NonNullable<Lock["existing"]>;
type Placement = Pick<Existing, "subnets" | "securityGroups">;

export async function oidcProviderArn(aws: Aws, cluster: Cluster): Promise<string> {
  const { partition, account } = await aws.caller();
  return `arn:${partition}:iam::${account}:oidc-provider/${cluster.identity?.oidc?.issuer?.replace("https://", "")}`;
}

export async function hasOthersProvider(aws: Aws, cluster: Cluster, state: State): Promise<boolean> {
  if (state.get(OIDC_PROVIDER)) return false;
  const OpenIDConnectProviderArn = await oidcProviderArn(aws, cluster);
  return (await unlessNotFound((await aws.iam()).getOpenIDConnectProvider({ OpenIDConnectProviderArn }))) !== undefined;
}

export async function listEntries(aws: Aws, cluster: Cluster): Promise<string[]> {
  if (accessModeOf(cluster.accessConfig?.authenticationMode) === "aws-auth") return [];
  const eks = await aws.eks();
  return allPages(
    (nextToken) => eks.listAccessEntries({ clusterName: cluster.name, nextToken }),
    (page) => page.accessEntries,
  );
}

/** What a cluster has without this spec. Where its nodes run is read once, since a change would move ours. */
export async function readExistingCluster(
  aws: Aws,
  cluster: Cluster,
  state: State,
  placed?: Placement,
): Promise<Existing> {
  const eks = await aws.eks();
  const [addons, entries, hasOidcProvider, { subnets, securityGroups }] = await Promise.all([
    allPages(
      (nextToken) => eks.listAddons({ clusterName: cluster.name, nextToken }),
      (page) => page.addons,
    ),
    listEntries(aws, cluster),
    hasOthersProvider(aws, cluster, state),
    placed ?? readPlacement(aws, cluster, state),
  ]);
  const ourAddons = state.texts("aws_eks_addon", "addon_name");
  const ourPrincipals = [
    ...state.texts("aws_eks_access_entry", "principal_arn"),
    ...state.texts("aws_iam_role", "arn"),
  ];
  return {
    accessMode: accessModeOf(cluster.accessConfig?.authenticationMode),
    ...(cluster.kubernetesNetworkConfig?.ipFamily === "ipv6" && { ipFamily: "ipv6" }),
    privateEndpoint: cluster.resourcesVpcConfig?.endpointPrivateAccess === true,
    subnets,
    securityGroups,
    hasOidcProvider,
    addons: addons.filter((name) => !ourAddons.includes(name)).sort(),
    entries: entries.filter((arn) => !ourPrincipals.includes(arn)).sort(),
  };
}

/** Where the cluster's nodes run or, if it has none, where its control plane does. */
async function readPlacement(aws: Aws, cluster: Cluster, state: State): Promise<Placement> {
  const config = cluster.resourcesVpcConfig;
  const ours = groupsInState(state).map(({ autoScalingName }) => autoScalingName);
  const groupOf = ({ Tags = [] }: Instance): string | undefined =>
    Tags.find(({ Key }) => Key === "aws:autoscaling:groupName")?.Value;
  const isFromOurPool = ({ Tags = [] }: Instance): boolean =>
    state.get(KARPENTER_QUEUE) !== undefined && Tags.some(({ Key }) => Key === POOL_LABEL);
  const nodes = (await nodeInstances(aws, cluster)).filter(
    (instance) => !ours.some((name) => name !== undefined && name === groupOf(instance)) && !isFromOurPool(instance),
  );
  if (nodes.length === 0) {
    return {
      subnets: (config?.subnetIds ?? []).toSorted(),
      securityGroups: [config?.clusterSecurityGroupId ?? []].flat(),
    };
  }
  const sets = nodes.map(({ SecurityGroups = [] }) =>
    SecurityGroups.flatMap(({ GroupId }) => GroupId ?? [])
      .sort()
      .join(),
  );
  const groupSubnets = await subnetsOfGroups(aws, [...new Set(nodes.flatMap((node) => groupOf(node) ?? []))]);
  const subnets = [...nodes.flatMap(({ SubnetId }) => SubnetId ?? []), ...groupSubnets];
  // One node's set, not the union: two of the groups may carry the cluster's tag, which breaks load balancers.
  return { subnets: [...new Set(subnets)].sort(), securityGroups: commonest(sets).split(",") };
}

/** EKS requires this tag of every node, whatever made it. */
async function nodeInstances(aws: Aws, cluster: Cluster): Promise<Instance[]> {
  const ec2 = await aws.ec2();
  const Filters = [
    { Name: "tag-key", Values: [`kubernetes.io/cluster/${cluster.name}`] },
    { Name: "vpc-id", Values: [answered(cluster.resourcesVpcConfig?.vpcId, "the cluster's VPC")] },
    { Name: "instance-state-name", Values: ["pending", "running"] },
  ];
  const reservations = await allPages(
    (NextToken) => ec2.describeInstances({ Filters, NextToken }),
    (page) => page.Reservations,
  );
  return reservations.flatMap(({ Instances = [] }) => Instances);
}

/** A group may launch its next node in a subnet where it has none today. */
async function subnetsOfGroups(aws: Aws, names: readonly string[]): Promise<string[]> {
  const groups = await describeGroups(aws, names);
  return groups.flatMap(({ VPCZoneIdentifier }) => (VPCZoneIdentifier ? VPCZoneIdentifier.split(",") : []));
}

function commonest(items: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const item of items.toSorted()) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}
