import type { Table } from "../account/view.ts";
import { awsOf } from "../pods/calls.ts";
import type { Process } from "../pods/process.ts";

/** Route 53, as a pod calls it. */

export interface Zone {
  readonly id: string;
  readonly name: string;
}

export interface RecordSet {
  readonly Name: string;
  readonly Type: string;
  readonly TTL?: string;
  readonly ResourceRecords?: { readonly ResourceRecord: ReadonlyArray<{ readonly Value: string }> };
  readonly AliasTarget?: Table<string>;
}

export function isWithin(name: string, domain: string): boolean {
  const dotted = (text: string): string => `.${text.replace(/\.$/, "")}`;
  return dotted(name).endsWith(dotted(domain));
}

/** The longest name first, so that the first zone which holds a name is its own. */
export async function zonesOf(process: Process, action: "ListHostedZones" | "ListHostedZonesByName"): Promise<Zone[]> {
  type Answer = { HostedZones: { HostedZone?: Array<{ Id: string; Name: string }> } };
  const { HostedZones } = await awsOf<Answer>(process, { service: "route53", action, input: {} });
  const zones = (HostedZones.HostedZone ?? []).map(({ Id, Name }) => ({ id: Id.replace(/.*\//, ""), name: Name }));
  return zones.sort((a, b) => b.name.length - a.name.length);
}

export async function recordsOf(process: Process, { id: Id }: Zone): Promise<readonly RecordSet[]> {
  type Answer = { ResourceRecordSets: { ResourceRecordSet?: RecordSet[] } };
  const answer = await awsOf<Answer>(process, { service: "route53", action: "ListResourceRecordSets", input: { Id } });
  return answer.ResourceRecordSets.ResourceRecordSet ?? [];
}

export async function changeRecords(
  process: Process,
  { id: Id }: Zone,
  Action: string,
  records: readonly RecordSet[],
): Promise<void> {
  const Change = records.map((ResourceRecordSet) => ({ Action, ResourceRecordSet }));
  if (Change.length > 0)
    await awsOf(process, {
      service: "route53",
      action: "ChangeResourceRecordSets",
      input: { Id, ChangeBatch: { Changes: { Change } } },
    });
}

export function textRecord(Name: string, text: string): RecordSet {
  return { Name, Type: "TXT", TTL: "300", ResourceRecords: { ResourceRecord: [{ Value: `"${text}"` }] } };
}
