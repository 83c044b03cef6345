import {
  type Cluster,
  isKnown,
  isPending,
  itemsOf,
  known,
  type NodeGroup,
  settled,
  Unknown,
  unreadIn,
} from "../../facts/index.ts";
import { cidrContains, parseCidr } from "../../values/cidr.ts";
import type { CheckContext } from "../context.ts";
import { type Exit, exitsOf, isShut } from "../derive/egress.ts";
import { coversHost } from "../derive/no-proxy.ts";
import { groupSubject } from "../derive/subjects.ts";
import { controlPlaneOf, isClosed, passage, tcp, whyClosed } from "../derive/traffic.ts";
import {
  error,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  type Subject,
  undecided,
  type Verdict,
  worstOf,
} from "../rule.ts";

export const apiEndpointUnreachable: Rule = {
  id: "api-endpoint-unreachable",
  summary: "Nodes cannot reach the Kubernetes API",
  symptom: "Nodes never join.",
  cause:
    "Private access is on and port 443 of the control plane is closed to the nodes, or it is off and the public endpoint's allow-list leaves out the addresses that the nodes come from. A proxy is no way to it where NO_PROXY holds its host, as on Bottlerocket it always does.",
  fix: "Turn on private access, and give the nodes the cluster security group or allow TCP 443 from theirs.",
  delays: "anything",
  judges: ["nodeGroups"],
  hides: ["addon-cannot-schedule"],
  *check(context) {
    const { cluster, nodeGroups } = context.facts;
    if (!cluster) return;
    for (const group of itemsOf(nodeGroups)) {
      if (!isKnown(cluster.privateAccess)) {
        yield undecided(groupSubject(group), lacking(cluster.privateAccess, "how the API endpoint is reached"));
      } else yield (cluster.privateAccess ? judgePrivate : judgePublic)(context, cluster, group);
    }
  },
};

const USE_PRIVATE = "Turn on the cluster's private endpoint access.";

function judgePrivate(context: CheckContext, cluster: Cluster, group: NodeGroup): Verdict {
  const subject = groupSubject(group);
  const way = passage(context, group, controlPlaneOf(cluster), tcp(443));
  if (!isClosed(way)) return way === "open" ? passed(subject) : undecided(subject, way);
  return error(
    subject,
    `Its nodes cannot reach the private API endpoint on TCP 443: ${whyClosed(way)}.`,
    "Allow TCP 443 from the nodes' security group to the control plane's, or give the nodes the cluster security group.",
  );
}

function judgePublic(context: CheckContext, cluster: Cluster, group: NodeGroup): Verdict {
  const subject = groupSubject(group);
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

function isBottlerocket({ image, userData }: NodeGroup): boolean {
  return image?.family === "bottlerocket" || known(userData)?.format === "toml";
}

/** Bottlerocket adds the API's host to NO_PROXY, whatever its settings say. */
function reachesApiByProxy(cluster: Cluster, group: NodeGroup): boolean {
  const proxy = known(group.userData)?.proxy;
  if (!proxy || isBottlerocket(group)) return false;
  return !coversHost(known(proxy.noProxy) ?? [], settled(cluster.endpoint));
}

function judgeExit(subject: Subject, exit: Exit, allowed: readonly string[]): Verdict {
  const addresses = exit.via === "nat" ? known(exit.gateway?.publicAddresses) : undefined;
  const admits = (address: string): boolean =>
    allowed.some((text) => {
      const [range, inner] = [parseCidr(text), parseCidr(address)];
      return range && inner ? cidrContains(range, inner) : text.startsWith(address);
    });
  if (addresses?.length && addresses.every(admits)) return passed(subject);
  if (allowed.some(isPending) || (exit.via !== "internet" && !addresses?.length)) {
    return undecided(subject, "The addresses that the nodes come from cannot be compared with the allow-list.");
  }
  const source = addresses
    ? `their NAT gateway's address ${addresses.find((each) => !admits(each))}`
    : "their own public addresses";
  return error(subject, `The API endpoint is public only, and its allow-list leaves out ${source}.`, USE_PRIVATE);
}
