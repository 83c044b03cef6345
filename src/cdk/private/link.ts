import { createHash } from "node:crypto";
import { Stack, Token } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";
import { Construct, DependencyGroup, type IConstruct, type IDependable } from "constructs";
import type { AccessMode } from "../../eks/access.ts";
import type { Selector } from "../../eks/fargate.ts";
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
  readonly ipFamily?: "ipv4" | "ipv6";
  readonly hasAutoMode?: boolean;
  /** EKS gave it no CNI, kube-proxy or CoreDNS, as under Auto Mode. Nodes of any other kind need them. */
  readonly lacksCoreAddons?: boolean;
  /** The control plane's role, if Hawser may grant to it. */
  readonly role?: iam.IRole;
  readonly followsZonalShift?: boolean;
}

/** A place for Linux pods, which an add-on or a chart can wait for. */
export interface Capacity {
  readonly group: IConstruct;
  readonly taints: readonly Taint[];
  /** Only a Fargate profile has them. */
  readonly selectors?: readonly Selector[];
  /** How many nodes it always has, where that is known. */
  readonly least?: number;
  /** It is Karpenter's, which cannot run there itself. */
  readonly isPool?: boolean;
}

/** What manifests come after. Among controllers, each also comes after those of an earlier turn. */
export interface Groundwork {
  readonly part: IConstruct;
  /** Only a controller has one. */
  readonly turn?: number;
}

export interface AddonRecord {
  readonly options: AddonOptions;
  readonly role?: iam.IRole;
  /** Filled once the add-on has a place. */
  readonly created: DependencyGroup;
}

/** Where the constructs of one cluster keep what they share within a stack. It needs only the cluster's name. */
export class Commons {
  readonly cluster: IConstruct;
  readonly name: string;

  constructor(cluster: IConstruct, name: string) {
    this.cluster = cluster;
    this.name = name;
  }

  /** Tells this cluster from others in a construct id. */
  get key(): string {
    return keyOf(this.name, this.cluster);
  }

  /** Since its path names no user, the logical ids in it hold when the first one is renamed or removed. */
  sharedScope(user: IConstruct): Construct {
    const stack = Stack.of(user);
    const id = `Hawser${this.key}`;
    return stack.node.tryFindChild(id) ?? new Construct(stack, id);
  }

  /** Makes a thing of which each stack has one, or returns the one that was made. */
  inStack<T extends IConstruct>(user: IConstruct, id: string, make: (scope: Construct, id: string) => T): T {
    const scope = this.sharedScope(user);
    return (scope.node.tryFindChild(id) as T | undefined) ?? make(scope, id);
  }
}

/** What the constructs of one cluster share. It is kept apart from the cluster, which may be upstream's. */
export class Link extends Commons {
  readonly traits: Traits;
  /** The control plane. */
  readonly ready: DependencyGroup = new DependencyGroup();
  /** What must be there before a node starts. */
  readonly readyForNodes: DependencyGroup = new DependencyGroup(this.ready);
  readonly addons: Map<string, AddonRecord> = new Map();
  readonly capacity: Capacity[] = [];
  readonly groundwork: Groundwork[] = [];
  /** Told of each new capacity, until they answer true. */
  readonly waiting: Set<(capacity: Capacity) => boolean> = new Set();
  hasWindows = false;
  readonly #made = new Map<string, IConstruct>();
  /** Undefined once the cluster has nodes that are not Auto Mode's. */
  #forOtherNodes: Array<() => void> | undefined = [];

  constructor(cluster: IConstruct, traits: Traits) {
    super(cluster, traits.name);
    this.traits = traits;
  }

  /** Puts off what Auto Mode's own nodes can do without, until there are others. */
  onceNeededByNodes(action: () => void): void {
    if (this.traits.lacksCoreAddons && this.#forOtherNodes) this.#forOtherNodes.push(action);
    else action();
  }

  /** Each kind of compute but Auto Mode calls this first. */
  expectOtherNodes(): void {
    const actions = this.#forOtherNodes ?? [];
    this.#forOtherNodes = undefined;
    for (const action of actions) action();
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

  claimantOf(subject: string): IConstruct | undefined {
    return this.#made.get(subject);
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
  return shortHash(Token.isUnresolved(name) ? thing.node.path : name);
}

export function shortHash(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return createHash("sha256").update(text).digest("hex").slice(0, 8).toUpperCase();
}

/** Whether two constructs are deployed by one `cdk deploy` step, in nested stacks or not. */
export function deployedTogether(a: IConstruct, b: IConstruct): boolean {
  return topStackOf(a) === topStackOf(b);
}

export function topStackOf(construct: IConstruct): Stack {
  const stack = Stack.of(construct);
  return stack.nestedStackParent ? topStackOf(stack.nestedStackParent) : stack;
}
