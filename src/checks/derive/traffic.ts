import {
  type Cluster,
  type Fact,
  type Id,
  isComplete,
  isKnown,
  isPending,
  itemsOf,
  known,
  type SecurityGroupRule,
  settled,
  Unknown,
  unreadIn,
  type Vpc,
} from "../../facts/index.ts";
import { type Cidr, cidrContains, cidrsOverlap, parseCidr } from "../../values/cidr.ts";
import { inWords } from "../../values/in-words.ts";
import { type CheckContext, derived } from "../context.ts";
import { gapIn, lacking } from "../rule.ts";

/** Network interfaces that talk: a node group, the control plane, a mount target. */
export interface Party {
  readonly securityGroups?: Fact<readonly Id[]>;
  readonly subnets?: Fact<readonly Id[]>;
  /** Of hosts outside AWS, which have neither of those. Their own firewalls are not judged. */
  readonly ranges?: readonly string[];
}

export interface Port {
  readonly protocol: "tcp" | "udp";
  readonly number: number;
  /** @default "ipv4" */
  readonly family?: Cidr["family"];
}

/** In an IPv6 cluster pods and kubelets are reached by no other address. */
export function ofPods({ facts }: CheckContext, port: Port): Port {
  return facts.cluster?.ipFamily === "ipv6" ? { ...port, family: "ipv6" } : port;
}

export function tcp(number: number): Port {
  return { protocol: "tcp", number };
}

export interface Closed {
  readonly direction: "ingress" | "egress";
  /** The security groups that lack the rule. */
  readonly groups: readonly Id[];
  readonly family?: Port["family"];
}

export type Passage = "open" | Closed | Unknown;

export function isClosed(passage: Passage): passage is Closed {
  return passage !== "open" && !(passage instanceof Unknown);
}

/** A clause for a message: `no ingress rule of sg-1 allows it`. */
export function whyClosed({ direction, groups, family }: Closed): string {
  return `no ${direction} rule of ${inWords(groups)} allows it${family === "ipv6" ? " over IPv6" : ""}`;
}

export const clusterVpc = derived((context): Vpc | undefined => {
  const { cluster, nodeGroups, subnets, vpcs } = context.facts;
  const inUse = [cluster, ...itemsOf(nodeGroups)].flatMap((user) => known(user?.subnets) ?? []);
  const ofSubnets = inUse.map((id) => known(context.find(subnets, id)?.vpc));
  return context.find(vpcs, known(cluster?.vpc) ?? ofSubnets.find(isKnown));
});

export const vpcRanges = derived((context): Cidr[] =>
  itemsOf(clusterVpc(context)?.cidrs).flatMap((text) => parseCidr(text) ?? []),
);

export function controlPlaneOf({ clusterSecurityGroup, securityGroups, subnets }: Cluster): Party {
  if (!isKnown(clusterSecurityGroup) || !isKnown(securityGroups)) {
    return { subnets, securityGroups: lacking(securityGroups, "the control plane's security groups") };
  }
  return { subnets, securityGroups: [...securityGroups, clusterSecurityGroup] };
}

/** Whether security groups let one party open a connection to another. Network ACLs are not judged. */
export function passage(context: CheckContext, from: Party, to: Party, port: Port): Passage {
  const sides = [allows(context, to, "ingress", from, port), allows(context, from, "egress", to, port)];
  return sides.find(isClosed) ?? sides.find((side) => side !== "open") ?? "open";
}

/** Whether a party's own security groups allow traffic from, or to, a peer. */
export function allows(
  context: CheckContext,
  own: Party,
  direction: Closed["direction"],
  peer: Party | "internet",
  port: Port,
): Passage {
  if (own.ranges) return "open";
  if (!isKnown(own.securityGroups)) return lacking(own.securityGroups, "which security groups are in use");
  let doubt: Unknown | undefined;
  for (const id of own.securityGroups) {
    const rules = context.find(context.facts.securityGroups, id)?.[direction];
    if (!isComplete(rules))
      doubt ??=
        unreadIn(rules ?? context.facts.securityGroups) ??
        gapIn(rules, isPending(id) ? "every security group in use" : `the rules of ${id}`);
    for (const rule of itemsOf(rules)) {
      const fits = [coversPort(rule, port), coversPeer(context, rule, peer, port)];
      if (fits.every((fit) => fit === true)) return "open";
      if (!fits.includes(false)) doubt ??= fits.find((fit) => fit instanceof Unknown);
    }
  }
  return doubt ?? { direction, groups: own.securityGroups, family: port.family };
}

function coversPort({ protocol, ports }: SecurityGroupRule, port: Port): boolean | Unknown {
  if (protocol === "all") return true;
  if (protocol !== port.protocol) return false;
  return isKnown(ports) ? ports.from <= port.number && port.number <= ports.to : lacking(ports, "a rule's ports");
}

const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"].flatMap(
  (text) => parseCidr(text) ?? [],
);

function isPrivate(range: Cidr): boolean {
  return PRIVATE_RANGES.some((outer) => cidrContains(outer, range));
}

function coversPeer(
  context: CheckContext,
  { peer: named }: SecurityGroupRule,
  peer: Party | "internet",
  { family = "ipv4" }: Port,
): boolean | Unknown {
  if (!isKnown(named)) return lacking(named, "the peer of a security group rule");
  if ("group" in named) {
    if (peer === "internet" || peer.ranges) return false;
    if (!isKnown(peer.securityGroups)) return lacking(peer.securityGroups, "which security groups are in use");
    const canonical = (id: Id): Id => context.find(context.facts.securityGroups, id)?.id ?? id;
    if (peer.securityGroups.some((id) => canonical(id) === canonical(named.group))) return true;
    const isAny = (id: Id): boolean => isPending(id) && !context.find(context.facts.securityGroups, id);
    return [named.group, ...peer.securityGroups].some(isAny) && lacking(undefined, "every security group in use");
  }
  if (isPending(named.cidr)) return new Unknown("A security group rule names a range that is not known yet.");
  const range = parseCidr(named.cidr);
  if (range?.family !== family) return false;
  if (range.prefix === 0) return true;
  if (peer === "internet") return !isPrivate(range) && new Unknown("Nodes may only reach some public ranges.");
  const bounds = boundsOf(context, peer, family);
  if (bounds.length > 0 && bounds.every((bound) => cidrContains(range, bound))) return true;
  if (bounds.length > 0 && !bounds.some((bound) => cidrsOverlap(range, bound))) return false;
  return new Unknown("A security group rule names a range that may not hold every address in use.");
}

/** Ranges that hold all of a party's addresses. Empty if none is known. */
function boundsOf(context: CheckContext, { ranges, subnets }: Party, family: Cidr["family"]): Cidr[] {
  const rangeOf = (id: Id): Fact<string | null> =>
    context.find(context.facts.subnets, id)?.[family === "ipv6" ? "ipv6Cidr" : "cidr"];
  const own = (ranges ?? known(subnets)?.map(rangeOf))?.map((text) => parseCidr(settled(text)));
  if (own?.every(isKnown)) return own;
  return ranges || family === "ipv6" ? [] : vpcRanges(context);
}
