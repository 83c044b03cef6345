import type { Location } from "../values/finding.ts";
import type { Applier } from "./appliers.ts";
import type { Addon, Capability, Cluster, FargateProfile, NodeGroup } from "./compute.ts";
import type { Fact, Listing, Thing } from "./fact.ts";
import type { AccessEntry, AwsAuthSource, Key, OidcProvider, PodIdentityAssociation, Role } from "./identity.ts";
import type {
  Balancer,
  Claim,
  CniSettings,
  CsiDriver,
  DisruptionBudget,
  Ingress,
  IngressClass,
  Namespaced,
  Node,
  Pod,
  ProxyConfigMap,
  ServiceAccount,
  StorageClass,
  Volume,
  Webhook,
  Workload,
  WorkloadPatch,
} from "./kubernetes.ts";
import type { FileSystem, Leftover, NatGateway, RouteTable, SecurityGroup, Subnet, Vpc } from "./network.ts";
import type { InstanceProfile, NodeClaim, NodeClass, NodePool, Queue } from "./pools.ts";
import type { Reference } from "./reference.ts";
import type { Step } from "./steps.ts";

/**
 * What is known of one cluster and its surroundings, however partial or broken. An input with several clusters gives
 * one of these for each. Leave out whatever the input does not say: a listing that is left out is empty and incomplete.
 */
export interface Facts extends KubernetesFacts {
  readonly region?: Fact<string>;
  readonly account?: Fact<string>;
  readonly cluster?: Cluster;
  /** Set only where the facts are a running cluster as it is, whose health can be judged. */
  readonly readAt?: Date;

  /** Complete: the cluster has no other group. */
  readonly nodeGroups?: Listing<NodeGroup>;
  readonly fargateProfiles?: Listing<FargateProfile>;
  readonly capabilities?: Listing<Capability>;
  /** Complete: the cluster has no other EKS add-on. */
  readonly addons?: Listing<Addon>;
  /** The names of add-ons that are put off until the nodes or the pools run. */
  readonly addonsToCome?: readonly string[];

  /** Complete: there is no other, apart from those that EKS makes for groups and profiles that are not `live`. */
  readonly accessEntries?: Listing<AccessEntry>;
  readonly podIdentities?: Listing<PodIdentityAssociation>;
  /** Complete: if the cluster's issuer has a provider, it is here. */
  readonly oidcProviders?: Listing<OidcProvider>;
  /** Those that the cluster, its nodes and its workloads use, and any other that trusts its issuer. */
  readonly roles?: Listing<Role>;
  /** Those that node classes name. */
  readonly instanceProfiles?: Listing<InstanceProfile>;
  /** Whether the account has the service-linked role for spot instances. */
  readonly hasSpotRole?: Fact<boolean>;
  /** SQS queues, by name. Mark one that Karpenter is told of, and that does not exist, as `missing`. */
  readonly queues?: Listing<Queue>;
  readonly keys?: Listing<Key>;

  readonly vpcs?: Listing<Vpc>;
  /** Complete: every subnet of the cluster's VPC is here. */
  readonly subnets?: Listing<Subnet>;
  readonly routeTables?: Listing<RouteTable>;
  readonly natGateways?: Listing<NatGateway>;
  readonly securityGroups?: Listing<SecurityGroup>;
  /** Mark one that a StorageClass or a volume names, and that does not exist, as `missing`. */
  readonly fileSystems?: Listing<FileSystem>;
  readonly leftovers?: Listing<Leftover>;

  /** What the input destroys. Complete for a plan, even if it destroys nothing. */
  readonly removals?: Listing<Removal>;
  readonly kubernetesProviders?: Listing<KubernetesProvider>;
  readonly appliers?: Listing<Applier>;
  readonly steps?: Listing<Step>;
  /** The ARN of the principal that made the plan. */
  readonly applier?: string;
  /** Resources that take `cluster_id` for the cluster's name. It is empty, except on Outposts. */
  readonly namelessUsers?: Listing<Thing>;
  /** ARNs, AWS host names and image names in the input that no other fact holds. Their partition and region are checked. */
  readonly mentions?: Listing<Mention>;
  readonly references?: Listing<Reference>;
}

/** A listing here is complete if, once the input is applied, only EKS and its add-ons will have made any others. */
export interface KubernetesFacts {
  /** Complete and empty: the map does not exist, and nothing but EKS will write it. */
  readonly awsAuth?: Listing<AwsAuthSource>;
  /** ConfigMaps that are meant as aws-auth, and that nothing reads under their name or in their namespace. */
  readonly strayAwsAuth?: Listing<Namespaced>;
  readonly serviceAccounts?: Listing<ServiceAccount>;
  readonly workloads?: Listing<Workload>;
  readonly workloadPatches?: Listing<WorkloadPatch>;
  readonly proxyConfigMaps?: Listing<ProxyConfigMap>;
  readonly pods?: Listing<Pod>;
  readonly nodes?: Listing<Node>;
  readonly nodePools?: Listing<NodePool>;
  readonly nodeClasses?: Listing<NodeClass>;
  readonly nodeClaims?: Listing<NodeClaim>;
  readonly cniSettings?: Listing<CniSettings>;
  readonly balancers?: Listing<Balancer>;
  readonly ingresses?: Listing<Ingress>;
  readonly ingressClasses?: Listing<IngressClass>;
  readonly storageClasses?: Listing<StorageClass>;
  readonly claims?: Listing<Claim>;
  readonly volumes?: Listing<Volume>;
  readonly csiDrivers?: Listing<CsiDriver>;
  readonly disruptionBudgets?: Listing<DisruptionBudget>;
  readonly webhooks?: Listing<Webhook>;
}

export interface Removal {
  /** `node group` is a managed one, and `admin access` the policy that makes an entry an administrator. */
  readonly kind: "cluster" | "file system" | "key" | "aws-auth" | "node group" | "admin access";
  /** A node group's role, or whose access it is. */
  readonly principal?: string;
  readonly name: string;
  readonly action: "replace" | "delete";
  /** The attributes that force a replacement, or `tainted`. */
  readonly causes?: readonly string[];
  /** Of a cluster: its deletion protection is on. */
  readonly isProtected?: boolean;
  readonly location?: Location;
}

/** A configuration of Terraform's kubernetes, kubectl or helm provider. */
export interface KubernetesProvider {
  readonly name: string;
  /** It holds a token from `aws_eks_cluster_auth`, rather than running a command for one. */
  readonly staticToken: boolean;
  /** That token is asked for during the apply, once the cluster is ready, and not when the plan is made. */
  readonly lateToken?: boolean;
  /** Its host is not known until the apply. */
  readonly hostPending: boolean;
  /** It reaches the cluster through a proxy, or at a host other than the cluster's endpoint. */
  readonly hasOwnWay?: boolean;
  /** How many of its objects the state holds. */
  readonly objectsInState: number;
  readonly location?: Location;
}

export interface Mention {
  readonly text: string;
  readonly location?: Location;
}
