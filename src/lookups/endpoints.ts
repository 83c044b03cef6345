import { unlessDenied } from "../clients/aws/errors.ts";
import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { Lookups } from "../design/lookups.ts";
import { endpointServiceNames } from "../eks/endpoints.ts";
import type { Project } from "../project/project.ts";
import { type Problem, quote } from "../spec/faults.ts";
import type { Lock } from "../spec/lock.ts";
import { refuse } from "../spec/parse.ts";

type Offers = NonNullable<Lock["endpoints"]>;

/**
 * The name and the zones under which AWS offers each interface endpoint of a new VPC. What may not be read stays
 * unlocked, and is then asked for under its usual name in every zone.
 */
export async function lockEndpoints(
  aws: Aws,
  project: Project,
  { network }: Lookups,
  locked: Offers = {},
): Promise<Lock["endpoints"]> {
  if (network.brought) return undefined;
  const services = network.endpoints.map(({ service }) => service).filter((service) => service !== "s3");
  const unlocked = services.filter((service) => !locked[service]);
  const found = unlocked.length > 0 ? await unlessDenied(readOffers(aws, unlocked)) : {};
  const offers = services.map((service) => [service, locked[service] ?? found?.[service]] as const);
  const problems = offers.flatMap(([service, offer]) => {
    if (!offer) return found ? problem(project, service, `in ${aws.region}`, "Check its name") : [];
    if (network.zones?.some((zone) => offer.zones.includes(zone)) ?? true) return [];
    return problem(project, service, "in the VPC's zones", `Add one of ${offer.zones.join(", ")} to \`network.zones\``);
  });
  refuse(project, problems);
  const known = offers.flatMap(([service, offer]) => (offer ? [[service, offer] as const] : []));
  return known.length > 0 ? Object.fromEntries(known) : undefined;
}

function problem({ spec }: Project, service: string, where: string, cure: string): Problem {
  const index = spec.network?.endpoints?.indexOf(service) ?? -1;
  const fault = `AWS offers no VPC endpoint for ${quote(service)} ${where}`;
  return index < 0
    ? { path: ["network", "nat"], message: `${fault}, and with no NAT gateway the cluster needs one. Use \`single\`.` }
    : { path: ["network", "endpoints", index], message: `${fault}. ${cure}, or remove it.` };
}

async function readOffers(aws: Aws, services: readonly string[]): Promise<Offers> {
  const ec2 = await aws.ec2();
  // Given as `ServiceNames`, one that does not exist would fail the whole call.
  const Filters = [{ Name: "service-name", Values: services.flatMap((one) => endpointServiceNames(one, aws.region)) }];
  const details = await allPages(
    (NextToken) => ec2.describeVpcEndpointServices({ Filters, NextToken }),
    (page) => page.ServiceDetails,
  );
  const zonesByName = new Map(
    details.map(({ ServiceName, AvailabilityZones = [] }) => [ServiceName, AvailabilityZones]),
  );
  const offers: Offers = {};
  for (const service of services) {
    const name = endpointServiceNames(service, aws.region).find((candidate) => zonesByName.has(candidate));
    if (name) offers[service] = { name, zones: (zonesByName.get(name) ?? []).toSorted() };
  }
  return offers;
}
