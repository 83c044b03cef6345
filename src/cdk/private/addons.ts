import { Lazy, Stack } from "aws-cdk-lib";
import { CfnAddon } from "aws-cdk-lib/aws-eks";
import { Construct, DependencyGroup, type IConstruct } from "constructs";
import { addonConfig, forCompute } from "../../eks/addon-settings.ts";
import { CORE_ADDONS, traitsOf } from "../../eks/addons.ts";
import { PROXY_CONFIG_MAP, proxyConfigMap } from "../../eks/proxy.ts";
import { HOLDER_TAG } from "../../values/custom-resource.ts";
import type { AddonOptions } from "../cluster-props.ts";
import { askAccount } from "./account-resources.ts";
import { addonRole, annotateApart, passedRoleArn, warnOfNoRole, zonesOf } from "./addon-roles.ts";
import { keeperOf, leaveToKeeper } from "./keepers.ts";
import { applyObjects } from "./kubernetes-objects.ts";
import { type AddonRecord, type Capacity, deployedTogether, type Link, shortHash } from "./link.ts";
import { canWaitFor, whenDeclared } from "./order.ts";
import { proxyOf } from "./proxy.ts";
import { restOf } from "./rest-of.ts";
import { canHost, isOnFargate, tenantOfAddon } from "./room.ts";
import { atSynthesis, checkText, checkUnused, fail, warn } from "./validate.ts";

interface Request extends AddonRecord {
  readonly name: string;
  readonly link: Link;
  /** The role and its policies. */
  readonly identity: Construct;
  /** Only for one that waits for nodes, and so may move to another stack when those do. */
  holder?: string;
  keeper?: Construct;
  resource?: CfnAddon;
}

/** The options of a CoreDNS that nobody asked for. It may be left out in silence, as EKS's own copy starts on any node. */
export const UNASKED: AddonOptions = {};

/** Gives the cluster this add-on, unless it has it. */
export function needAddon(user: Construct, link: Link, name: string, options: AddonOptions = {}): AddonRecord {
  const record = link.addons.get(name) ?? providedAddon(link, name) ?? requestAddon(user, link, name, options);
  link.addons.set(name, record);
  return record;
}

function providedAddon(link: Link, name: string): AddonRecord | undefined {
  const addon = link.traits.providedAddon?.(name);
  return addon && { options: {}, created: new DependencyGroup(addon) };
}

function requestAddon(user: Construct, link: Link, name: string, options: AddonOptions): AddonRecord {
  checkAddon(user, name, options);
  const beforeNodes = options.beforeNodes ?? traitsOf(name).order === "before";
  // Nodes wait for it, so it cannot be in a stack that may wait for them.
  const home = beforeNodes ? link.cluster : user;
  const identity = new Construct(link.sharedScope(home), `${name}-identity`);
  const role = options.role ?? addonRole(identity, link, name, options);
  const request: Request = { name, link, options, identity, role, created: new DependencyGroup() };
  if (!role) warnOfNoRole(user, link, name);
  if (beforeNodes) link.readyForNodes.add(createAddon(home, request));
  else {
    holdAddon(user, request);
    createAfterNodes(user, request);
  }
  return request;
}

/** The add-on outlasts the stack of its nodes. The stack that asked for it uninstalls it, unless no cluster can do without. */
function holdAddon(user: Construct, request: Request): void {
  const { link, name, identity } = request;
  const Holder = [link.cluster, Stack.of(user)].map(({ node }) => shortHash(node.path)).join(".");
  request.holder = Holder;
  if (CORE_ADDONS.includes(name)) return;
  const kept = { Kind: "addon", AddonName: name, Holder } as const;
  request.keeper = keeperOf(user, link, { subject: name, kept, resource: () => request.resource });
  request.keeper.node.addDependency(identity);
}

function checkAddon(user: Construct, name: string, options: AddonOptions): void {
  checkText(user, "An add-on's name", name, /^[A-Za-z0-9][\w-]*$/, "Write it as EKS does, such as metrics-server.");
  if (options.version !== undefined) {
    const cure = "Give an exact one, such as v1.19.2-eksbuild.1, or leave it out.";
    checkText(user, `addons.${name}.version`, options.version, /^v\d+\.\d+\.\d+\S*$/, cure);
  }
  if (options.role) checkUnused(user, options, ["policies", "zones"], `add-on ${name} is given a role`);
  if (options.policies && !traitsOf(name).serviceAccount) {
    fail(user, `Hawser does not know the ServiceAccount of add-on ${name}. Give it a role in place of policies.`);
  }
}

/** An add-on with a Deployment is not done until a node runs it, and until then it would hold its stack. */
function createAfterNodes(user: Construct, request: Request): void {
  const { link, name, options } = request;
  const suits = (capacity: Capacity): boolean => canHost(capacity, tenantOfAddon(name, options.config));
  const placeAfter = ({ group }: Capacity): void => {
    // Other stacks wait for the cluster's, so it cannot wait for them.
    const mustMove = deployedTogether(user, link.cluster) && Stack.of(user) !== Stack.of(group);
    createAddon(mustMove ? group : user, request).node.addDependency(group);
  };
  const suitable = link.capacity.filter(suits);
  const nodes = suitable.find(({ group }) => Stack.of(group) === Stack.of(user)) ?? suitable[0];
  if (link.traits.isOurs && nodes) placeAfter(nodes);
  else if (link.traits.isOurs) putOff(user, request, suits, placeAfter);
  else createBesideOthersNodes(user, request, suits);
}

function putOff(
  user: Construct,
  { link, name, options }: Request,
  suits: (capacity: Capacity) => boolean,
  place: (capacity: Capacity) => void,
): void {
  const offer = (capacity: Capacity): boolean => {
    if (suits(capacity)) place(capacity);
    return suits(capacity);
  };
  link.waiting.add(offer);
  atSynthesis(user, () => {
    if (!link.waiting.has(offer) || options === UNASKED) return;
    const cure = "It is created along with the first Nodes that have no such taint and at least one node.";
    warn(user, `addon-put-off:${name}`, `Add-on ${name} is left out, since no node could run it. ${cure}`);
  });
}

/** Such a cluster may have nodes that this app does not know. So the add-on waits only for those in its own stack. */
function createBesideOthersNodes(user: Construct, request: Request, suits: (capacity: Capacity) => boolean): void {
  const { link } = request;
  const addon = createAddon(user, request);
  const offer = (capacity: Capacity): boolean => {
    const canWait = Stack.of(capacity.group) === Stack.of(user) || !deployedTogether(user, link.cluster);
    if (canWait && suits(capacity)) addon.node.addDependency(capacity.group);
    return canWait && suits(capacity);
  };
  if (!link.capacity.some(offer)) link.waiting.add(offer);
}

function createAddon(home: IConstruct, request: Request): Construct {
  const { link, name, options, role, identity, created, holder } = request;
  const scope = new Construct(link.sharedScope(home), name);
  const proxy = proxyOf(scope, link);
  const { takesNoRole, prerequisite } = traitsOf(name);
  const addon = new CfnAddon(scope, "Resource", {
    clusterName: link.traits.name,
    addonName: name,
    configurationValues: configurationOf(scope, request),
    serviceAccountRoleArn: passedRoleArn(link, name, options, role),
    // It takes over from the copy that EKS installs with the cluster.
    resolveConflicts: "OVERWRITE",
    // The cluster keeps its network and DNS when the stack that held the add-on goes.
    preserveOnDelete: CORE_ADDONS.includes(name) || undefined,
    tags: holder === undefined ? undefined : [{ key: HOLDER_TAG, value: holder }],
  });
  request.resource = addon;
  addon.addonVersion = versionOf(addon, request);
  if (holder) leaveToKeeper(addon, request.keeper);
  addon.node.addDependency(restOf(identity, role));
  if (role && takesNoRole) annotateApart(scope, link, name, role).node.addDependency(addon);
  if (prerequisite) awaitPrerequisite(addon, link, name, prerequisite);
  const workload = traitsOf(name).proxied;
  if (proxy && workload) {
    const patches = [{ ...workload, namespace: "kube-system", configMap: PROXY_CONFIG_MAP }];
    applyObjects(scope, link, { objects: [proxyConfigMap(proxy, "kube-system")], patches }).node.addDependency(addon);
  }
  created.add(scope);
  return scope;
}

/** Read at synthesis, since it depends on compute that may be declared later. */
function configurationOf(scope: Construct, { link, name, options }: Request): string {
  const [proxy, zones] = [proxyOf(scope, link), zonesOf(scope, name, options)];
  return Lazy.uncachedString({
    produce: () => {
      const compute = { hasWindows: link.hasWindows, isOnFargate: isOnFargate(link, tenantOfAddon(name)) };
      const config = addonConfig(name, forCompute(name, options.config, compute), proxy, zones);
      return config && Stack.of(scope).toJsonString(config);
    },
  });
}

/** EKS moves no add-on with the cluster, and only it knows which versions there are. So it is asked at each new minor. */
function versionOf(addon: CfnAddon, { link, name, options, role, holder }: Request): string | undefined {
  if (options.version !== undefined && !holder) {
    // A role of Hawser's trusts the cluster's issuer, and so already comes after the cluster.
    if (!role || options.role) addon.node.addDependency(link.ready);
    return options.version;
  }
  const properties = {
    ClusterName: link.traits.name,
    AddonName: name,
    Kubernetes: link.traits.version,
    Version: options.version,
    LogicalId: addon.logicalId,
    Holder: holder,
  };
  const asked = askAccount(addon.node.scope as Construct, link, { name: "AddonVersion", rights: "Addons", properties });
  asked.node.addDependency(link.ready);
  if (options.version !== undefined) addon.node.addDependency(asked);
  return options.version ?? asked.getAttString("Version");
}

function awaitPrerequisite(addon: Construct, link: Link, name: string, prerequisite: string): void {
  const record = link.addons.get(prerequisite);
  if (record) addon.node.addDependency(record.created);
  else
    whenDeclared(addon, () => {
      const chart = link.claimantOf(prerequisite);
      const cure = `Add ${prerequisite} to addons, unless a chart has installed it.`;
      if (chart && canWaitFor(addon, chart)) addon.node.addDependency(chart);
      else
        warn(addon, `addon-prerequisite:${name}`, `EKS cannot create add-on ${name} without ${prerequisite}. ${cure}`);
    });
}

/** A prerequisite goes first, so that the add-on that needs it finds it. */
export function needAddons(user: Construct, link: Link, addons: Readonly<Record<string, AddonOptions>>): void {
  const rank = (name: string): number => Number(traitsOf(name).prerequisite !== undefined);
  for (const name of Object.keys(addons).sort((a, b) => rank(a) - rank(b))) needAddon(user, link, name, addons[name]);
}
