import { known, type Unknown } from "../../facts/index.ts";
import type { CheckContext } from "../context.ts";
import type { Compute } from "../derive/compute.ts";
import { COMPUTE, computeInVpc, computeSubject, namesOf, runsAddons } from "../derive/compute.ts";
import { corednsPods, obstacleOn, profileFor } from "../derive/placement.ts";
import {
  allows,
  type Closed,
  isClosed,
  ofPods,
  type Party,
  type Port,
  passage,
  tcp,
  whyClosed,
} from "../derive/traffic.ts";
import { error, passedIfRead, type Rule, undecided, warning } from "../rule.ts";

const DNS: readonly Port[] = [{ protocol: "udp", number: 53 }, tcp(53)];

/** Stand for the ports that pods listen on: rules often open only the high ones. */
const WORKLOADS: readonly Port[] = [tcp(80), tcp(8080)];

export const nodeToNodeBlocked: Rule = {
  id: "node-to-node-blocked",
  summary: "Nodes' security groups do not admit each other",
  symptom: "DNS and calls between pods work only sometimes.",
  cause:
    "Pods use their node's security groups, and on Fargate the cluster security group. Where those do not admit another node's, pods reach only the replicas that happen to run close by. A closed port 53 is an error; any other is a warning.",
  fix: "Give every group one shared security group that admits itself, such as the cluster security group.",
  delays: "anything",
  judges: COMPUTE,
  *check(context) {
    const { nodeGroups, nodePools, fargateProfiles } = context.facts;
    const groups = computeInVpc(context);
    // Each of Auto Mode's nodes answers its own pods' queries.
    const askers = groups.filter(({ type }) => type !== "auto-mode");
    const searches = [...DNS, ...WORKLOADS].map((port) => ({
      port,
      blockerOf: searchFor(context, DNS.includes(port) ? askers : groups, ofPods(context, port)),
    }));
    for (const group of groups) {
      const subject = computeSubject(group);
      const results = searches
        .filter(({ port }) => !DNS.includes(port) || mayServeDns(context, group))
        .map(({ port, blockerOf }) => ({ port, ...blockerOf(group) }));
      const blocked = results.find((result) => result.closed);
      const doubt = results.find((result) => result.doubt)?.doubt;
      if (!blocked?.closed) {
        yield doubt ? undecided(subject, doubt) : passedIfRead(subject, nodeGroups, nodePools, fargateProfiles);
        continue;
      }
      const { port, closed, from } = blocked;
      const traffic = `${port.protocol.toUpperCase()} ${port.number}`;
      yield DNS.includes(port)
        ? error(
            subject,
            `DNS on ${traffic} cannot reach it from ${from}: ${whyClosed(closed)}.`,
            "Allow TCP and UDP 53, or all traffic, between the nodes' security groups.",
          )
        : warning(
            subject,
            `Pods that listen on ${traffic} cannot be reached from ${from}: ${whyClosed(closed)}.`,
            "Allow all traffic between the nodes' security groups.",
          );
    }
  },
};

function mayServeDns(context: CheckContext, compute: Compute): boolean {
  const pods = corednsPods(context);
  const profile = known(profileFor(context, pods));
  if (profile) return compute === profile;
  const tolerations = known(pods.tolerations);
  return runsAddons(compute) && !(tolerations && obstacleOn(compute, tolerations));
}

interface Blocker {
  readonly closed?: Closed;
  readonly from?: string;
  readonly doubt?: Unknown;
}

/** Pairs of groups are only compared where no rule covers all nodes at once, which keeps large clusters fast. */
function searchFor(context: CheckContext, groups: readonly Compute[], port: Port): (to: Compute) => Blocker {
  const lists = groups.map((group) => known(group.securityGroups) ?? []);
  const everyone: Party = {
    securityGroups: lists[0]?.filter((id) => lists.every((list) => list.includes(id))),
    subnets: groups.every((group) => known(group.subnets))
      ? [...new Set(groups.flatMap((group) => known(group.subnets) ?? []))]
      : undefined,
  };
  const allSend = groups.every((group) => allows(context, group, "egress", everyone, port) === "open");
  const senders = [
    ...new Map(groups.map((group) => [JSON.stringify([group.securityGroups, group.subnets]), group])).values(),
  ];
  return (to) => {
    if (allSend && allows(context, to, "ingress", everyone, port) === "open") return {};
    let doubt: Unknown | undefined;
    for (const from of senders) {
      if (from === to && known(to.size)?.max === 1) continue;
      const way = passage(context, from, to, port);
      if (isClosed(way)) return { closed: way, from: namesOf([from]) };
      if (way !== "open") doubt ??= way;
    }
    return { doubt };
  };
}
