/** AWS's habits, as data. The tables of docs/habits.md are written from this file. None of it was measured by Hawser's makers. */

export interface Span {
  readonly what: string;
  /** The least and the most. */
  readonly seconds: readonly [number, number];
  readonly source: string;
  /** It races with the start of programs on this machine, which no scale shortens. */
  readonly isUnscaled?: true;
}

const LOGS = "Terraform logs on GitHub";
const SEVERAL = "“several seconds”";

export const SPANS = {
  createCluster: { what: "A cluster is made", seconds: [475, 571], source: `4 ${LOGS}` },
  upgradeCluster: { what: "A cluster is upgraded", seconds: [448, 692], source: "5 eksctl logs on GitHub" },
  updateCluster: {
    what: "A cluster's setting changes, and no other can meanwhile",
    seconds: [60, 180],
    source: "“within a few minutes”: EKS API Reference, UpdateClusterConfig",
  },
  deleteCluster: { what: "A cluster is deleted", seconds: [84, 596], source: `10 ${LOGS}` },
  clusterEndpoint: {
    what: "An ACTIVE cluster's endpoint starts to answer",
    seconds: [0, 30],
    source: "terraform-aws-eks waits 30 s, as `dataplane_wait_duration`",
  },
  boot: { what: "An instance boots and joins", seconds: [88, 149], source: `8 ${LOGS}, of new managed groups` },
  deleteGroup: { what: "A managed group is deleted", seconds: [252, 501], source: `6 ${LOGS}` },
  addon: { what: "An add-on is made or updated, at the least", seconds: [4, 62], source: `5 ${LOGS}` },
  fargateProfile: {
    what: "A Fargate profile is made or deleted",
    seconds: [17, 259],
    source: "5 eksctl logs on GitHub, and aws/containers-roadmap issue 2392",
  },
  fargatePod: { what: "A pod gets its node on Fargate", seconds: [63, 63], source: "3 eksctl logs on GitHub" },
  natGateway: { what: "A NAT gateway is available", seconds: [83, 154], source: `10 ${LOGS}` },
  vpcEndpoint: { what: "An interface endpoint is available", seconds: [113, 113], source: "1 Terraform log on GitHub" },
  mountTarget: {
    what: "A mount target's name resolves",
    seconds: [0, 90],
    source: "“wait 90 seconds”: EFS User Guide, Mounting with a DNS name",
  },
  shortage: {
    what: "A zone that lacks an instance type has it again",
    seconds: [60, 180],
    source: "Assumed. AWS publishes no figure",
  },
  iam: {
    what: "A new role, policy, instance profile or OIDC provider works",
    seconds: [2, 6],
    source: "About 4 s: ferkakta.dev/iam-eventual-consistency-is-four-seconds",
    isUnscaled: true,
  },
  accessEntry: {
    what: "A new access entry or access policy works",
    seconds: [2, 6],
    source: `${SEVERAL}: EKS User Guide, access entries`,
    isUnscaled: true,
  },
  podIdentity: {
    what: "New pods get a new Pod Identity association",
    seconds: [2, 6],
    source: `${SEVERAL}: EKS API Reference, CreatePodIdentityAssociation`,
    isUnscaled: true,
  },
} as const satisfies Record<string, Span>;

export type SpanName = keyof typeof SPANS;

/** The share of instance types that a zone lacks when it is first asked. It is far above AWS's, so that runs meet it. */
export const SHORTAGE_CHANCE = 0.2;

export interface Rate {
  readonly service: string;
  /** @default every action */
  readonly actions?: RegExp;
  /** Those actions, in words. */
  readonly what: string;
  readonly burst: number;
  readonly perSecond: number;
  /** Its actions take from one bucket. @default each has its own */
  readonly isShared?: true;
  readonly source: string;
}

const READS = /^(Describe|List|Search|Get)/;
const EC2 = "EC2 Developer Guide, Request throttling";
const ELB = "Elastic Load Balancing's guide, Request throttling";
const UNPUBLISHED = "Assumed: AWS publishes none, so these are Elastic Load Balancing's";

function ec2(names: string, burst: number, perSecond: number): Rate {
  const actions = new RegExp(`^(${names.replaceAll(", ", "|")})$`);
  return { service: "ec2", actions, what: names, burst, perSecond, source: EC2 };
}

/** Token buckets. A call takes from the first that fits it, and a service with none is not throttled. */
export const RATES: readonly Rate[] = [
  ec2("CreateVpcEndpoint, ModifyVpcEndpoint, DeleteVpcEndpoints", 4, 0.3),
  ec2("RunInstances, StartInstances", 5, 2),
  ec2("CreateNatGateway, DeleteNatGateway", 10, 1),
  ec2("CreateTags, DeleteTags", 100, 10),
  ec2("CreateLaunchTemplateVersion, ModifyLaunchTemplate, DeleteNetworkInterface, DeleteVolume", 100, 5),
  { service: "ec2", actions: READS, what: "Each read", burst: 100, perSecond: 20, source: EC2 },
  { service: "ec2", what: "Each other change", burst: 50, perSecond: 5, source: EC2 },
  { service: "elasticloadbalancing", what: "All together", burst: 40, perSecond: 10, isShared: true, source: ELB },
  {
    ...{ service: "route53", what: "All together", burst: 5, perSecond: 5, isShared: true },
    source: "Route 53 Developer Guide, Quotas",
  },
  ...["eks", "iam", "autoscaling", "elasticfilesystem"].flatMap((service) => [
    { service, actions: READS, what: "Each read", burst: 40, perSecond: 10, source: UNPUBLISHED },
    { service, what: "Each change", burst: 20, perSecond: 3, source: UNPUBLISHED },
  ]),
];

/** Their buckets are the account's, where the others' are a region's. */
export const GLOBAL_SERVICES = ["iam", "route53"];

/** How a service tells of a next page. */
export interface Paging {
  /** The request's field for the token. */
  readonly asks: string;
  /** The answer's. */
  readonly tells: string;
  /** The answer also has `IsTruncated`. */
  readonly isFlagged?: true;
  /** The field of each action's list. */
  readonly lists: Readonly<Record<string, string>>;
}

/** AWS may end a page early: “IAM might return fewer results, even when there are more results available.” */
export const PAGINGS: Readonly<Record<string, readonly Paging[]>> = {
  eks: [
    {
      ...{ asks: "nextToken", tells: "nextToken" },
      lists: {
        ...{ ListClusters: "clusters", ListNodegroups: "nodegroups", ListAddons: "addons", ListUpdates: "updateIds" },
        ...{ ListAccessEntries: "accessEntries", ListAssociatedAccessPolicies: "associatedAccessPolicies" },
        ...{ ListPodIdentityAssociations: "associations", ListFargateProfiles: "fargateProfileNames" },
        ...{ ListCapabilities: "capabilities", ListInsights: "insights", ListAccessPolicies: "accessPolicies" },
        ...{ DescribeClusterVersions: "clusterVersions", DescribeAddonVersions: "addons" },
      },
    },
  ],
  ec2: [
    {
      ...{ asks: "NextToken", tells: "nextToken" },
      lists: {
        ...{ DescribeVpcs: "vpcSet", DescribeSubnets: "subnetSet", DescribeRouteTables: "routeTableSet" },
        ...{ DescribeSecurityGroups: "securityGroupInfo", DescribeSecurityGroupRules: "securityGroupRuleSet" },
        ...{ DescribeNatGateways: "natGatewaySet", DescribeVpcEndpoints: "vpcEndpointSet" },
        ...{ DescribeInstances: "reservationSet", DescribeNetworkInterfaces: "networkInterfaceSet" },
        ...{ DescribeVolumes: "volumeSet", DescribeLaunchTemplates: "launchTemplates" },
        DescribeInstanceTypeOfferings: "instanceTypeOfferingSet",
      },
    },
  ],
  iam: [
    {
      ...{ asks: "Marker", tells: "Marker", isFlagged: true },
      lists: {
        ...{ ListRoles: "Roles", ListRolePolicies: "PolicyNames", ListAttachedRolePolicies: "AttachedPolicies" },
        ...{ ListInstanceProfiles: "InstanceProfiles", ListInstanceProfilesForRole: "InstanceProfiles" },
        ListPolicies: "Policies",
      },
    },
  ],
  autoscaling: [
    {
      ...{ asks: "NextToken", tells: "NextToken" },
      lists: { DescribeAutoScalingGroups: "AutoScalingGroups", DescribeAutoScalingInstances: "AutoScalingInstances" },
    },
  ],
  elasticfilesystem: [
    {
      ...{ asks: "Marker", tells: "NextMarker" },
      lists: { DescribeFileSystems: "FileSystems", DescribeMountTargets: "MountTargets" },
    },
    { asks: "NextToken", tells: "NextToken", lists: { DescribeAccessPoints: "AccessPoints" } },
  ],
  elasticloadbalancing: [
    {
      ...{ asks: "Marker", tells: "NextMarker" },
      lists: { DescribeLoadBalancers: "LoadBalancers", DescribeTargetGroups: "TargetGroups" },
    },
  ],
};
