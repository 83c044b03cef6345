import { type Cluster, isComplete, isKnown, settled, Unknown } from "../../facts/index.ts";
import { cidrsOverlap, formatCidr, parseCidr } from "../../values/cidr.ts";
import type { CheckContext } from "../context.ts";
import { honoursEntries } from "../derive/access.ts";
import { computeSubject, hybridOf } from "../derive/compute.ts";
import { routesOf } from "../derive/egress.ts";
import { clusterVpc, vpcRanges } from "../derive/traffic.ts";
import type { Rule, Subject, Verdict } from "../rule.ts";
import { error, gapIn, lacking, passed, subjectOf, undecided, warning, worstOf } from "../rule.ts";

export const remoteNetworkBroken: Rule = {
  id: "remote-network-broken",
  summary: "The ranges of hybrid nodes overlap something, or the VPC has no route to them",
  symptom: "EKS refuses the cluster, or hybrid nodes have no logs, exec or webhooks.",
  cause:
    "The ranges of remote nodes and pods may overlap neither each other, the VPC nor the service range, and they need access entries. The control plane reaches them by the routes of its own subnets. Only webhooks need the pods' ranges, so a missing route to those is a warning.",
  fix: "Choose ranges that are clear of the others, and route them to a transit or virtual private gateway.",
  delays: "anything",
  judges: [],
  hides: ["api-endpoint-unreachable", "node-role-unmapped"],
  *check(context) {
    const { cluster } = context.facts;
    if (!cluster) return;
    if (cluster.remoteNetworks instanceof Unknown)
      yield undecided(subjectOf(cluster, "hybrid nodes", cluster.name), cluster.remoteNetworks);
    for (const hybrid of hybridOf(context)) {
      const subject = computeSubject(hybrid);
      yield worstOf(subject, [
        honoursEntries(context)
          ? passed(subject)
          : error(
              subject,
              "They need access entries, which CONFIG_MAP mode has not.",
              "Use API or API_AND_CONFIG_MAP.",
            ),
        judgeOverlaps(context, subject, cluster, [...hybrid.ranges, ...hybrid.podRanges]),
        ...hybrid.ranges.map((range) => judgeRoutes(context, subject, cluster, range, error)),
        ...hybrid.podRanges.map((range) => judgeRoutes(context, subject, cluster, range, warning)),
      ]);
    }
  },
};

function judgeOverlaps(context: CheckContext, subject: Subject, cluster: Cluster, texts: readonly string[]): Verdict {
  const remote = texts.flatMap((text) => parseCidr(text) ?? []);
  const services = parseCidr(settled(cluster.serviceCidr));
  const others = [
    ...vpcRanges(context).map((range) => ({ range, what: "the VPC's" })),
    ...(services ? [{ range: services, what: "the service range" }] : []),
    ...remote.map((range) => ({ range, what: "the remote range" })),
  ];
  for (const own of remote) {
    const clash = others.find(({ range }) => range !== own && cidrsOverlap(range, own));
    if (!clash) continue;
    const message = `The remote range ${formatCidr(own)} overlaps ${clash.what} ${formatCidr(clash.range)}.`;
    return error(subject, message, "Choose ranges that are clear of each other, of the VPC and of the service range.");
  }
  const cidrs = clusterVpc(context)?.cidrs;
  if (!isComplete(cidrs)) return undecided(subject, gapIn(cidrs ?? context.facts.vpcs, "the VPC's ranges"));
  return remote.length < texts.length ? undecided(subject, "A remote range is not known yet.") : passed(subject);
}

function judgeRoutes(
  context: CheckContext,
  subject: Subject,
  cluster: Cluster,
  text: string,
  report: typeof error,
): Verdict {
  const range = parseCidr(text);
  if (!range || !isKnown(cluster.subnets))
    return undecided(subject, lacking(cluster.subnets, "the way to a remote range"));
  const verdicts = cluster.subnets.map((id) => {
    const routes = routesOf(context, id);
    const parsed = routes.items.map(({ destination, via }) => ({ via, to: parseCidr(destination) }));
    // Narrower routes may between them cover every host that there is.
    if (parsed.some(({ via, to }) => via === "transit" && to && cidrsOverlap(to, range))) return passed(subject);
    if (!isComplete(routes)) return undecided(subject, gapIn(routes, "every route"));
    if (parsed.some(({ via, to }) => via === "transit" && !to))
      return undecided(subject, "A prefix list or a propagated route may lead to a remote range.");
    return report(
      subject,
      `The control plane's subnet ${id} has no route to ${text}.`,
      "Route the range to your transit or virtual private gateway, in the table of each of the cluster's subnets.",
    );
  });
  return worstOf(subject, verdicts);
}
