import type { Duration } from "aws-cdk-lib";
import type * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type * as kms from "aws-cdk-lib/aws-kms";
import type { AnyCluster } from "./any-cluster.ts";

/** A Windows image is Server Core, unless its name says otherwise. */
export type ImageFamily = "al2023" | "bottlerocket" | `windows-${2019 | 2022 | 2025}${"" | "-full"}`;

export interface NodesProps {
  readonly cluster: AnyCluster;
  /**
   * An Auto Scaling group of your own, or an EKS managed node group.
   * @default "self-managed"
   */
  readonly type?: "self-managed" | "managed";
  /**
   * Their names decide the image: Arm, NVIDIA and Neuron are recognized, in types that are newer than Hawser too.
   * @default - m6i.large
   */
  readonly instanceTypes?: readonly ec2.InstanceType[];
  /** @default - `desiredNodes`, or 2, or `maxNodes` if that is less */
  readonly minNodes?: number;
  /** @default - 4 if no size is given, and else the larger of `minNodes` and `desiredNodes` */
  readonly maxNodes?: number;
  /**
   * Leave it out under an autoscaler, since a deployment can set the group back to it.
   * @default - the group starts at `minNodes`, and keeps the size that it has come to
   */
  readonly desiredNodes?: number;
  /**
   * Managed groups take only `true`.
   * @default false
   */
  readonly spot?: boolean | SpotOptions;
  /** @default - the cluster's subnets */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The groups that `connections` edits. The nodes also get the group that EKS makes.
   * @default - a new group
   */
  readonly securityGroups?: readonly ec2.ISecurityGroup[];
  /**
   * It gets the policies that nodes need, unless it is imported.
   * @default - a new role
   */
  readonly role?: iam.IRole;
  /**
   * A group in this stack to join to the cluster. It keeps its image, which must be one for EKS. Its user data runs
   * before the node joins.
   * @default - a new group
   */
  readonly autoScalingGroup?: autoscaling.AutoScalingGroup;
  /**
   * The system of the stock image, or of your own.
   * @default "al2023"
   */
  readonly imageFamily?: ImageFamily;
  /**
   * An AMI's id, ids by region, or any machine image.
   * @default - the newest EKS-optimized image for `version` when a node starts
   */
  readonly ami?: string | Readonly<Record<string, string>> | ec2.IMachineImage;
  /**
   * The Kubernetes minor version of the stock image.
   * @default - the cluster's
   */
  readonly version?: string;
  /**
   * The cluster's range of Service addresses, for a cluster that does not state it.
   * @default - the cluster's
   */
  readonly serviceCidr?: string;
  /**
   * It opens no port: use `connections` for that.
   * @default - no SSH key
   */
  readonly keyPair?: ec2.IKeyPair;
  /** @default - 50 GiB of encrypted gp3 */
  readonly disk?: DiskOptions;
  /**
   * How nodes are replaced when their launch template changes. With `false`, self-managed nodes keep running, and no
   * function awaits or drains them.
   * @default - one at a time
   */
  readonly rollingUpdate?: RollingUpdateOptions | false;
  /** @default - only `hawser/node-group`, which holds the construct's id */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * As kubectl writes them: `key=value:NoSchedule`.
   * @default - none, or `os=windows:NoSchedule` on Windows
   */
  readonly taints?: readonly string[];
  /** @default - what the instance type's network interfaces allow */
  readonly maxPods?: number;
  /**
   * Flags and KubeletConfiguration, on Amazon Linux.
   * @default - the image's
   */
  readonly kubelet?: { readonly flags?: readonly string[]; readonly config?: Readonly<Record<string, unknown>> };
  /**
   * A script that runs before the kubelet starts. On Windows it is PowerShell; Bottlerocket has none.
   * @default - none
   */
  readonly preBootstrap?: string;
  /**
   * A script that runs after it.
   * @default - none
   */
  readonly postBootstrap?: string;
  /**
   * Laid over what Hawser writes under Bottlerocket's `settings`.
   * @default - none
   */
  readonly bottlerocket?: Readonly<Record<string, unknown>>;
  /**
   * With 2, every pod can take the node's role.
   * @default 1
   */
  readonly metadataHopLimit?: number;
  /** @default false */
  readonly detailedMonitoring?: boolean;
  /**
   * Tags for the instances and their volumes. A change of these rolls the nodes.
   * @default - the app's tags, which on self-managed nodes reach each new instance and no volume
   */
  readonly instanceTags?: Readonly<Record<string, string>>;
  /**
   * Lets EKS replace the unhealthy nodes of a managed group.
   * @default - as it is, which at first is off
   */
  readonly repair?: boolean | RepairOptions;
  /**
   * An `aws-eks-v2` cluster in Auto Mode lacks the CNI, kube-proxy and CoreDNS. With `existing` they are left to you.
   * @default "install"
   */
  readonly coreAddons?: "install" | "existing";
}

export interface RepairOptions {
  /**
   * With more unhealthy nodes than this count or share, repairs stop.
   * @default "20%"
   */
  readonly maxUnhealthy?: number | `${number}%`;
  /**
   * How many nodes are repaired at once.
   * @default - EKS's choice
   */
  readonly maxParallel?: number | `${number}%`;
  /**
   * Other repairs for particular conditions of the node monitoring agent.
   * @default - none
   */
  readonly overrides?: ReadonlyArray<{
    readonly condition: string;
    readonly reason: string;
    readonly afterMinutes: number;
    readonly action: "Replace" | "Reboot" | "NoAction";
  }>;
}

export interface SpotOptions {
  /**
   * How many nodes are always on demand.
   * @default 0
   */
  readonly onDemandBase?: number;
  /**
   * The share of the others that is on demand.
   * @default 0
   */
  readonly onDemandPercent?: number;
  /** @default SpotAllocationStrategy.PRICE_CAPACITY_OPTIMIZED */
  readonly strategy?: autoscaling.SpotAllocationStrategy;
}

/** The disk that holds images and pods' files. */
export interface DiskOptions {
  /**
   * In GiB.
   * @default 50
   */
  readonly size?: number;
  /** @default EbsDeviceVolumeType.GP3 */
  readonly type?: ec2.EbsDeviceVolumeType;
  /** @default - the type's baseline */
  readonly iops?: number;
  /**
   * In MiB a second.
   * @default - the type's baseline
   */
  readonly throughput?: number;
  /**
   * For `Nodes`, Auto Scaling is added to its policy. For an imported key, do that yourself.
   * @default - the account's default key for EBS
   */
  readonly key?: kms.IKey;
}

export interface RollingUpdateOptions {
  /**
   * How many nodes are replaced at once.
   * @default 1
   */
  readonly maxBatchSize?: number;
  /**
   * How many self-managed nodes stay in service. It must be less than `maxNodes`.
   * @default - `minNodes`, or one less than `maxNodes`
   */
  readonly minInService?: number;
  /**
   * The time that a new self-managed node gets to be Ready. After it the deployment fails, and is rolled back.
   * @default - 10 minutes, or 20 on Windows
   */
  readonly pause?: Duration;
}
