import type { HostedZone, ResourceRecordSet, Route53 } from "@aws-sdk/client-route-53";
import { allPages } from "../../clients/aws/pages.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { TXT_PREFIX, WILDCARD } from "../../eks/controllers/external-dns.ts";
import { EVERYTHING } from "../../eks/presets/reach.ts";
import { isDomain, isUnder } from "../../eks/presets/zones.ts";
import type { DnsOwner } from "../../values/install.ts";
import type { Leftover } from "./leftover.ts";

export interface LeftRecord extends Leftover {
  /** What external-dns made it for, such as `ingress/shop/web`. */
  readonly resource: string;
}

const MARK_NAME = new RegExp(`^${TXT_PREFIX.replace(".", "\\.").replace("%{record_type}", "(\\w+)")}(.+)$`);

/** The records that one external-dns has marked as its own. It has no finalizer, so they outlive a quick removal. */
export async function leftRecords(aws: Aws, owner: DnsOwner): Promise<LeftRecord[]> {
  const route53 = await aws.route53();
  const zones = await allPages(
    (Marker) => route53.listHostedZones({ Marker }),
    (page) => page.HostedZones,
  );
  const found: LeftRecord[] = [];
  for (const { Id: HostedZoneId } of zones.filter((zone) => mayHold(zone, owner))) {
    for (const { name, resource, records } of ownedIn(await recordsIn(route53, HostedZoneId), owner.id)) {
      const Changes = records.map((ResourceRecordSet) => ({ Action: "DELETE" as const, ResourceRecordSet }));
      const remove = (): Promise<unknown> =>
        route53.changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
      found.push({ subject: `DNS record ${name}`, resource, remove });
    }
  }
  return found;
}

function mayHold({ Id = "", Name = "" }: HostedZone, { zones }: DnsOwner): boolean {
  return zones.some((zone) =>
    isDomain(zone) ? isUnder(zone, Name) || isUnder(Name, zone) : zone === EVERYTHING || Id.endsWith(`/${zone}`),
  );
}

export async function recordsIn(route53: Route53, HostedZoneId: string | undefined): Promise<ResourceRecordSet[]> {
  const records: ResourceRecordSet[] = [];
  for (let start = {}; ; ) {
    const page = await route53.listResourceRecordSets({ HostedZoneId, ...start });
    records.push(...(page.ResourceRecordSets ?? []));
    if (!page.IsTruncated) return records;
    const { NextRecordName: StartRecordName, NextRecordType: StartRecordType, NextRecordIdentifier } = page;
    start = { StartRecordName, StartRecordType, StartRecordIdentifier: NextRecordIdentifier };
  }
}

interface Owned {
  readonly name: string;
  readonly resource: string;
  /** With the TXT records that mark them. */
  readonly records: readonly ResourceRecordSet[];
}

/** By name. A record counts only if a mark names both its type and its set. */
export function ownedIn(records: readonly ResourceRecordSet[], id: string): Owned[] {
  const owned = new Map<string, Owned>();
  for (const mark of records.filter(({ Type }) => Type === "TXT")) {
    const labels = mark.ResourceRecords?.[0]?.Value?.replaceAll('"', "").split(",") ?? [];
    const [, type, marked] = MARK_NAME.exec(mark.Name ?? "") ?? [];
    if (!type || !marked || !labels.includes(`external-dns/owner=${id}`)) continue;
    const name = (marked.startsWith(`${WILDCARD}.`) ? `*${marked.slice(WILDCARD.length)}` : marked).replace(/\.$/, "");
    const isMarked = ({ Name = "", Type, AliasTarget, SetIdentifier }: ResourceRecordSet): boolean =>
      // Route 53 spells a wildcard in octal, and external-dns takes an alias for a CNAME.
      Name.replace("\\052", "*") === `${name}.` &&
      SetIdentifier === mark.SetIdentifier &&
      (Type === type.toUpperCase() || (type === "cname" && Type === "A" && AliasTarget !== undefined));
    const resource = labels.find((label) => label.startsWith("external-dns/resource="))?.split("=")[1] ?? "";
    const all = new Set([...(owned.get(name)?.records ?? []), ...records.filter(isMarked), mark]);
    owned.set(name, { name, resource, records: [...all] });
  }
  return [...owned.values()];
}
