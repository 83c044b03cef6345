import { type Applier, type Cluster, isKnown, isPending, known, Unknown } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { error, lacking, passed, type Subject, subjectOf, undecided, type Verdict, worstOf } from "../rule.ts";
import { accessGap, entriesFor, finalRows, honoursAwsAuth, isAnyone, roleNamed, rowsFor } from "./access.ts";
import { type Exit, endpointFor, exitsOf, isAllowed, isShut } from "./egress.ts";
import { roleName } from "./subjects.ts";
import { clusterVpc, controlPlaneOf, isClosed, passage, tcp, whyClosed } from "./traffic.ts";

/** Unlike a plan, a template shows where its objects are applied from, and as whom. */
export function judgeFunction(context: CheckContext, cluster: Cluster, applier: Applier): Verdict {
  const subject = subjectOf(applier, "function", applier.name);
  return worstOf(subject, [judgeNetwork(context, subject, cluster, applier), judgeAccess(context, subject, applier)]);
}

function judgeNetwork(context: CheckContext, subject: Subject, cluster: Cluster, applier: Applier): Verdict {
  const { inVpc, subnets } = applier;
  if (!isKnown(inVpc)) return undecided(subject, lacking(inVpc, "where a function runs"));
  if (!isKnown(cluster.publicAccess) || !isKnown(cluster.privateAccess))
    return undecided(subject, lacking(cluster.publicAccess, "how the API endpoint is reached"));
  if (!inVpc) return judgeOutside(subject, cluster);
  if (applier.hasProxy) return undecided(subject, "A function has a proxy, whose way to the API is not seen.");
  const vpcs = (known(subnets) ?? []).map((id) => known(context.find(context.facts.subnets, id)?.vpc));
  if (vpcs.some((vpc) => vpc !== undefined && vpc !== clusterVpc(context)?.id))
    return undecided(subject, "A function runs in another VPC than the cluster's.");
  const exits = exitsOf(context, applier);
  return worstOf(subject, [
    ...(cluster.privateAccess ? [judgePrivate(context, subject, cluster, applier)] : []),
    ...exits.map((exit) => {
      if (exit instanceof Unknown) return undecided(subject, exit);
      if (!cluster.privateAccess) return judgePublic(subject, cluster, exit);
      return isShut(exit) ? judgeShutIn(context, subject, applier, exit.subnet) : passed(subject);
    }),
  ]);
}

const MOVE_IN = "Turn on the private endpoint, and run the function in the cluster's private subnets.";

function judgeOutside(subject: Subject, { publicAccess, publicAccessCidrs: allowed }: Cluster): Verdict {
  if (!publicAccess) return error(subject, "It runs outside the VPC, and the API endpoint is private.", MOVE_IN);
  if (known(allowed)?.includes("0.0.0.0/0")) return passed(subject);
  // Ranges this wide may be meant to hold all of AWS's addresses.
  if (!isKnown(allowed) || allowed.some((range) => isPending(range) || /\/\d$/.test(range)))
    return undecided(subject, "The address that a function comes from cannot be compared with the allow-list.");
  return error(subject, "It runs outside the VPC with no fixed address, and the API has an allow-list.", MOVE_IN);
}

function judgePrivate(context: CheckContext, subject: Subject, cluster: Cluster, applier: Applier): Verdict {
  const way = passage(context, applier, controlPlaneOf(cluster), tcp(443));
  if (!isClosed(way)) return way === "open" ? passed(subject) : undecided(subject, way);
  return error(
    subject,
    `It cannot reach the private API endpoint on TCP 443: ${whyClosed(way)}.`,
    "Give it the cluster security group, or allow TCP 443 from its own to the control plane's.",
  );
}

function judgePublic(subject: Subject, { publicAccessCidrs: allowed }: Cluster, exit: Exit): Verdict {
  if (isShut(exit))
    return error(subject, `The API endpoint is public only, and it has no way out of ${exit.subnet}.`, MOVE_IN);
  if (known(allowed)?.includes("0.0.0.0/0")) return passed(subject);
  const addresses = exit.via === "nat" ? known(exit.gateway?.publicAddresses) : undefined;
  if (isKnown(allowed) && addresses?.length) {
    if (addresses.every((address) => isAllowed(address, allowed))) return passed(subject);
    const message = "The API endpoint is public only, and its allow-list leaves out the function's NAT gateway.";
    if (!allowed.some(isPending)) return error(subject, message, MOVE_IN);
  }
  return undecided(subject, "The address that a function comes from cannot be compared with the allow-list.");
}

/** Hosts that are certain to be on the internet. Any other repository may be a mirror inside the network. */
const PUBLIC_REPOSITORY = /\/\/([\w.-]+\.github\.io|public\.ecr\.aws|ghcr\.io|quay\.io|charts\.[\w-]+\.io)(\/|$)/;

function judgeShutIn(context: CheckContext, subject: Subject, applier: Applier, subnet: string): Verdict {
  const ways = applier.services.map((service) => endpointFor(context, applier, subnet, service));
  const missing = ways.filter((way) => typeof way === "string");
  const shut = `It has no way out of ${subnet}`;
  if (missing.length > 0) {
    const fix = "Run it in subnets that have a NAT gateway, or add those endpoints.";
    return error(subject, `${shut}, and no VPC endpoint for ${inWords(missing)}.`, fix);
  }
  const repository = applier.repositories.find((each) => PUBLIC_REPOSITORY.test(each));
  if (repository) {
    const fix = "Copy the chart to ECR or ship it as an asset, or give the subnets a NAT gateway.";
    return error(subject, `${shut}, so it cannot fetch a chart from ${repository}.`, fix);
  }
  const gap = ways.find((way) => way instanceof Unknown);
  if (gap) return undecided(subject, gap);
  return applier.repositories.length > 0
    ? undecided(subject, "A function has no way out, and a chart's repository may lie outside the network.")
    : passed(subject);
}

function judgeAccess(context: CheckContext, subject: Subject, { role, isCreator }: Applier): Verdict {
  const { cluster, accessEntries } = context.facts;
  if (!isKnown(role)) return undecided(subject, lacking(role, "the role of a function"));
  const hasRow = honoursAwsAuth(context) && rowsFor(context)(role).length > 0;
  if (entriesFor(context)(role)[0] || hasRow || (isCreator && cluster?.creatorIsAdmin === true)) return passed(subject);
  const gap = accessGap(context);
  if (gap) return undecided(subject, gap);
  const principals = [
    ...(accessEntries?.items ?? []).map(({ principal }) => principal),
    ...finalRows(context).map(({ arn }) => arn),
  ];
  // A role that the templates do not make may be the one that deploys them.
  const mayBeCreator = cluster?.creatorIsAdmin !== false && !roleNamed(context)(role)[0];
  if (mayBeCreator || [role, ...principals].some((arn) => isAnyone(context, arn)))
    return undecided(subject, "The input does not show whether a function's role may enter the cluster.");
  return error(
    subject,
    `It enters the cluster as ${roleName(role)}, which has no access entry.`,
    "Give that role an administrator's access entry, and make the manifests and charts depend on it.",
  );
}
