import type { NodeSet, Taint } from "./compute.ts";
import type { Fact, Id, Ordered, Tags, Thing } from "./fact.ts";

// Karpenter and Auto Mode share the kinds NodePool and NodeClaim, and each has a class of its own.

export type PoolOwner = "karpenter" | "auto-mode";

/** One of an object's conditions that is not True. */
export interface UnmetCondition {
  readonly type: string;
  /** Its status is False. Otherwise it is Unknown, as it is while the controller has yet to look, or tries again. */
  readonly isFalse: boolean;
  readonly reason: string;
  readonly message: string;
}

export interface Reconciled extends Thing {
  readonly createdAt?: Date;
  /** Left out of an object that has no conditions. */
  readonly unmet?: readonly UnmetCondition[];
}

export interface NodePool extends Ordered, Reconciled {
  readonly name: string;
  readonly owner: PoolOwner;
  /** The id of its class. */
  readonly nodeClass: Fact<Id>;
  /** Left out if it names none. */
  readonly instanceTypes?: readonly string[];
  /** Those of `spot` and `on-demand` that its requirements allow. */
  readonly capacityTypes: Fact<readonly string[]>;
  readonly labels: Tags;
  /** Without the startup taints, which go away. */
  readonly taints: readonly Taint[];
}

/** All that it sets must hold. A tag's value of `*` is any. */
export interface SelectorTerm {
  readonly id?: string;
  readonly name?: string;
  readonly tags: Tags;
}

export interface Selection {
  /** A thing is selected if any term holds. */
  readonly terms: Fact<readonly SelectorTerm[]>;
  /** What the controller found, if it found any. */
  readonly found?: readonly Id[];
}

type Launching = Pick<NodeSet, "publicIps" | "namesImage" | "image" | "userData" | "hopLimit" | "volumeKeys">;

/** An EC2NodeClass, or Auto Mode's NodeClass. It `namesImage` if nothing adds a bootstrap to its user data. */
export interface NodeClass extends Reconciled, Launching {
  readonly name: string;
  readonly owner: PoolOwner;
  /** A name or an ARN. It has this or an instance profile. */
  readonly role?: string;
  readonly instanceProfile?: string;
  readonly subnets?: Selection;
  readonly securityGroups?: Selection;
  /** It names its image by an alias, which stands for that of the cluster's version. */
  readonly followsCluster?: boolean;
  readonly tags?: Tags;
}

export interface NodeClaim extends Reconciled {
  readonly name: string;
  /** The name of its pool. */
  readonly pool?: string;
  readonly instanceId?: string;
  /** Whether EC2 has that instance pending or running. */
  readonly runs?: Fact<boolean>;
}

/** An SQS queue. Its `id` is its name. */
export interface Queue extends Thing {
  /** What keeps EventBridge from sending to it. Leave it out unless the input shows that. */
  readonly lacks?: Fact<"rule" | "policy" | null>;
}

/** Its `id` is its name. */
export interface InstanceProfile extends Thing {
  readonly role: Fact<Id | null>;
}
