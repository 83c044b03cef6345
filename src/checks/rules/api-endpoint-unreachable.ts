import { type Cluster, isKnown, isPending, known, settled, Unknown, unreadIn } from "../../facts/index.ts";
import type { CheckContext } from "../context.ts";
import type { Compute, Hybrid } from "../derive/compute.ts";
import { COMPUTE, computeOf, computeSubject } from "../derive/compute.ts";
import { type Exit, exitsOf, isAllowed, isShut } from "../derive/egress.ts";
import { coversHost } from "../derive/no-proxy.ts";
import type { Port } from "../derive/traffic.ts";
import { controlPlaneOf, isClosed, ofPods, passage, tcp, whyClosed } from "../derive/traffic.ts";
import {
  error,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  type Subject,
  undecided,
  type Verdict,
  warning,
  worstOf,
} from "../rule.ts";

export const apiEndpointUnreachable: Rule = {
  id: "api-endpoint-unreachable",
  summary: "Nodes cannot reach the Kubernetes API",
  symptom: "Nodes never join.",
  cause:
    "Private access is on and port 443 of the control plane is closed to the nodes, or it is off and the public endpoint's allow-list leaves out the addresses that the nodes come from. A proxy is no way to it where NO_PROXY holds its host, as on Bottlerocket it always does. In an IPv6 cluster pods need the port open for IPv6 too. Hybrid nodes need it open to their ranges, and resolve the public address while both endpoints are on.",
  fix: "Turn on private access, and give the nodes the cluster security group or allow TCP 443 from theirs.",
  delays: "anything",
  judges: COMPUTE,
  hides: ["addon-cannot-schedule"],
  *check(context) {
    const { cluster } = context.facts;
    if (!cluster) return;
    for (const group of computeOf(context)) {
      if (!isKnown(cluster.privateAccess)) {
        yield undecided(computeSubject(group), lacking(cluster.privateAccess, "how the API endpoint is reached"));
      } else if (group.type === "hybrid") yield judgeHybrid(context, cluster, group);
      else yield (cluster.privateAccess ? judgePrivate : judgePublic)(context, cluster, group);
    }
  },
};

const USE_PRIVATE = "Turn on the cluster's private endpoint access.";

function judgePrivate(context: CheckContext, cluster: Cluster, group: Compute): Verdict {
  const subject = computeSubject(group);
  const judgeWay = (who: string, port: Port): Verdict => {
    const way = passage(context, group, controlPlaneOf(cluster), port);
    if (!isClosed(way)) return way === "open" ? passed(subject) : undecided(subject, way);
    return error(
      subject,
      `Its ${who} cannot reach the private API endpoint on TCP 443: ${whyClosed(way)}.`,
      "Allow TCP 443 from the nodes' security group to the control plane's, or give the nodes the cluster security group.",
    );
  };
  return worstOf(subject, [judgeWay("nodes", tcp(443)), judgeWay("pods", ofPods(context, tcp(443)))]);
}

function judgeHybrid(context: CheckContext, cluster: Cluster, hybrid: Hybrid): Verdict {
  const subject = computeSubject(hybrid);
  const judgeRange = (range: string): Verdict => {
    const way = passage(context, { ranges: [range] }, controlPlaneOf(cluster), tcp(443));
    if (!isClosed(way)) return way === "open" ? passed(subject) : undecided(subject, way);
    // A CNI may give pods their node's address, and with a public endpoint the kubelet goes that way.
    return (hybrid.ranges.includes(range) && cluster.publicAccess === false ? error : warning)(
      subject,
      `The control plane does not admit ${range} on TCP 443: ${whyClosed(way)}.`,
      "Allow TCP 443 from the remote ranges in a security group of the control plane.",
    );
  };
  const both = warning(
    subject,
    "Both API endpoints are on, so hosts outside the VPC resolve the public address, which can keep them from joining.",
    "Turn on only one of the two endpoints.",
  );
  return worstOf(subject, [
    ...(cluster.privateAccess === true && cluster.publicAccess === true ? [both] : []),
    ...[...hybrid.ranges, ...hybrid.podRanges].map(judgeRange),
  ]);
}

function judgePublic(context: CheckContext, cluster: Cluster, group: Compute): Verdict {
  const subject = computeSubject(group);
  const allowed = cluster.publicAccessCidrs;
  const { userData } = group;
  const usesProxy = reachesApiByProxy(cluster, group);
  const mayUseProxy = usesProxy || (!isBottlerocket(group) && (!isKnown(userData) || userData?.partial));
  const exits = exitsOf(context, group);
  const shut = exits.find(isShut);
  if (shut && !mayUseProxy) {
    const who = isBottlerocket(group) ? "Bottlerocket" : "With its host in NO_PROXY, the kubelet";
    const bypass = known(userData)?.proxy ? ` ${who} does not reach the API through the proxy.` : "";
    const message = `The API endpoint is public only, and the nodes have no way out: ${shut.why}.${bypass}`;
    return error(subject, message, USE_PRIVATE);
  }
  if (!isKnown(allowed)) return undecided(subject, lacking(allowed, "who may reach the public endpoint"));
  if (allowed.includes("0.0.0.0/0")) return passedIfRead(subject, ...(usesProxy ? [] : exits), shut && userData);
  if (shut || usesProxy || unreadIn(userData))
    return undecided(subject, "The address that the proxy comes from is not known.");
  return worstOf(
    subject,
    exits.map((exit) => (exit instanceof Unknown ? undecided(subject, exit) : judgeExit(subject, exit, allowed))),
  );
}

function isBottlerocket({ image, userData }: Compute): boolean {
  return image?.family === "bottlerocket" || known(userData)?.format === "toml";
}

/** Bottlerocket adds the API's host to NO_PROXY, whatever its settings say. */
function reachesApiByProxy(cluster: Cluster, group: Compute): boolean {
  const proxy = known(group.userData)?.proxy;
  if (!proxy || isBottlerocket(group)) return false;
  return !coversHost(known(proxy.noProxy) ?? [], settled(cluster.endpoint));
}

function judgeExit(subject: Subject, exit: Exit, allowed: readonly string[]): Verdict {
  const addresses = exit.via === "nat" ? known(exit.gateway?.publicAddresses) : undefined;
  const admits = (address: string): boolean => isAllowed(address, allowed);
  if (addresses?.length && addresses.every(admits)) return passed(subject);
  if (allowed.some(isPending) || (exit.via !== "internet" && !addresses?.length)) {
    return undecided(subject, "The addresses that the nodes come from cannot be compared with the allow-list.");
  }
  const source = addresses
    ? `their NAT gateway's address ${addresses.find((each) => !admits(each))}`
    : "their own public addresses";
  return error(subject, `The API endpoint is public only, and its allow-list leaves out ${source}.`, USE_PRIVATE);
}
