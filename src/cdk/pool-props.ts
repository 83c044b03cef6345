import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { DiskOptions, NodesProps } from "./nodes-props.ts";

/** A NodePool, with a class of its own. */
export interface PoolOptions {
  /** @default - all x86 types of the c, m and r series from the fifth generation on */
  readonly instanceTypes?: readonly ec2.InstanceType[];
  /**
   * Takes spot instances, and on-demand ones where there are none.
   * @default false
   */
  readonly spot?: boolean;
  /** @default - the cluster's subnets */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The nodes also get the group that EKS makes.
   * @default - only that one
   */
  readonly securityGroups?: readonly ec2.ISecurityGroup[];
  /** @default - none */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * As kubectl writes them: `key=value:NoSchedule`.
   * @default - none, or `os=windows:NoSchedule` on Windows
   */
  readonly taints?: readonly string[];
  /**
   * For the instances and their volumes. The app's tags do not reach them.
   * @default - none
   */
  readonly tags?: Readonly<Record<string, string>>;
  /**
   * The most that its nodes may have together, by resource.
   * @default { cpu: 1000 }
   */
  readonly limits?: Readonly<Record<string, number | string>>;
  /**
   * Of the pools that fit a pod, the heaviest is tried first.
   * @default - none
   */
  readonly weight?: number;
  /** @default - nodes that are empty or little used go after a minute, a tenth at a time */
  readonly disruption?: DisruptionOptions;
  /**
   * A NodePool's own. Each replaces Hawser's for the same key.
   * @default - those that follow from `instanceTypes` and `spot`
   */
  readonly requirements?: readonly RequirementOptions[];
}

export interface RequirementOptions {
  readonly key: string;
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt" | "Gte" | "Lte";
  /** @default - none, as for `Exists` */
  readonly values?: readonly string[];
  /** @default - any number of them may be on offer */
  readonly minValues?: number;
}

/** As in a NodePool. Durations are written like `90s` or `1h30m`. */
export interface DisruptionOptions {
  /** @default "WhenEmptyOrUnderutilized" */
  readonly consolidationPolicy?: "WhenEmptyOrUnderutilized" | "WhenEmpty";
  /** @default "1m" */
  readonly consolidateAfter?: string;
  /** @default - a tenth of the nodes may go at once */
  readonly budgets?: readonly BudgetOptions[];
  /** @default - 720h, or 336h in Auto Mode */
  readonly expireAfter?: string;
  /**
   * How long pods may hold up a drain.
   * @default - for ever, or 24h in Auto Mode
   */
  readonly terminationGracePeriod?: string;
}

export interface BudgetOptions {
  /** How many may go at once, such as `"2"` or `"10%"`. */
  readonly nodes: string;
  /** @default - it holds for all */
  readonly reasons?: ReadonlyArray<"Underutilized" | "Empty" | "Drifted">;
  /**
   * When it starts to hold, as in cron and in UTC.
   * @default - always
   */
  readonly schedule?: string;
  /** @default - none: it goes with `schedule` */
  readonly duration?: string;
}

type AsForNodes = Pick<
  NodesProps,
  | "imageFamily"
  | "detailedMonitoring"
  | "metadataHopLimit"
  | "maxPods"
  | "preBootstrap"
  | "postBootstrap"
  | "kubelet"
  | "bottlerocket"
>;

export interface KarpenterPoolOptions extends PoolOptions, AsForNodes {
  /**
   * The id of your own AMI of that family.
   * @default - the stock image
   */
  readonly ami?: string;
  /**
   * The release of the stock Linux image, such as `1.36.1-20261210`. Another one replaces the nodes.
   * @default - the newest when the pool is made, and again when the cluster's version is raised
   */
  readonly release?: string;
  /** @default - 50 GiB of encrypted gp3 */
  readonly disk?: DiskOptions;
}

export interface AutoPoolOptions extends PoolOptions {
  /** @default - 80 GiB, with 3000 IOPS and 125 MiB a second */
  readonly disk?: Omit<DiskOptions, "type">;
}

export interface AutoModeOptions {
  /**
   * Which of EKS's own pools to run.
   * @default - both
   */
  readonly builtInPools?: ReadonlyArray<"general-purpose" | "system">;
  /**
   * Your own, by name.
   * @default - none
   */
  readonly pools?: Readonly<Record<string, AutoPoolOptions>>;
  /**
   * The name of the IngressClass for its balancers, or `false` for none.
   * @default "alb"
   */
  readonly ingressClass?: string | false;
  /**
   * The role of its nodes. With built-in pools it cannot change later.
   * @default - new roles
   */
  readonly role?: iam.IRole;
}
