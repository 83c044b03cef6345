import { isKnown } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import { clusterSubject } from "../derive/subjects.ts";
import { clusterVpc } from "../derive/traffic.ts";
import { error, labelOf, lacking, passed, type Rule, subjectOf, undecided } from "../rule.ts";

export const vpcDns: Rule = {
  id: "vpc-dns",
  summary: "DNS support or DNS host names are off in the VPC",
  symptom: "Nodes never join, and EFS names do not resolve.",
  cause:
    "Nodes are named after their private DNS names, and the private endpoint, VPC endpoints and EFS are found through the VPC's resolver. Host names are off by default in a new VPC.",
  fix: "Turn on enableDnsSupport and enableDnsHostnames.",
  delays: "anything",
  judges: [],
  hides: ["addon-cannot-schedule"],
  check(context) {
    const { cluster } = context.facts;
    if (!cluster) return [];
    const vpc = clusterVpc(context);
    const ofCluster = clusterSubject(cluster);
    const subject = vpc ? subjectOf(vpc, "VPC", vpc.id, [labelOf(ofCluster)]) : ofCluster;
    const settings = Object.entries({ enableDnsSupport: vpc?.dnsSupport, enableDnsHostnames: vpc?.dnsHostnames });
    const off = inWords(settings.filter(([, value]) => value === false).map(([name]) => name));
    if (off) return [error(subject, `It has ${off} turned off.`, `Turn on ${off}.`)];
    const unread = settings.find(([, value]) => !isKnown(value));
    return [unread ? undecided(subject, lacking(unread[1], "the VPC's settings")) : passed(subject)];
  },
};
