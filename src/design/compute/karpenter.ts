import type { ImageFamily, ImageParameters } from "../../eks/images.ts";
import { imageParameters } from "../../eks/images.ts";
import { PREFIX_DELEGATION } from "../../eks/instance-types.ts";
import type { NodeClassSettings } from "../../eks/karpenter.ts";
import { ec2NodeClass, INTERRUPTIONS, splitKubeletConfig } from "../../eks/karpenter.ts";
import { nodePool } from "../../eks/pools.ts";
import type { ProxySettings } from "../../eks/proxy.ts";
import { nodeTrust } from "../../eks/roles.ts";
import { imageOf, karpenterPoolsOf, runsWindows, settingsOf } from "../../spec/long-forms.ts";
import type { ClusterSpec } from "../../spec/schema/cluster.ts";
import type { KarpenterPoolSpec } from "../../spec/schema/pools.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { Context } from "../context.ts";
import { byName, regionalName, shortened } from "../names.ts";
import type { Network } from "../network.ts";
import type { NewProfile } from "../nodes.ts";
import { disksOf, nodePolicies, nodeStatements } from "../nodes.ts";
import type { Role } from "../roles.ts";
import { newRole, roleFor } from "../roles.ts";
import { designPoolUserData, usesPrefixDelegation } from "../user-data.ts";
import type { Pool } from "./pools.ts";
import { designPool } from "./pools.ts";

export interface KarpenterPool extends Pool, Omit<NodeClassSettings, "image"> {
  readonly image: PoolImage;
}

export interface PoolImage {
  readonly family: ImageFamily;
  /** The user's own AMI. */
  readonly id?: string;
  /** Where the release of the stock images is looked up. One release covers every architecture. */
  readonly parameters?: Required<ImageParameters>;
  /** Absent until it is locked. */
  readonly release?: string;
}

/** The role and profile that all nodes of one system share. */
export interface KarpenterNodes {
  readonly os: "linux" | "windows";
  readonly role: Role;
  readonly profile: NewProfile;
}

export interface Karpenter {
  readonly kind: "karpenter";
  readonly queue: string;
  /** The rules that feed the queue, by their keys in `INTERRUPTIONS`. */
  readonly rules: Readonly<Record<string, string>>;
  readonly nodes: readonly KarpenterNodes[];
  readonly pools: readonly KarpenterPool[];
}

const MAX_QUEUE_NAME = 80;
const MAX_RULE_NAME = 64;

export function queueName({ name }: Pick<ClusterSpec, "name">): string {
  return shortened(`${name}-karpenter`, MAX_QUEUE_NAME);
}

export function ruleNames({ name }: Pick<ClusterSpec, "name">): Karpenter["rules"] {
  const keys = Object.keys(INTERRUPTIONS);
  return Object.fromEntries(keys.map((key) => [key, regionalName(name, `karpenter.${key}`, MAX_RULE_NAME)]));
}

export function designKarpenter(context: Context, network: Network, proxy: ProxySettings | undefined): Karpenter[] {
  const { spec } = context;
  if (!spec.karpenter) return [];
  const pools = karpenterPoolsOf(spec).map(([name, pool]): KarpenterPool => {
    const { role, profile } = nodesOf(context, systemOf(pool));
    const shared = designPool(context, network, { origin: ["karpenter", "pools", name], pool, role });
    return {
      ...shared,
      instanceProfile: profile.name,
      image: poolImage(context, pool),
      disks: disksOf(pool),
      metadataHopLimit: pool.metadataHopLimit ?? 1,
      monitoring: pool.monitoring ?? false,
      kubelet: { ...podLimit(context, pool), ...splitKubeletConfig(pool.kubelet?.config).inClass },
      userData: designPoolUserData(pool, proxy),
      tags: { Name: `${spec.name}-${name}`, ...shared.tags },
    };
  });
  return [
    {
      kind: "karpenter",
      queue: queueName(spec),
      rules: ruleNames(spec),
      nodes: karpenterNodes(context),
      pools: byName(pools),
    },
  ];
}

function systemOf(pool: KarpenterPoolSpec): KarpenterNodes["os"] {
  return runsWindows(pool) ? "windows" : "linux";
}

/** With no pool in the spec, the user's own NodePools need the role. */
export function karpenterNodes(context: Context): KarpenterNodes[] {
  const systems = karpenterPoolsOf(context.spec).map(([, pool]) => systemOf(pool));
  return [...new Set(systems.length > 0 ? systems : (["linux"] as const))].sort().map((os) => nodesOf(context, os));
}

function nodesOf(context: Context, os: KarpenterNodes["os"]): KarpenterNodes {
  const request = {
    purpose: os === "linux" ? "karpenter-nodes" : "karpenter-windows",
    origin: ["karpenter"],
    trust: nodeTrust(context.partition),
    policies: nodePolicies(context),
    statements: nodeStatements(context),
  };
  const { name, path } = newRole(context, request);
  return { os, role: roleFor(context, settingsOf(context.spec.karpenter) ?? {}, request), profile: { name, path } };
}

export function poolImage({ lock, version }: Context, pool: KarpenterPoolSpec): PoolImage {
  const { family, id } = imageOf(pool);
  const stock = imageParameters({ family, architecture: "x86_64", accelerator: "none" }, version);
  if (id || !stock.release) return { family, id };
  return { family, parameters: { id: stock.id, release: stock.release }, release: lock.images?.[stock.id]?.release };
}

/** The controller counts one address for a pod, and knows nothing of prefixes. */
function podLimit({ spec, ipFamily }: Context, pool: KarpenterPoolSpec): { readonly maxPods?: number } {
  const hasPrefixes = ipFamily === "ipv6" || usesPrefixDelegation(spec);
  const maxPods = pool.maxPods ?? (hasPrefixes && !runsWindows(pool) ? PREFIX_DELEGATION.cap : undefined);
  return maxPods === undefined ? {} : { maxPods };
}

export function karpenterObjects({ pools }: Karpenter): KubeObject[] {
  return pools.flatMap((pool) => {
    const nodeClass = ec2NodeClass(pool);
    return [nodeClass, nodePool(pool, nodeClass)];
  });
}
