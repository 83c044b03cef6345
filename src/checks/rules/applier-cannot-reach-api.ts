import { type Cluster, isComplete, isKnown, itemsOf, known, type SecurityGroupRule } from "../../facts/index.ts";
import type { CheckContext } from "../context.ts";
import { judgeFunction } from "../derive/applier-reach.ts";
import { clusterVpc } from "../derive/traffic.ts";
import { lacking, passed, type Rule, type Subject, subjectOf, undecided, type Verdict, warning } from "../rule.ts";

export const applierCannotReachApi: Rule = {
  id: "applier-cannot-reach-api",
  summary: "A root or a template writes to Kubernetes, and the API may be out of its reach",
  symptom: 'The cluster is built, and then the apply fails with "dial tcp: i/o timeout".',
  cause:
    "The kubernetes, kubectl and helm providers dial the API from wherever the apply runs. A private endpoint answers only inside the VPC and the networks that are joined to it, and only to what the control plane's security groups admit. A plan does not show where it will be applied, so there this is a warning. A template does show its Lambda function, which also needs an access entry, and a way to AWS and to its charts.",
  fix: "Apply from inside the network and admit that range on TCP 443, or turn on the public endpoint for your address. Run a function in private subnets that have a NAT gateway, with the cluster security group.",
  delays: "nothing",
  judges: [],
  check(context) {
    const { cluster, kubernetesProviders, appliers } = context.facts;
    if (!cluster) return [];
    const ofProviders = itemsOf(kubernetesProviders).map((provider) => {
      const subject = subjectOf(provider, "provider", provider.name);
      if (provider.hasOwnWay && cluster.publicAccess !== true)
        return undecided(subject, "A provider has a proxy or a host of its own, whose way to the API is not seen.");
      // It has just refreshed those objects over the way that stays.
      const isReached = provider.objectsInState > 0 && cluster.stage !== "planned";
      return isReached && !closesPublic(cluster) ? passed(subject) : judge(context, subject, cluster);
    });
    return [...ofProviders, ...itemsOf(appliers).map((applier) => judgeFunction(context, cluster, applier))];
  },
};

function closesPublic({ previous, publicAccess }: Cluster): boolean {
  return previous?.publicAccess === true && publicAccess === false;
}

function judge(context: CheckContext, subject: Subject, cluster: Cluster): Verdict {
  const { publicAccess, publicAccessCidrs } = cluster;
  if (!isKnown(publicAccess)) return undecided(subject, lacking(publicAccess, "how the API endpoint is reached"));
  if (publicAccess) {
    return known(publicAccessCidrs)?.includes("0.0.0.0/0")
      ? passed(subject)
      : undecided(subject, "The address that the apply comes from cannot be compared with the allow-list.");
  }
  const why = closesPublic(cluster) ? "this plan turns the public one off" : obstacleOf(context, cluster);
  if (!why) return undecided(subject, "The API endpoint is private, and the plan does not show where the apply runs.");
  return warning(subject, `It needs the private API endpoint, and ${why}.`, applierCannotReachApi.fix);
}

function obstacleOf(context: CheckContext, cluster: Cluster): string | undefined {
  const { routeTables, securityGroups } = context.facts;
  const isJoined = itemsOf(routeTables).some(({ routes }) => routes.items.some(({ via }) => via === "transit"));
  if (clusterVpc(context)?.stage === "planned" && !isJoined)
    return "the VPC is new and has no route to another network";
  const groups = [...(known(cluster.securityGroups) ?? [undefined]), cluster.clusterSecurityGroup];
  const lists = groups.map((id) => context.find(securityGroups, id)?.ingress);
  const isForeign = ({ peer }: SecurityGroupRule): boolean =>
    !isKnown(peer) || "cidr" in peer || context.find(securityGroups, peer.group)?.stage !== "planned";
  const isShut = lists.every((rules) => isComplete(rules) && !itemsOf(rules).some(isForeign));
  return isShut ? "the control plane's security groups admit only what this plan makes" : undefined;
}
