import { Lazy, Stack } from "aws-cdk-lib";
import type { CfnCluster, CfnClusterProps } from "aws-cdk-lib/aws-eks";
import type * as iam from "aws-cdk-lib/aws-iam";
import { Construct } from "constructs";
import {
  AUTO_CLUSTER_POLICIES,
  AUTO_MODE_LABELS,
  AUTO_NODE_POLICIES,
  autoIngressClass,
  autoNodeClass,
  BUILT_IN_POOLS,
  type BuiltInPool,
  builtInTaints,
  ownTagsStatement,
} from "../../eks/auto-mode.ts";
import { volumeKeyUse } from "../../eks/controllers/ebs-csi.ts";
import { loadBalancerController } from "../../eks/controllers/load-balancer-controller.ts";
import { nodePool } from "../../eks/pools.ts";
import { nodeTrust } from "../../eks/roles.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { ClusterProps } from "../cluster-props.ts";
import type { AutoModeOptions } from "../pool-props.ts";
import { admitNodes } from "./access.ts";
import { applyOwnSet } from "./kubernetes-objects.ts";
import type { Link } from "./link.ts";
import { asInSpec, placementOf, poolSettings, routesOf } from "./pools.ts";
import { proxyOf } from "./proxy.ts";
import { attachAwsPolicies, attachStatements, roleTrusting } from "./roles.ts";
import { checkAsInSpec } from "./spec-rules.ts";
import { atSynthesis, fail } from "./validate.ts";

interface AutoModeSettings extends Pick<CfnClusterProps, "computeConfig" | "storageConfig"> {
  readonly elasticLoadBalancing?: CfnCluster.ElasticLoadBalancingProperty;
  /** Of the built-in pools. */
  readonly nodeRole?: iam.IRole;
}

function optionsOf({ autoMode }: ClusterProps): AutoModeOptions | undefined {
  return autoMode === true ? {} : autoMode || undefined;
}

function builtInPoolsOf({ builtInPools = BUILT_IN_POOLS }: AutoModeOptions): BuiltInPool[] {
  return builtInPools.toSorted();
}

/** The cluster's own part. EKS takes its three switches only together. */
export function autoModeSettings(
  scope: Construct,
  props: ClusterProps,
  { name, role }: { readonly name: string; readonly role: iam.IRole },
): AutoModeSettings {
  if (props.autoMode === undefined) return {};
  const options = optionsOf(props);
  const enabled = options !== undefined;
  const switches = { storageConfig: { blockStorage: { enabled } }, elasticLoadBalancing: { enabled } };
  if (!options) return { ...switches, computeConfig: { enabled } };
  checkAutoMode(scope, props, options);
  attachAwsPolicies(role, AUTO_CLUSTER_POLICIES);
  const keys = Object.values(options.pools ?? {}).flatMap(({ disk }) => disk?.key?.keyArn ?? []);
  attachStatements(role, "AutoMode", role, [ownTagsStatement(name), ...volumeKeyUse([...new Set(keys)])]);
  const nodePools = builtInPoolsOf(options);
  if (nodePools.length === 0) return { ...switches, computeConfig: { enabled } };
  const nodeRole = autoNodeRole(scope, "AutoModeRole", options);
  return { ...switches, nodeRole, computeConfig: { enabled, nodePools, nodeRoleArn: nodeRole.roleArn } };
}

function checkAutoMode(scope: Construct, { proxy, ipFamily }: ClusterProps, options: AutoModeOptions): void {
  const { builtInPools, ingressClass, pools = {} } = options;
  const judged = { traits: { ipFamily } };
  checkAsInSpec(scope, judged, { at: ["autoMode"], under: ["autoMode"], value: { builtInPools, ingressClass } });
  for (const [name, pool] of Object.entries(pools)) {
    const at = ["autoMode", "pools", name];
    checkAsInSpec(scope, judged, { at, under: at, value: asInSpec(pool) });
  }
  if (proxy && builtInPoolsOf(options).length > 0)
    fail(
      scope,
      "Auto Mode's built-in pools cannot be given a proxy. Set builtInPools to [], and add a pool of your own.",
    );
}

function autoNodeRole(scope: Construct, id: string, options: AutoModeOptions): iam.IRole {
  const role = options.role ?? roleTrusting(scope, id, nodeTrust(Stack.of(scope).partition));
  attachAwsPolicies(role, AUTO_NODE_POLICIES);
  return role;
}

/** What comes once the cluster is there: its pools, and the class for its balancers. */
export function furnishAutoMode(link: Link, resource: Construct, props: ClusterProps): void {
  const options = optionsOf(props);
  if (!options) return;
  for (const pool of builtInPoolsOf(options)) link.addCapacity({ group: resource, taints: builtInTaints(pool) });
  if (Object.keys(options.pools ?? {}).length > 0)
    ownPools(new Construct(link.cluster, "AutoModePools"), link, options);
  const { ingressClass = "alb" } = options;
  if (ingressClass) ownIngressClass(new Construct(link.cluster, "AutoModeIngress"), link, ingressClass);
}

function ownPools(scope: Construct, link: Link, options: AutoModeOptions): void {
  // EKS makes the entry of the built-in pools' role, and a role can have only one.
  const role = autoNodeRole(scope, "Role", options);
  const hasEntry = options.role && builtInPoolsOf(options).length > 0;
  const pools = Object.entries(options.pools ?? {}).map(([name, pool]) => ({
    pool,
    settings: poolSettings(scope, name, pool, AUTO_MODE_LABELS),
  }));
  const objects = pools.flatMap(({ pool, settings }) => {
    const nodeClass = autoNodeClass({
      ...placementOf(scope, link, pool),
      name: settings.name,
      roleName: role.roleName,
      disk: { ...pool.disk, key: pool.disk?.key?.keyArn },
      tags: pool.tags ?? {},
      proxy: proxyOf(scope, link),
    });
    return [nodeClass, nodePool(settings, nodeClass)];
  });
  const applied = applyOwnSet(scope, link, objects);
  applied.node.addDependency(...pools.map(({ pool }) => routesOf(scope, link, pool)));
  if (!hasEntry) applied.node.addDependency(admitNodes(scope, link, role, "EC2"));
  for (const { settings } of pools) link.addCapacity({ group: applied, taints: settings.taints });
}

function ownIngressClass(scope: Construct, link: Link, name: string): void {
  const hasController = (): boolean => link.isClaimed(loadBalancerController.name);
  const isIpv6 = link.traits.ipFamily === "ipv6";
  const objects = Lazy.uncachedAny({ produce: () => autoIngressClass(name, { isDefault: !hasController(), isIpv6 }) });
  link.groundwork.push({ part: applyOwnSet(scope, link, objects as unknown as KubeObject[]) });
  atSynthesis(scope, () => {
    if (name === "alb" && hasController())
      fail(
        link.cluster,
        "LoadBalancerController has the IngressClass alb. Give autoMode.ingressClass another name, or false.",
      );
  });
}
