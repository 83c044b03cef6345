import type { RemovalPolicy } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as eks from "aws-cdk-lib/aws-eks-v2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type * as kms from "aws-cdk-lib/aws-kms";
import type * as logs from "aws-cdk-lib/aws-logs";
import type { AutoModeOptions } from "./pool-props.ts";

export interface ClusterProps {
  /**
   * CloudFormation refuses to replace a cluster under the same name, so only a new name can replace it.
   * @default - made from the stack's name and the construct's path
   */
  readonly clusterName?: string;
  /**
   * The Kubernetes minor version. Raise it one minor at a time.
   * @default "1.36", in every release of Hawser, so that none upgrades your cluster. Leaving it out draws a warning
   */
  readonly version?: string | eks.KubernetesVersion;
  /** @default - a new VPC in up to three zones, with one NAT gateway */
  readonly vpc?: ec2.IVpc;
  /**
   * The zones of the new VPC, by name. They cannot change later.
   * @default - the first three, or two in a stack that names no account and region
   */
  readonly zones?: readonly string[];
  /**
   * The family of pods' and Services' addresses. It cannot change later. For IPv6, a VPC of yours must be dual-stack.
   * @default "ipv4"
   */
  readonly ipFamily?: "ipv4" | "ipv6";
  /**
   * For the control plane and, unless they say otherwise, the nodes. They must span two zones.
   * @default - the VPC's private subnets
   */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The range of Service addresses. It cannot change later.
   * @default - 172.20.0.0/16, or 10.100.0.0/16 if the VPC is known to lie outside 10.0.0.0/8
   */
  readonly serviceCidr?: string;
  /**
   * The control plane's role.
   * @default - a new role
   */
  readonly role?: iam.IRole;
  /**
   * The control plane's groups, which `connections` edits. The group that EKS makes comes on top.
   * @default - a new group
   */
  readonly securityGroups?: readonly ec2.ISecurityGroup[];
  /** @default - only the role that CloudFormation deploys with, which draws a warning */
  readonly admins?: ReadonlyArray<iam.IRole | iam.IUser>;
  /**
   * How administrators and nodes get in. Access entries stay switched on under `aws-auth`, since the function that
   * writes the map needs one itself.
   * @default "entries"
   */
  readonly accessMode?: "entries" | "aws-auth" | "both";
  /**
   * Where the API server can be reached from.
   * @default "both"
   */
  readonly endpoint?: "both" | "private" | "public";
  /**
   * The ranges that may reach the public endpoint.
   * @default - anywhere
   */
  readonly publicCidrs?: readonly string[];
  /**
   * EKS add-ons by name. One that needs a node is created after the first `Nodes` that can run it, in that stack.
   * With `coredns: false` the cluster keeps the copy that EKS installed, which no new version moves.
   * @default - vpc-cni, kube-proxy and coredns
   */
  readonly addons?: Readonly<Record<string, AddonOptions | false>>;
  /**
   * Lets EKS run nodes, volumes and balancers. To switch it off again, write `false`.
   * @default - off
   */
  readonly autoMode?: boolean | AutoModeOptions;
  /**
   * Whether EKS installed its own CNI, kube-proxy and CoreDNS. It cannot change later, so state it when you switch Auto
   * Mode on or off in a cluster that runs.
   * @default - true, or false with `autoMode`
   */
  readonly bootstrapAddons?: boolean;
  /**
   * EKS refuses to delete the cluster. To allow it again, write `false`.
   * @default - off
   */
  readonly deletionProtection?: boolean;
  /**
   * At the end of a version's standard support, EKS either upgrades the cluster or bills more.
   * @default "extended"
   */
  readonly support?: "standard" | "extended";
  /**
   * Lets Application Recovery Controller move traffic out of a zone.
   * @default - off
   */
  readonly zonalShift?: boolean;
  /**
   * Provisioned capacity for the control plane, which is billed.
   * @default "standard"
   */
  readonly tier?: "standard" | "tier-xl" | "tier-2xl" | "tier-4xl" | "tier-8xl";
  /** @default - no proxy */
  readonly proxy?: ProxyOptions;
  /** @default - the control plane keeps no logs */
  readonly logs?: LogOptions;
  /**
   * Encrypts Secrets. It cannot change later.
   * @default - a key that AWS owns
   */
  readonly secretsKey?: kms.IKey;
}

export interface AddonOptions {
  /**
   * Such as `v1.19.2-eksbuild.1`.
   * @default - EKS's default for the cluster's version, asked anew when that is raised
   */
  readonly version?: string;
  /** @default - the add-on's own settings */
  readonly config?: Readonly<Record<string, unknown>>;
  /**
   * Whether nodes wait for it, rather than it for them.
   * @default - true for vpc-cni, kube-proxy and the Pod Identity agent
   */
  readonly beforeNodes?: boolean;
  /**
   * Policies for a new role that the add-on's ServiceAccount gets.
   * @default - the CNI, the EBS and EFS drivers and CloudWatch get what they need, and other add-ons no role
   */
  readonly policies?: readonly iam.IManagedPolicy[];
  /**
   * Gives external-dns or cert-manager a role that may change these: domains, hosted zones or their ids, or `"*"`.
   * @default - see `policies`
   */
  readonly zones?: ReadonlyArray<string | { readonly hostedZoneId: string }>;
  /**
   * A role that already trusts the add-on's ServiceAccount.
   * @default - see `policies`
   */
  readonly role?: iam.IRole;
}

export interface ProxyOptions {
  /** Such as `http://proxy.corp.example:8080`. It is written into the template, so it may hold no password. */
  readonly url: string;
  /**
   * Hosts and ranges to reach directly.
   * @default - only those that EKS itself needs, which are always added
   */
  readonly noProxy?: readonly string[];
  /**
   * The AWS services that have an endpoint in the VPC, such as `ecr.api`. They are reached directly.
   * @default - none
   */
  readonly vpcEndpoints?: readonly string[];
  /**
   * PEM certificates to trust, for a proxy that opens TLS.
   * @default - none
   */
  readonly caBundle?: string;
}

export interface LogOptions {
  /** @default ["api", "audit", "authenticator"] */
  readonly types?: ReadonlyArray<"api" | "audit" | "authenticator" | "controllerManager" | "scheduler">;
  /** @default RetentionDays.THREE_MONTHS */
  readonly retention?: logs.RetentionDays;
  /** @default RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE: the audit log outlasts the cluster */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * With `existing` the log group is left to you, such as one that an earlier cluster of this name left.
   * @default "create"
   */
  readonly group?: "create" | "existing";
}

/** Only the name is always needed. A construct that needs another attribute says so. */
export interface ClusterAttributes {
  readonly clusterName: string;
  /** @default - `Nodes` and `Autoscaler` need a `version` of their own */
  readonly version?: string | eks.KubernetesVersion;
  /** @default - no `Nodes` or `EfsStorage` */
  readonly vpc?: ec2.IVpc;
  /** @default - the VPC's private subnets */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The group that EKS made.
   * @default - no `Nodes` or `EfsStorage`
   */
  readonly clusterSecurityGroupId?: string;
  /**
   * The API server's URL.
   * @default - only managed nodes on a stock image
   */
  readonly clusterEndpoint?: string;
  /**
   * In base64, as EKS returns it.
   * @default - only managed nodes on a stock image
   */
  readonly clusterCertificateAuthorityData?: string;
  /** @default - the range that EKS picks for such a VPC, with a warning */
  readonly serviceCidr?: string;
  /** @default "ipv4" */
  readonly ipFamily?: "ipv4" | "ipv6";
  /** @default false */
  readonly hasAutoMode?: boolean;
  /** @default - service accounts can use only Pod Identity */
  readonly oidcProviderArn?: string;
  /**
   * `aws-auth` means that the cluster takes no access entries, so `handlerRole` is needed too.
   * @default "entries"
   */
  readonly accessMode?: "entries" | "aws-auth" | "both";
  /**
   * With `private`, or with `publicCidrs`, the function that applies Kubernetes objects runs in the VPC.
   * @default - "private" if `vpc` and `clusterSecurityGroupId` are given, and else "public"
   */
  readonly endpoint?: "both" | "private" | "public";
  /** @default - the public endpoint is open to all */
  readonly publicCidrs?: readonly string[];
  /**
   * A role for that function, which Lambda may assume and which already is an administrator of the cluster.
   * @default - a new role with an access entry
   */
  readonly handlerRole?: iam.IRole;
  /**
   * The add-ons that the cluster has, which Hawser then leaves alone.
   * @default - none of those that a construct needs
   */
  readonly installedAddons?: readonly string[];
  /** @default - no proxy */
  readonly proxy?: ProxyOptions;
}
