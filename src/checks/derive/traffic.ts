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
}

export interface Port {
  readonly protocol: "tcp" | "udp";
  readonly number: number;
}

export function tcp(number: number): Port {
  return { protocol: "tcp", number };
}

export interface Closed {
  readonly direction: "ingress" | "egress";
  /** The security groups that lack the rule. */
  readonly groups: readonly Id[];
}

export type Passage = "open" | Closed | Unknown;

export function isClosed(passage: Passage): passage is Closed {
  return passage !== "open" && !(passage instanceof Unknown);
}

/** A clause for a message: `no ingress rule of sg-1 allows it`. */
export function whyClosed({ direction, groups }: Closed): string {
  return `no ${direction} rule of ${inWords(groups)} allows it`;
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
  if (!isKnown(own.securityGroups)) return lacking(own.securityGroups, "which security groups are in use");
  let doubt: Unknown | undefined;
  for (const id of own.securityGroups) {
    const rules = context.find(context.facts.securityGroups, id)?.[direction];
    if (!isComplete(rules))
      doubt ??=
        unreadIn(rules ?? context.facts.securityGroups) ??
        gapIn(rules, isPending(id) ? "every security group in use" : `the rules of ${id}`);
    for (const rule of itemsOf(rules)) {
      const fits = [coversPort(rule, port), coversPeer(context, rule, peer)];
      if (fits.every((fit) => fit === true)) return "open";
      if (!fits.includes(false)) doubt ??= fits.find((fit) => fit instanceof Unknown);
    }
  }
  return doubt ?? { direction, groups: own.securityGroups };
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
): boolean | Unknown {
  if (!isKnown(named)) return lacking(named, "the peer of a security group rule");
  if ("group" in named) {
    if (peer === "internet") return false;
    if (!isKnown(peer.securityGroups)) return lacking(peer.securityGroups, "which security groups are in use");
    const canonical = (id: Id): Id => context.find(context.facts.securityGroups, id)?.id ?? id;
    if (peer.securityGroups.some((id) => canonical(id) === canonical(named.group))) return true;
    const isAny = (id: Id): boolean => isPending(id) && !context.find(context.facts.securityGroups, id);
    return [named.group, ...peer.securityGroups].some(isAny) && lacking(undefined, "every security group in use");
  }
  if (named.cidr === "0.0.0.0/0") return true;
  if (isPending(named.cidr)) return new Unknown("A security group rule names a range that is not known yet.");
  const range = parseCidr(named.cidr);
  if (!range) {
    if (context.facts.cluster?.ipFamily !== "ipv6") return false;
    return named.cidr === "::/0" || new Unknown("Security group rules for IPv6 ranges are not judged.");
  }
  if (peer === "internet") return !isPrivate(range) && new Unknown("Nodes may only reach some public ranges.");
  return coversSubnets(context, range, peer);
}

function coversSubnets(context: CheckContext, range: Cidr, peer: Party): boolean | Unknown {
  const inVpc = vpcRanges(context);
  const ranges = known(peer.subnets)?.map((id) =>
    parseCidr(settled(context.find(context.facts.subnets, id)?.cidr) ?? ""),
  );
  const bounds = ranges?.every(isKnown) ? ranges : inVpc;
  if (bounds.length > 0 && bounds.every((bound) => cidrContains(range, bound))) return true;
  if (bounds.length > 0 && !bounds.some((bound) => cidrsOverlap(range, bound))) return false;
  return new Unknown("A security group rule names a range that may not hold every address in use.");
}
