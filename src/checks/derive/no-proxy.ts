import { isPending, known, settled, unreadIn } from "../../facts/index.ts";
import { type Cidr, cidrContains, formatCidr, hostAt, parseCidr } from "../../values/cidr.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { error, lacking, passed, passedIfRead, type Subject, undecided, type Verdict, warning } from "../rule.ts";
import { clusterVpc, vpcRanges } from "./traffic.ts";

const METADATA = "169.254.169.254";
const POD_IDENTITY_AGENT = { ipv4: "169.254.170.23", ipv6: "fd00:ec2::23" };

/** EKS picks one of these where the cluster names no service range. */
const DEFAULT_SERVICE_RANGES = { ipv4: ["172.20.0.0/16", "10.100.0.0/16"], ipv6: ["fd00::/8"] };

/** Judges a NO_PROXY list as Go's programs read it. */
export function judgeNoProxy(
  context: CheckContext,
  subject: Subject,
  entries: readonly string[],
  needs: { readonly apiHost: boolean; readonly podIdentity?: boolean },
): Verdict {
  const { cluster } = context.facts;
  if (entries.includes("*")) return passed(subject);
  const family = known(cluster?.ipFamily) ?? "ipv4";
  const agent = POD_IDENTITY_AGENT[family];
  const ranges = rangesIn(entries);
  const covers = (inner: Cidr | undefined): boolean =>
    inner !== undefined && ranges.some((range) => cidrContains(range, inner));
  // Pods dial the API by the first address of the service range.
  const coversApi = (text: string): boolean => {
    const range = parseCidr(text);
    return range === undefined || covers(parseCidr(hostAt(range, 1)));
  };
  const services = settled(cluster?.serviceCidr);
  const hasServices = (services ? [services] : DEFAULT_SERVICE_RANGES[family]).some(coversApi);
  // Only a cluster that is yet to be made, and names no range, is sure to get one of the defaults.
  const isInDoubt = !services && (cluster?.stage !== "planned" || unreadIn(cluster.serviceCidr) !== undefined);
  const lacksServices = !hasServices && !entries.includes(known(cluster?.serviceCidr) ?? "?");
  const vital = [
    ...(covers(parseCidr(METADATA)) ? [] : [`instance metadata (${METADATA})`]),
    ...(!needs.podIdentity || covers(parseCidr(agent)) ? [] : [`the Pod Identity agent (${agent})`]),
    ...(lacksServices && !isInDoubt ? [`the service range${services ? ` (${services})` : ""}`] : []),
  ];
  const advised = [
    ...vpcRanges(context)
      .filter((range) => !covers(range))
      .map((range) => `the VPC (${formatCidr(range)})`),
    ...(needs.apiHost && cluster?.privateAccess === true && !coversHost(entries, settled(cluster.endpoint))
      ? ["the private API host"]
      : []),
  ];
  const missing = [...vital, ...advised];
  if (missing.length === 0 && lacksServices && !entries.some(isPending))
    return undecided(subject, lacking(cluster?.serviceCidr, "the cluster's range for Services"));
  if (missing.length === 0) return passedIfRead(subject, clusterVpc(context)?.cidrs);
  if (entries.some(isPending)) {
    // What is filled in later is the cluster's host or a range, so only the fixed addresses are still in doubt.
    const lacksFixed = vital.some((name) => name.includes(METADATA) || name.includes(agent));
    return lacksFixed ? undecided(subject, "Part of NO_PROXY is not known until the apply.") : passed(subject);
  }
  return (vital.length > 0 ? error : warning)(
    subject,
    `Its NO_PROXY lacks ${inWords(missing)}.`,
    `Add ${missing.length > 1 ? "them" : "it"} to NO_PROXY.`,
  );
}

/** An address may have a port, and one of IPv6 then has brackets. */
function rangesIn(entries: readonly string[]): Cidr[] {
  return entries.flatMap((entry) => parseCidr(entry) ?? parseCidr(entry.replace(/^\[|\]?(:\d+)?$/g, "")) ?? []);
}

/** Auto Mode's nodes do not reach the cluster through their proxy, so only this is left to exempt. */
export function judgeMetadata(subject: Subject, entries: readonly string[]): Verdict {
  const address = parseCidr(METADATA);
  const isExempt = entries.includes("*") || rangesIn(entries).some((range) => address && cidrContains(range, address));
  if (isExempt) return passed(subject);
  return warning(subject, `Its noProxy lacks instance metadata (${METADATA}).`, "Add it to the class's noProxy.");
}

export function coversHost(entries: readonly string[], endpoint: string | undefined): boolean {
  const host = endpoint?.replace("https://", "").toLowerCase();
  return entries.some((entry) => {
    const domain = entry.toLowerCase().replace(/^\*?\./, "");
    if (!host) return /(^|eks\.)amazonaws\.com(\.cn)?$|api\.aws$/.test(domain);
    return host === domain || host.endsWith(`.${domain}`);
  });
}
