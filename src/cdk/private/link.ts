import { createHash } from "node:crypto";
import { Stack, Token } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import { Construct, DependencyGroup, type IConstruct, type IDependable } from "constructs";
import type { AccessMode } from "../../eks/access.ts";
import type { Taint } from "../../eks/labels.ts";
import type { AddonOptions, ProxyOptions } from "../cluster-props.ts";
import { fail } from "./validate.ts";

/** What is known of a cluster, whoever made it. An import may lack most of it. */
export interface Traits {
  /** Literal wherever it can be, which spares an export. So it orders nothing: depend on `ready` for that. */
  readonly name: string;
  /** Hawser made it, so all its nodes are in this app and its CNI has a role of its own. */
  readonly isOurs: boolean;
  readonly version?: string;
  readonly vpc?: ec2.IVpc;
  readonly subnets?: ec2.SubnetSelection;
  /** The group that EKS makes. */
  readonly securityGroupId?: string;
  readonly endpoint?: string;
  readonly certificateAuthority?: (user: Construct) => string;
  readonly serviceCidr?: string;
  /** A function, since upstream's cluster makes its provider on first use. */
  readonly oidcProviderArn: () => string | undefined;
  readonly accessMode: AccessMode;
  readonly takesEntries: boolean;
  readonly privateAccess: boolean;
  /** The API can be reached from any address. */
  readonly isOpen: boolean;
  readonly handlerRole?: iam.IRole;
  readonly proxy?: ProxyOptions;
  /** The add-on, if the cluster's maker provides it. */
  readonly providedAddon?: (name: string) => IDependable | undefined;
}

/** Nodes that an add-on can wait for. */
export interface Capacity {
  readonly group: IConstruct;
  readonly taints: readonly Taint[];
}

export interface AddonRecord {
  readonly options: AddonOptions;
  readonly role?: iam.IRole;
  /** Filled once the add-on has a place. */
  readonly created: DependencyGroup;
}

/** What the constructs of one cluster share. It is kept apart from the cluster, which may be upstream's. */
export class Link {
  readonly cluster: IConstruct;
  readonly traits: Traits;
  /** The control plane. */
  readonly ready: DependencyGroup = new DependencyGroup();
  /** What must be there before a node starts. */
  readonly readyForNodes: DependencyGroup = new DependencyGroup(this.ready);
  readonly addons: Map<string, AddonRecord> = new Map();
  readonly capacity: Capacity[] = [];
  /** Told of each new capacity, until they answer true. */
  readonly waiting: Set<(capacity: Capacity) => boolean> = new Set();
  readonly #made = new Map<string, IConstruct>();

  constructor(cluster: IConstruct, traits: Traits) {
    this.cluster = cluster;
    this.traits = traits;
  }

  /** Tells this cluster from others in a construct id. */
  get key(): string {
    return keyOf(this.traits.name, this.cluster);
  }

  /**
   * The scope for what constructs share within a stack. Since its path names none of them, the logical ids in it
   * hold when the first user is renamed or removed.
   */
  sharedScope(user: IConstruct): Construct {
    const stack = Stack.of(user);
    const id = `Hawser${this.key}`;
    return stack.node.tryFindChild(id) ?? new Construct(stack, id);
  }

  /** Makes a thing of which the cluster may have only one, or returns the one that was made. */
  once<T extends IConstruct>(subject: string, make: () => T): T {
    const made = (this.#made.get(subject) as T | undefined) ?? make();
    this.#made.set(subject, made);
    return made;
  }

  /** Fails if another construct has claimed the same thing. */
  claim(user: IConstruct, subject: string, cure: string): void {
    const first = this.once(subject, () => user);
    if (first !== user) fail(user, `The cluster already gets ${subject} from ${first.node.path}. ${cure}`);
  }

  isClaimed(subject: string): boolean {
    return this.#made.has(subject);
  }

  addCapacity(capacity: Capacity): void {
    this.capacity.push(capacity);
    for (const offer of this.waiting) if (offer(capacity)) this.waiting.delete(offer);
  }

  /** A value that an imported cluster may lack. */
  need<T>(user: IConstruct, attribute: string, value: T | undefined): T {
    const cure = `Import ${this.cluster.node.path} with Hawser's Cluster.fromAttributes, and give ${attribute}.`;
    return value ?? fail(user, `The cluster's ${attribute} is not known. ${cure}`);
  }
}

/** A short, stable id for a thing: from its name or ARN or, where that is a token, from its construct's path. */
export function keyOf(name: string, thing: IConstruct): string {
  const text = Token.isUnresolved(name) ? thing.node.path : name;
  return createHash("sha256").update(text).digest("hex").slice(0, 8).toUpperCase();
}

/** Whether two constructs are deployed by one `cdk deploy` step, in nested stacks or not. */
export function deployedTogether(a: IConstruct, b: IConstruct): boolean {
  const top = (stack: Stack): Stack => (stack.nestedStackParent ? top(stack.nestedStackParent) : stack);
  return top(Stack.of(a)) === top(Stack.of(b));
}
