/** external-dns, with Route 53 and its registry of TXT records. */

import type { Ingress } from "kubernetes-types/networking/v1.d.ts";
import { as } from "../machines/boot.ts";
import { kubeOf } from "../pods/calls.ts";
import type { Process, Program } from "../pods/process.ts";
import { flagsOf, isDue } from "../pods/process.ts";
import type { RecordSet } from "./route53.ts";
import { changeRecords, isWithin, recordsOf, textRecord, type Zone, zonesOf } from "./route53.ts";

interface Endpoint {
  readonly name: string;
  readonly target: string;
  readonly resource: string;
}

function endpointsOf(process: Process): Endpoint[] {
  const { ingresses, services } = process.cluster.plane;
  const prefix = flagsOf(process, "annotation-prefix")[0] ?? "external-dns.alpha.kubernetes.io/";
  const domains = flagsOf(process, "domain-filter");
  const sources = flagsOf(process, "source").flatMap((source) =>
    (source === "ingress" ? ingresses.all() : source === "service" ? services.all() : []).map(
      (one) => [source, one as Ingress] as const,
    ),
  );
  return sources.flatMap(([source, { metadata, spec, status }]) => {
    const target = status?.loadBalancer?.ingress?.[0]?.hostname;
    const hosts = [
      ...(metadata?.annotations?.[`${prefix}hostname`]?.split(",") ?? []),
      ...(spec?.rules ?? []).flatMap(({ host }) => host ?? []),
    ];
    return [...new Set(hosts)]
      .filter((name) => domains.length === 0 || domains.some((domain) => isWithin(name, domain)))
      .flatMap((name) =>
        target ? { name: `${name}.`, target, resource: `${source}/${metadata?.namespace}/${metadata?.name}` } : [],
      );
  });
}

async function zonesFor(process: Process): Promise<Zone[]> {
  const [domains, ids] = [flagsOf(process, "domain-filter"), flagsOf(process, "zone-id-filter")];
  const takesParents = flagsOf(process, "aws-zone-match-parent").length > 0;
  const passes = ({ name }: Zone, domain: string): boolean =>
    isWithin(name, domain) || (takesParents && isWithin(domain, name));
  return (await zonesOf(process, "ListHostedZones"))
    .filter((zone) => domains.length === 0 || domains.some((domain) => passes(zone, domain)))
    .filter(({ id }) => ids.length === 0 || ids.includes(id));
}

/** An alias is marked as a CNAME. */
function markOf(process: Process, name: string): string {
  const prefix = flagsOf(process, "txt-prefix")[0] ?? "";
  const typed = prefix.includes("%{record_type}") ? prefix.replace("%{record_type}", "cname") : `${prefix}cname-`;
  return typed + name.replace(/^(\*|\\052)/, flagsOf(process, "txt-wildcard-replacement")[0] ?? "*");
}

async function sync(process: Process, zone: Zone, endpoints: readonly Endpoint[]): Promise<void> {
  const heritage = `heritage=external-dns,external-dns/owner=${flagsOf(process, "txt-owner-id")[0] ?? "default"},`;
  const records = await recordsOf(process, zone);
  const aliases = records.filter(({ Type }) => Type === "A");
  const isFor = ({ Name }: RecordSet, { name }: Endpoint): boolean => Name.replace("\\052", "*") === name;
  const missing = endpoints.filter((endpoint) => !aliases.some((alias) => isFor(alias, endpoint)));
  const made = missing.flatMap(({ name, target, resource }) => [
    {
      Name: name,
      Type: "A",
      AliasTarget: { HostedZoneId: "Z1H1FL5HABSF5", DNSName: target, EvaluateTargetHealth: "true" },
    },
    textRecord(markOf(process, name), `${heritage}external-dns/resource=${resource}`),
  ]);
  await changeRecords(process, zone, "CREATE", made);
  if (flagsOf(process, "policy")[0] !== "sync") return;
  const stale = aliases
    .filter((alias) => !endpoints.some((endpoint) => isFor(alias, endpoint)))
    .flatMap((alias) => {
      const mark = records.find(({ Name, Type }) => Type === "TXT" && Name === markOf(process, alias.Name));
      return mark?.ResourceRecords?.ResourceRecord[0]?.Value.includes(heritage) ? [alias, mark] : [];
    });
  await changeRecords(process, zone, "DELETE", stale);
}

async function work(process: Process): Promise<void> {
  const { state } = process;
  const endpoints = endpointsOf(process);
  const wanted = JSON.stringify(endpoints);
  // It has no finalizer, and looks only now and then, so its records outlive their Ingress for a while.
  if (state.synced === wanted || !isDue(state, "sync", flagsOf(process, "events").length > 0 ? 3000 : 15_000)) return;
  const zones = await zonesFor(process);
  for (const zone of zones)
    await sync(
      process,
      zone,
      endpoints.filter(({ name }) => zones.find((one) => isWithin(name, one.name)) === zone),
    );
  state.synced = wanted;
}

async function start(process: Process): Promise<void> {
  await kubeOf(process);
  await as("Failed to do run once: records retrieval failed", () => zonesFor(process));
}

export const EXTERNAL_DNS: Program = {
  image: /external-dns/,
  runsIn: ({ args = [] }) => args.includes("--provider=aws"),
  start,
  work,
};
