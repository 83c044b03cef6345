// Installs a controller from the data that the spec's come from.
import { Stack } from "aws-cdk-lib";
import type * as iam from "aws-cdk-lib/aws-iam";
import { type Construct, Dependable, type IConstruct } from "constructs";
import { COREDNS, traitsOf } from "../../eks/addons.ts";
import type { Controller } from "../../eks/controllers/controller.ts";
import type { ControllerName } from "../../eks/controllers/index.ts";
import {
  type ControllerSettings,
  type Installation,
  type InstallScope,
  type KarpenterScope,
  turnOf,
} from "../../eks/controllers/installation.ts";
import { podsOfController } from "../../eks/fargate.ts";
import type { PresetScope } from "../../eks/presets/scope.ts";
import type { ChartSource } from "../../values/chart-source.ts";
import type { ControllerProps } from "../controller-props.ts";
import { ServiceAccount } from "../service-account.ts";
import { helmChart, helmFor } from "./charts.ts";
import { applyOwnSet } from "./kubernetes-objects.ts";
import type { Link } from "./link.ts";
import { canWaitFor, hostsFor, whenDeclared } from "./order.ts";
import { pinLogicalIds } from "./pinned-ids.ts";
import { proxyOf } from "./proxy.ts";
import { attachStatements, presetOf } from "./roles.ts";
import { canHost, isOnFargate, type Tenant } from "./room.ts";
import { checkAsInSpec } from "./spec-rules.ts";
import { checkText, checkUnused, fail, warn } from "./validate.ts";

export interface Wanted {
  readonly controller: Controller<ControllerName>;
  readonly props: ControllerProps;
  /** Those that are its own, such as its zones. */
  readonly settings?: ControllerSettings;
  readonly karpenter?: Pick<KarpenterScope, "queue" | "pools"> &
    Pick<PresetScope, "keys"> & { readonly nodeRoles: string[] };
}

export interface Installed {
  /** Absent for one that calls no AWS. */
  readonly role?: iam.IRole;
  readonly chart: IConstruct;
  /** The objects of its own kinds. */
  readonly followUp?: IConstruct;
}

export function installController(scope: Construct, link: Link, wanted: Wanted): Installed {
  const { controller, props } = wanted;
  const installation = controller.install as Installation;
  const { version, values, repository } = props;
  const settings = { version, values, repository, ...wanted.settings };
  checkController(scope, link, wanted, settings);
  const account =
    controller.preset && (installation.needsRole?.(settings) ?? true) ? identity(scope, link, wanted) : undefined;
  if (!account) checkUnused(scope, props, ["via", "role"], "it needs no role");
  const now = (): InstallScope => installScope(scope, link, wanted, { settings, hasRole: account !== undefined });
  const source = (): ChartSource => installation.source(now()) as ChartSource;
  const [helm, { namespace }] = [helmFor(scope, link, props), controller.workload];
  const release = { ...source(), namespace, chartAsset: props.chartAsset };
  const chart = helmChart(scope, "Chart", helm, { ...release, values: () => source().values });
  const crds = installation.upstream?.crds;
  if (crds && !props.chartAsset && !repository) {
    const ofCrds = { ...release, chart: crds.name, release: crds.name, values: () => crds.values };
    chart.node.addDependency(helmChart(scope, "Crds", helm, ofCrds));
  }
  if (account) chart.node.addDependency(account);
  const objects = installation.followUp?.(now())?.objects;
  const followUp = objects && applyOwnSet(scope, link, objects);
  followUp?.node.addDependency(chart);
  link.groundwork.push({ part: scope, turn: turnOf(installation) });
  whenDeclared(scope, () => placeInOrder(scope, link, wanted, chart));
  pinLogicalIds(
    scope,
    installation.key.replace(/^./, (first) => first.toUpperCase()),
    link.key,
  );
  return { role: account?.role, chart, followUp };
}

function checkController(
  scope: Construct,
  link: Link,
  { controller, props }: Wanted,
  settings: ControllerSettings,
): void {
  const { key, needsInternet } = controller.install as Installation;
  link.claim(scope, controller.name, "Two would fight, so remove one.");
  if (props.chartAsset) checkUnused(scope, props, ["version", "repository"], "chartAsset is given");
  if (props.repository !== undefined)
    checkText(
      scope,
      "repository",
      props.repository,
      /^(https?|oci):\/\/\S*[^\s/]$/,
      "Give its whole address, with no slash at the end.",
    );
  checkAsInSpec(scope, link, { at: [key], value: { ...settings, repository: undefined, values: undefined } });
  const needs = needsInternet?.(settings);
  if (needs && !hasInternet(link))
    warn(scope, "no-internet", `It needs ${needs}, and the cluster's subnets have no way out.`);
}

function identity(scope: Construct, link: Link, { controller, props, settings, karpenter }: Wanted): ServiceAccount {
  const { name, namespace } = controller.workload;
  const { cluster, via, role } = props;
  const account = new ServiceAccount(scope, "Account", { cluster, name, namespace, via, role });
  const limits = { ...settings, karpenter, keys: karpenter?.keys };
  attachStatements(account, "Policy", account.role, presetOf(scope, link, controller.name, limits));
  return account;
}

/** Of an imported VPC, that is not known. */
function hasInternet({ traits: { vpc, subnets, proxy } }: Link): boolean {
  return (
    proxy !== undefined || !vpc?.selectSubnets(subnets).subnets.every((subnet) => vpc.isolatedSubnets.includes(subnet))
  );
}

function tenantOf({ controller, props, karpenter }: Wanted): Tenant {
  const { name, namespace } = controller.workload;
  // Like CoreDNS, Karpenter tolerates CriticalAddonsOnly.
  return { like: karpenter ? COREDNS : "", settings: props.values, pods: podsOfController(name, namespace) };
}

function installScope(
  scope: Construct,
  link: Link,
  wanted: Wanted,
  known: Pick<InstallScope, "settings" | "hasRole">,
): InstallScope {
  const { name: clusterName, vpc, version, ipFamily, followsZonalShift = false } = link.traits;
  const { region, account } = Stack.of(scope);
  const tenant = tenantOf(wanted);
  const onFargate = isOnFargate(link, tenant);
  const room = link.capacity.filter((one) => !one.isPool && canHost(one, tenant));
  const hasRoomForTwo = onFargate || room.reduce((sum, { least = 1 }) => sum + Math.max(1, least), 0) >= 2;
  return {
    ...{ ...known, clusterName, region, account, onFargate },
    namespace: wanted.controller.workload.namespace,
    get vpcId(): string {
      return link.need(scope, "vpc", vpc).vpcId;
    },
    // With no version known, each chart is the newest that Hawser knows.
    kubernetes: version ?? "newest",
    hasInternet: hasInternet(link),
    hasVpcAddresses: true,
    proxy: proxyOf(scope, link),
    mirror: wanted.props.imageMirror,
    isIpv6: ipFamily === "ipv6",
    karpenter: wanted.karpenter && { ...wanted.karpenter, hasRoomForTwo, followsZonalShift },
  };
}

/** A chart waits for nodes, for add-ons and for the controllers of earlier turns. Each of those then also outlasts it. */
function placeInOrder(scope: Construct, link: Link, wanted: Wanted, chart: IConstruct): void {
  const { controller, props, karpenter } = wanted;
  const tenant = tenantOf(wanted);
  if (controller.addon && link.addons.has(controller.addon.name))
    fail(scope, `The cluster also has the add-on ${controller.addon.name}. Two would fight, so remove one.`);
  if (props.via === "pod-identity" && isOnFargate(link, tenant))
    fail(scope, "Its pods run on Fargate, which has no Pod Identity. Leave out via.");
  const hosts = hostsFor(scope, link, tenant, !karpenter);
  if (hosts.length === 0 && link.traits.isOurs)
    fail(
      scope,
      "No node could run it. Give it Nodes or a FargateProfile, in this stack or in one that is declared earlier.",
    );
  const turn = turnOf(controller.install as Installation);
  const earlier = link.groundwork.filter((one) => one.turn !== undefined && one.turn < turn).map(({ part }) => part);
  // An add-on may be waiting for one of Karpenter's nodes, or for the chart that it needs.
  const addons = karpenter ? [] : [...link.addons].filter(([name]) => !traitsOf(name).prerequisite);
  const before = [...earlier, ...addons.flatMap(([, { created }]) => Dependable.of(created).dependencyRoots)];
  chart.node.addDependency(...hosts, ...before.filter((one) => canWaitFor(scope, one)));
}
