import type { Fact, Id, Ordered, Tags, Thing } from "./fact.ts";

/** What EKS itself says of a thing that runs. */
export interface Health {
  /** Such as `ACTIVE` or `DEGRADED`. */
  readonly status: string;
  readonly issues: ReadonlyArray<{ readonly code: string; readonly message: string }>;
}

export interface Cluster extends Thing {
  readonly health?: Health;
  readonly name: string;
  /** A minor, such as `1.34`. */
  readonly version?: Fact<string>;
  /** The version that it runs now, if the input changes it. */
  readonly previousVersion?: string;
  /** As they are now, if the input updates it. */
  readonly previous?: Pick<Cluster, "authenticationMode" | "publicAccess">;
  readonly role?: Fact<Id>;
  /** Taken from the subnets if left out. */
  readonly vpc?: Fact<Id>;
  readonly subnets?: Fact<readonly Id[]>;
  /** The additional groups, which only the control plane's interfaces get. */
  readonly securityGroups?: Fact<readonly Id[]>;
  /** The group that EKS makes. List it in `Facts.securityGroups` too: `eksSecurityGroup` gives its rules. */
  readonly clusterSecurityGroup?: Fact<Id>;
  readonly privateAccess?: Fact<boolean>;
  readonly publicAccess?: Fact<boolean>;
  readonly publicAccessCidrs?: Fact<readonly string[]>;
  /** With `https://`, or a bare `pending()` mark. */
  readonly endpoint?: Fact<string>;
  /** In base64, as DescribeCluster gives it. */
  readonly certificateAuthority?: Fact<string>;
  /** Without `https://`. For a new cluster, the `pending()` mark that its roles' trust policies use too. */
  readonly issuer?: Fact<string>;
  readonly ipFamily?: Fact<"ipv4" | "ipv6">;
  /** Leave it out where EKS has yet to choose it. */
  readonly serviceCidr?: Fact<string>;
  readonly authenticationMode?: Fact<"CONFIG_MAP" | "API_AND_CONFIG_MAP" | "API">;
  /**
   * Whether its creator is an administrator who is not among the `accessEntries`. For a live cluster that is true in
   * CONFIG_MAP mode, and false in the others, where the creator's entry is listed.
   */
  readonly creatorIsAdmin?: Fact<boolean>;
  /** The input makes its creator an administrator on purpose, and not by a default that is easily missed. */
  readonly creatorIsMeant?: boolean;
  /** The ARN of the principal that creates it. */
  readonly creator?: Fact<string>;
  /** bootstrapSelfManagedAddons: whether EKS installs the CNI, kube-proxy and CoreDNS by itself. */
  readonly defaultAddons?: Fact<boolean>;
  /** `hawser pause` has taken its nodes away. */
  readonly isPaused?: boolean;
  /** Whether Auto Mode's compute is on. */
  readonly autoMode?: Fact<boolean>;
  readonly autoModeSettings?: AutoModeSettings;
  /** Where hybrid nodes and their pods are. `null`, or left out, if it takes none. */
  readonly remoteNetworks?: Fact<RemoteNetworks | null>;
  readonly secretsKey?: Fact<KeyUse | null>;
  /** The key of the log group `/aws/eks/<name>/cluster`. */
  readonly logKey?: Fact<KeyUse | null>;
}

export interface AutoModeSettings extends Pick<Thing, "location" | "stage"> {
  readonly blockStorage: Fact<boolean>;
  readonly loadBalancing: Fact<boolean>;
  /** The built-in ones, such as `general-purpose`. */
  readonly pools: Fact<readonly string[]>;
  readonly nodeRole: Fact<Id | null>;
}

export interface RemoteNetworks extends Pick<Thing, "location"> {
  readonly nodes: readonly string[];
  readonly pods: readonly string[];
}

/** A place that names a KMS key. */
export interface KeyUse extends Pick<Thing, "location"> {
  /** As written: an ARN, an id or an alias. */
  readonly key: Id;
}

export interface Taint {
  readonly key: string;
  readonly value?: string;
  /** As Kubernetes spells it: `NoSchedule`, not `NO_SCHEDULE`. */
  readonly effect: string;
}

export type ImageFamily = "al2023" | "al2" | "bottlerocket" | "windows";

/** `readImage` in the readers makes this from an AMI type, an AMI's name or an SSM parameter's name. */
export interface Image {
  readonly family?: Fact<ImageFamily>;
  readonly architecture?: Fact<"x86_64" | "arm64">;
  /** The kubelet's minor version. */
  readonly version?: Fact<string>;
}

/** What one means of joining a cluster is told. A field that is left out is not set. */
export interface Bootstrap {
  readonly method: "nodeadm" | "bootstrap.sh" | "bottlerocket" | "windows";
  readonly clusterName?: string;
  readonly endpoint?: string;
  readonly certificateAuthority?: string;
  readonly serviceCidr?: string;
  readonly dnsAddress?: string;
}

export type NodeService = "nodeadm" | "containerd" | "kubelet";

export interface NodeProxy {
  /** The services that get the proxy. Unknown if a script sets it in a way that cannot be followed. */
  readonly services: Fact<readonly NodeService[]>;
  readonly noProxy: Fact<readonly string[]>;
  /** A script sets it, rather than NodeConfig or Bottlerocket's settings. */
  readonly byScript: boolean;
}

/** `readUserData` in the readers makes this. It keeps no script text, which may hold secrets. */
export interface UserData {
  readonly format: "mime" | "node-config" | "toml" | "script" | "cloud-config" | "powershell" | "other";
  /** Why a part that should be YAML, TOML or MIME is not. */
  readonly syntaxError?: string;
  /** A part is not known yet, so it may hold anything. */
  readonly partial: boolean;
  /** A script fetches or runs something that may join the node in a way of its own. */
  readonly opaque: boolean;
  readonly bootstraps: readonly Bootstrap[];
  readonly kubeletFlags: readonly string[];
  readonly labels: Tags;
  readonly taints: readonly Taint[];
  readonly maxPods?: number;
  readonly proxy?: NodeProxy;
}

export interface GroupSize {
  readonly min: number;
  readonly max: number;
  readonly desired?: number;
  /** The input leaves the desired size to the deployment. Otherwise a group with none starts at its minimum. */
  readonly startIsUnknown?: true;
}

/** What a later deployment of a template does to a group. */
export interface GroupUpdate {
  /** The template states a desired size. */
  readonly setsSize: boolean;
  /** `null` unless CloudFormation itself replaces the nodes. */
  readonly roll: Fact<{ readonly waitsForSignal: Fact<boolean>; readonly holdsOldNodes: Fact<boolean> } | null>;
}

/** What every kind of compute may say of its nodes. */
export interface NodeSet extends Ordered {
  readonly name: string;
  /** The role's ARN, not the instance profile's. `null` if the instances get none. */
  readonly role?: Fact<Id | null>;
  readonly subnets?: Fact<readonly Id[]>;
  /** Where `subnets` is not known, those among which they are. */
  readonly possibleSubnets?: readonly Id[];
  /**
   * Those in effect. A managed group whose template names none has the cluster security group. A `pending()` mark
   * that is no listed group's id stands for any others that there may be.
   */
  readonly securityGroups?: Fact<readonly Id[]>;
  /** The template's AssociatePublicIpAddress. Leave it out if the subnet decides. */
  readonly publicIps?: Fact<boolean>;
  readonly size?: Fact<GroupSize>;
  readonly instanceTypes?: Fact<ReadonlyArray<{ readonly type: string; readonly weight?: number }>>;
  /** The most pods that one of its nodes holds without prefix delegation. Leave it out unless EC2 was asked. */
  readonly podLimit?: Fact<number>;
  /** Whether the template names an AMI, so that EKS adds no bootstrap. Always true if self-managed. */
  readonly namesImage?: Fact<boolean>;
  readonly image?: Image;
  /** The user's own: for a managed group, without what EKS merges in. */
  readonly userData?: Fact<UserData | null>;
  /** Set through the EKS API, as are `taints`. Those in kubelet flags are in `userData`. */
  readonly labels?: Fact<Tags>;
  readonly taints?: Fact<readonly Taint[]>;
  /** HttpPutResponseHopLimit, or 0 if instance metadata is off. Leave it out if nothing sets it. */
  readonly hopLimit?: Fact<number>;
  readonly volumeKeys?: Fact<readonly KeyUse[]>;
}

/** A managed node group, or an Auto Scaling group whose instances join the cluster, with its launch template. */
export interface NodeGroup extends NodeSet {
  readonly type: "managed" | "self-managed";
  /** The Auto Scaling group's name and tags. Leave them out for a managed group whose own you have not read. */
  readonly scalingGroupName?: Fact<string>;
  readonly scalingGroupTags?: Fact<Tags>;
  /** Of a managed group: its own tags, which EKS does not hand on, and those that the input puts on its Auto Scaling group. */
  readonly ownTags?: Tags;
  readonly addedTags?: Tags;
  /** Of a managed group in a plan or a template: what is certain to be set in the request, and in its launch template. */
  readonly request?: { readonly own: readonly GroupSetting[]; readonly template: readonly TemplateSetting[] | null };
  readonly update?: GroupUpdate;
  /** Its nodes are about to be drained and replaced. */
  readonly rolling?: boolean;
  /** Why its last launch failed, if it is short of instances. Leave it out of a group that was not read live. */
  readonly launchFailure?: Fact<string | null>;
  /** Those running now. */
  readonly instanceIds?: readonly string[];
  /** Those that Auto Scaling counts as in service, and which so should be nodes. */
  readonly serving?: Fact<ReadonlyArray<{ readonly id: string; readonly launchedAt?: Date }>>;
  readonly health?: Health;
  /** The ARN of the role that launches its instances, if that is not Auto Scaling's usual one. */
  readonly scalingRole?: Fact<Id>;
}

export type GroupSetting =
  "disk size" | "remote access" | "instance types" | "AMI type" | "version" | "release version";
export type TemplateSetting = "instance type" | "image" | "instance profile" | "subnet";

export interface FargateProfile extends Ordered {
  readonly health?: Health;
  readonly name: string;
  readonly role?: Fact<Id>;
  readonly subnets?: Fact<readonly Id[]>;
  readonly selectors?: Fact<readonly FargateSelector[]>;
}

/** Any of its texts may hold `*` and `?`. */
export interface FargateSelector {
  readonly namespace: string;
  readonly labels: Tags;
}

/** An EKS capability, such as Argo CD. */
export interface Capability extends Ordered {
  readonly health?: Health;
  readonly name: string;
  readonly role?: Fact<Id>;
}

/** An EKS add-on. Its Pod Identity associations go in `Facts.podIdentities`. */
export interface Addon extends Ordered {
  readonly health?: Health;
  /** Such as `vpc-cni`. */
  readonly name: string;
  /** Such as `v1.19.2-eksbuild.1`. */
  readonly version?: Fact<string>;
  /** What DescribeAddonVersions offers for the cluster's version. */
  readonly compatibleVersions?: Fact<readonly string[]>;
  /** Whether its creation may overwrite what is in the cluster. */
  readonly overwrites?: Fact<boolean>;
  /** serviceAccountRoleArn. */
  readonly role?: Fact<Id | null>;
  /** configurationValues, parsed. `{}` if there are none. */
  readonly configuration?: Fact<Readonly<Record<string, unknown>>>;
}
