import { allPages } from "../../src/clients/aws/pages.ts";
import type { Aws } from "../../src/clients/aws/session.ts";
import { recordsIn } from "../../src/deploy/destroying/dns-records.ts";

export async function recordNamesIn(aws: Aws, zone: string): Promise<string[]> {
  const route53 = await aws.route53();
  const zones = await allPages(
    (Marker) => route53.listHostedZones({ Marker }),
    (page) => page.HostedZones,
  );
  const found = zones.find(({ Name, Config }) => Name === `${zone}.` && !Config?.PrivateZone);
  if (!found) throw new Error(`The account has no public hosted zone ${zone}.`);
  return (await recordsIn(route53, found.Id)).map(({ Name }) => String(Name));
}
