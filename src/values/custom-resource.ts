// What the CDK constructs hand to their functions. Deployed stacks hold these, and hand them to later releases, so
// only ever add to them. CloudFormation turns each number into text on the way.
import type { WantedState } from "./wanted-state.ts";

/** The CloudFormation resource through which the CDK constructs apply Kubernetes objects. */
export const OBJECTS_RESOURCE_TYPE = "Custom::HawserObjects";

/** The owner is left out: it is the resource itself. */
export interface OwnedState extends Omit<WantedState, "owner"> {
  /** With it, the objects are a set of any kinds, as a spec's `manifests` are. */
  readonly install?: InstallSettings;
}

export interface InstallSettings {
  /** For the objects that name none. */
  readonly namespace: string;
  /** How long they may take to be healthy. With 0 they are not awaited. */
  readonly minutes: number;
  readonly force?: boolean;
  /** Hawser wrote them. */
  readonly own?: boolean;
  readonly deleteData?: boolean;
}

export interface ObjectsProperties {
  readonly ClusterName: string;
  /** An `OwnedState`, in JSON. */
  readonly State: string;
  /** PEM certificates of a proxy that opens TLS. They may be too long for the function's environment. */
  readonly CaBundle?: string;
}

/** On an add-on that can move between stacks: the cluster's construct, a dot, and the stack that asked for it. */
export const HOLDER_TAG = "hawser:holder";

/** On a self-managed group: its role's ARN, whose entry must stay for as long as the group does. */
export const NODE_ROLE_TAG = "hawser:node-role";

export interface AddonVersionProperties {
  readonly ClusterName: string;
  readonly AddonName: string;
  /** It is here so that a new version asks again. The cluster itself tells which one runs. */
  readonly Kubernetes?: string;
  /** The user's own choice. */
  readonly Version?: string;
  /** Of the add-on's resource. With `Holder`, it takes over from the same add-on in another stack. */
  readonly LogicalId: string;
  readonly Holder?: string;
}

export interface GroupSizeProperties {
  readonly ClusterName: string;
  /** Of the managed group. */
  readonly LogicalId: string;
  readonly Min: string | number;
  readonly Max: string | number;
  /** What replaces the group when it changes. It is here so that the successor's size is asked anew. */
  readonly Shape: readonly string[];
}

export interface ImageProperties {
  readonly Family: string;
  /** In Systems Manager. It holds the newest release for one version of Kubernetes. */
  readonly Parameter: string;
}

export interface SubnetsProperties {
  readonly SubnetIds: readonly string[];
  /** In the same order. */
  readonly ZoneIds: readonly string[];
}

/** A thing of which a cluster can have only one. */
export type Kept =
  | { readonly Kind: "addon"; readonly AddonName: string; readonly Holder: string }
  /** Only a node's has a `Type`. */
  | { readonly Kind: "entry"; readonly PrincipalArn: string; readonly Type?: string; readonly PolicyArn?: string }
  | {
      readonly Kind: "association";
      readonly Namespace: string;
      readonly ServiceAccount: string;
      readonly RoleArn: string;
    };

/** `LogicalId` names the resource that makes the thing, if that is in the same stack. */
export type KeeperProperties = Kept & { readonly ClusterName: string; readonly LogicalId?: string };

/** The resources that need only AWS's own APIs. Each type is `Custom::Hawser` and its name here. */
export interface AccountResources {
  readonly AddonVersion: AddonVersionProperties;
  readonly GroupSize: GroupSizeProperties;
  readonly Image: ImageProperties;
  readonly Keeper: KeeperProperties;
  readonly SpotRole: object;
  readonly Subnets: SubnetsProperties;
}

export const ACCOUNT_RESOURCE_PREFIX = "Custom::Hawser";

/** What a self-managed group's lifecycle hooks tell the function, in JSON. */
export interface HookMetadata {
  readonly clusterName: string;
  readonly stackId: string;
  /** Of the Auto Scaling group. */
  readonly logicalId: string;
  readonly secondsToJoin: number;
}

export const LAUNCHING = "autoscaling:EC2_INSTANCE_LAUNCHING";
export const TERMINATING = "autoscaling:EC2_INSTANCE_TERMINATING";

/** How long a node that is to go waits for its successor. A failed roll has been rolled back by then. */
export const MINUTES_FOR_SUCCESSOR = 30;
