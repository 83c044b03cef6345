import { type Cluster, type Id, isKnown, itemsOf, known, settled, type Tags } from "../../facts/index.ts";
import { type Cidr, cidrSize, cidrsOverlap, formatCidr, parseCidr } from "../../values/cidr.ts";
import { inWords } from "../../values/in-words.ts";
import { type CheckContext, derived } from "../context.ts";
import { findComponent, otherCnis } from "../derive/components.ts";
import type { Compute } from "../derive/compute.ts";
import { COMPUTE, computeInVpc, computeSubject } from "../derive/compute.ts";
import { clusterSubject, groupBy } from "../derive/subjects.ts";
import { vpcRanges } from "../derive/traffic.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, warning } from "../rule.ts";

export const ipExhaustion: Rule = {
  id: "ip-exhaustion",
  summary: "The subnets are too small for the nodes, or the service range overlaps the VPC",
  symptom: "Pods get no IP address.",
  cause:
    "With the VPC CNI a node that runs any pod holds the addresses of two network interfaces, or two /28 prefixes. The groups at full size need more of those than their subnets have, which is a warning in a cluster that runs already. Or a subnet has no free address, or the service range overlaps the VPC, which EKS refuses.",
  fix: "Use larger subnets, or give pods subnets of their own. Choose a service range that is clear of the VPC.",
  delays: "nothing",
  judges: COMPUTE,
  *check(context) {
    const { cluster } = context.facts;
    if (cluster && settled(cluster.serviceCidr) && cluster.ipFamily !== "ipv6")
      yield judgeServiceRange(context, cluster);
    const pools = groupBy(computeInVpc(context), (group) => known(group.subnets)?.toSorted().join() ?? "");
    for (const groups of pools.values()) yield* judgePool(context, groups);
  },
};

function judgeServiceRange(context: CheckContext, cluster: Cluster): Verdict {
  const subject = clusterSubject(cluster);
  const services = parseCidr(settled(cluster.serviceCidr));
  if (!services || vpcRanges(context).length === 0) return undecided(subject, lacking(undefined, "the VPC's ranges"));
  const clash = vpcRanges(context).find((range) => cidrsOverlap(range, services));
  if (!clash) return passed(subject);
  return error(
    subject,
    `Its service range ${cluster.serviceCidr} overlaps the VPC's ${formatCidr(clash)}.`,
    "Choose a service range that is clear of every range of the VPC.",
  );
}

const RESERVED_BY_AWS = 5;

function judgePool(context: CheckContext, groups: readonly Compute[]): Verdict[] {
  const subjects = groups.map((group) => computeSubject(group));
  const ids = known(groups[0]?.subnets);
  const full = judgeFull(context, groups, ids ?? []);
  if (full) return full;
  const ranges = ids?.map((id) => parseCidr(settled(context.find(context.facts.subnets, id)?.cidr)));
  if (!ids && fitAnywhere(context, groups)) return subjects.map(passed);
  if (!ids || !ranges?.every(isKnown)) {
    return subjects.map((subject) => undecided(subject, lacking(undefined, "the ranges of the nodes' subnets")));
  }
  const held = ranges.reduce((sum, range) => sum + cidrSize(range) - RESERVED_BY_AWS, 0);
  const needed = groups.reduce((sum, group) => sum + leastAddresses(context, group), 0);
  const { nodeGroups, addons, workloads } = context.facts;
  const inputs = [
    nodeGroups,
    addons,
    workloads,
    findComponent(context, "vpc-cni")?.env,
    ...groups.map((group) => group.instanceTypes),
  ];
  const tight = needed <= held && lackOfPrefixes(context, groups, ranges);
  if (tight)
    return subjects.map((subject) =>
      warning(subject, tight, "Use larger subnets, or reserve ranges in them for prefixes."),
    );
  if (needed <= held) return subjects.map((subject) => passedIfRead(subject, ...inputs));
  const message = `At full size the nodes in ${inWords(ids)} take at least ${needed} addresses, and there are ${held}.`;
  // In a cluster that runs, the groups may never have grown to their maximum, and never will.
  const report = context.facts.cluster?.stage === "planned" ? error : warning;
  return subjects.map((subject) => report(subject, message, "Use larger subnets, or lower the groups' maximum size."));
}

/** Whether every node of the cluster would fit into the smallest subnet that these groups may have. */
function fitAnywhere(context: CheckContext, groups: readonly Compute[]): boolean {
  const ids = groups.flatMap<Id | undefined>(({ possibleSubnets }) => possibleSubnets ?? [undefined]);
  const ranges = ids.map((id) => parseCidr(settled(context.find(context.facts.subnets, id)?.cidr)));
  const needed = computeInVpc(context).reduce((sum, group) => sum + leastAddresses(context, group), 0);
  return ranges.every((range) => range && cidrSize(range) - RESERVED_BY_AWS >= needed);
}

const PREFIX_SIZE = 16;
const USUAL_MAX_PODS = 110;

/** A prefix needs 16 free addresses in a row, so a subnet runs out of prefixes long before it runs out of addresses. */
function lackOfPrefixes(
  context: CheckContext,
  groups: readonly Compute[],
  ranges: readonly Cidr[],
): string | undefined {
  const env = known(findComponent(context, "vpc-cni")?.env);
  if (env?.ENABLE_PREFIX_DELEGATION !== "true" || podsLiveElsewhere(context, env)) return undefined;
  // AWS's own addresses break the first and the last. A node holds one spare, and its own address may break another.
  const held = ranges.reduce((sum, range) => sum + Math.max(0, cidrSize(range) / PREFIX_SIZE - 2), 0);
  const perNode = ({ userData }: Compute): number =>
    Math.ceil((known(userData)?.maxPods ?? USUAL_MAX_PODS) / PREFIX_SIZE) + 2;
  const needed = groups.reduce((sum, group) => sum + (known(group.size)?.max ?? 0) * perNode(group), 0);
  return needed > held
    ? `With prefix delegation, full nodes at full size take up to ${needed} /28 prefixes, and their subnets hold ${held}.`
    : undefined;
}

function podsLiveElsewhere(context: CheckContext, env: Tags): boolean {
  return (
    context.facts.cluster?.ipFamily === "ipv6" ||
    otherCnis(context).length > 0 ||
    env.AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG === "true" ||
    itemsOf(context.facts.subnets).some((subnet) => "kubernetes.io/role/cni" in (known(subnet.tags) ?? {}))
  );
}

function isPlanned({ stage }: Compute): boolean {
  return stage === "planned";
}

function judgeFull(context: CheckContext, groups: readonly Compute[], ids: readonly Id[]): Verdict[] | undefined {
  const full = ids.filter((id) => context.find(context.facts.subnets, id)?.freeAddresses === 0);
  if (full.length === 0) return undefined;
  // An error would stop the very apply that shrinks a group.
  const report = full.length === ids.length && !groups.some(isPlanned) ? error : warning;
  const message = `No address is free in ${inWords(full)}, so no node starts there.`;
  return groups.map((group) =>
    report(computeSubject(group), message, "Add larger subnets, or free addresses in these."),
  );
}

/** The fewest that the group takes at full size, whichever of its instance types it gets. Only a group has a size. */
function leastAddresses(context: CheckContext, group: Compute): number {
  const max = known(group.size)?.max ?? 0;
  const types = known(group.instanceTypes) ?? [];
  const totals = types.map(({ type, weight = 1 }) => Math.ceil(max / weight) * addressesPerNode(context)(type));
  return totals.length > 0 ? Math.min(...totals) : max;
}

const addressesPerNode = derived((context): ((instanceType: string) => number) => {
  const env = known(findComponent(context, "vpc-cni")?.env);
  if (!env || podsLiveElsewhere(context, env) || holdsLessWarm(env)) return () => 1;
  return env.ENABLE_PREFIX_DELEGATION === "true"
    ? () => 1 + 2 * PREFIX_SIZE
    : (type) => 2 * addressesPerInterface(type);
});

/** The stock DaemonSet sets the targets for interfaces and prefixes to 1, as they are by default. */
function holdsLessWarm(env: Tags): boolean {
  const { WARM_IP_TARGET, MINIMUM_IP_TARGET, WARM_ENI_TARGET = "1", WARM_PREFIX_TARGET = "1" } = env;
  const warm = env.ENABLE_PREFIX_DELEGATION === "true" ? WARM_PREFIX_TARGET : WARM_ENI_TARGET;
  return [WARM_IP_TARGET, MINIMUM_IP_TARGET].some((target) => target && target !== "0") || !(Number(warm) >= 1);
}

/** The low end for each size, across the common families. */
function addressesPerInterface(instanceType: string): number {
  const size = instanceType.split(".")[1] ?? "";
  if (size.endsWith("xlarge")) return Number.parseInt(size, 10) >= 4 ? 30 : 15;
  return { large: 10, medium: 4, small: 4 }[size] ?? 2;
}
