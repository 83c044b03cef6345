import type { Condition, Statement } from "../../iam/policy.ts";
import { EVERYTHING } from "./reach.ts";
import { allow, arns, type PresetScope } from "./scope.ts";

/** Anything else is an id: in the CDK it may be a token. */
export function isDomain(zone: string): boolean {
  return /^[a-z0-9_-]/.test(zone);
}

/**
 * An ARN holds only a zone's id, so a domain limits the names of the records that change instead. Reading has no such
 * condition, and the domain may lie in any zone.
 */
export function onZones(scope: PresetScope, reads: readonly string[], condition?: Condition): Statement[] {
  const given = scope.zones ?? [];
  const zones = given.includes(EVERYTHING) ? [EVERYTHING] : [...new Set(given)];
  const all = route53(scope, "hostedzone/*");
  const byId = zones.filter((zone) => !isDomain(zone)).flatMap((id) => route53(scope, `hostedzone/${id}`));
  const domains = zones.filter(isDomain).map((domain) => domain.replace(/\.$/, ""));
  const names = domains.flatMap((domain) => [domain, `*.${domain}`]);
  const named = { "ForAllValues:StringLike": { "route53:ChangeResourceRecordSetsNormalizedRecordNames": names } };
  const change = "route53:ChangeResourceRecordSets";
  return [
    ...(zones.length > 0 ? [allow(reads, names.length > 0 ? all : byId)] : []),
    ...(byId.length > 0 ? [allow(change, byId, condition)] : []),
    ...(names.length > 0 ? [allow(change, all, { ...condition, ...named })] : []),
  ];
}

export function route53(scope: PresetScope, resource: string): string[] {
  return arns({ ...scope, region: "", account: "" }, "route53", resource);
}

/** Whether a name is the domain, or lies under it. Either may end in a dot. */
export function isUnder(name: string, domain: string): boolean {
  const dotted = (text: string): string => `.${text.toLowerCase().replace(/\.$/, "")}`;
  return dotted(name).endsWith(dotted(domain));
}
