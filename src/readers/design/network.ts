import type { NewVpc, Subnets, Tier } from "../../design/network.ts";
import { subnetTag } from "../../eks/tags.ts";
import {
  all,
  type Fact,
  type Facts,
  type Id,
  type NatGateway,
  pending,
  type Route,
  type RouteTable,
  type SecurityGroup,
  type Subnet,
  some,
  type VpcEndpoint,
} from "../../facts/index.ts";
import type { Location } from "../../values/finding.ts";
import { NOT_READ, type Reading } from "./reading.ts";

const NEW_VPC = pending("vpc");
const ENDPOINTS_GROUP = pending("endpoints_security_group");
const TIERS: readonly Tier[] = ["private", "public"];
const ANYWHERE = "0.0.0.0/0";

const subnetId = (tier: Tier, zone: number): Id => pending(`subnet.${tier}.${zone}`);
const tableId = (tier: Tier, zone: number): Id => pending(`route_table.${tier}.${zone}`);
const natId = (zone: number): Id => pending(`nat_gateway.${zone}`);

export function vpcOf({ design: { network } }: Reading): Fact<Id> {
  return network.brought ? (network.id ?? NOT_READ) : NEW_VPC;
}

export function subnetsOf({ design: { network }, live }: Reading, subnets: Subnets): Fact<readonly Id[]> {
  if (typeof subnets !== "string") return subnets;
  if (network.brought || subnets === "cluster") return live.cluster?.subnets ?? NOT_READ;
  return network.ranges[subnets].map((_, zone) => subnetId(subnets, zone));
}

export function newNetworkFacts({ design: { network }, locate }: Reading): Facts {
  if (network.brought) return {};
  const location = locate(["network"]);
  const zones = Array.from({ length: network.zoneCount }, (_, zone) => zone);
  const natZones = { none: [], single: [0], "per-zone": zones }[network.nat];
  const endpoints = all(network.endpoints.map(({ serviceName }) => endpointOf(serviceName, zones)));
  const stage = "planned";
  return {
    vpcs: all([
      { id: NEW_VPC, stage, location, cidrs: all([network.cidr]), dnsSupport: true, dnsHostnames: true, endpoints },
    ]),
    subnets: all(TIERS.flatMap((tier) => zones.map((zone) => subnetOf(network, tier, zone, location)))),
    routeTables: all(TIERS.flatMap((tier) => zones.map((zone) => tableOf(network, tier, zone, location)))),
    natGateways: all(natZones.map(natOf)),
    securityGroups: some([endpointsGroup(network, location)], NOT_READ.reason),
  };
}

function subnetOf(network: NewVpc, tier: Tier, zone: number, location: Location): Subnet {
  return {
    id: subnetId(tier, zone),
    stage: "planned",
    location,
    vpc: NEW_VPC,
    cidr: network.ranges[tier][zone],
    zone: network.zones?.[zone] ?? pending(`zone.${zone}`),
    publicIps: tier === "public",
    routeTable: tableId(tier, zone),
    tags: subnetTag(tier),
  };
}

function tableOf({ nat }: NewVpc, tier: Tier, zone: number, location: Location): RouteTable {
  const throughNat: Route[] =
    nat === "none" ? [] : [{ destination: ANYWHERE, via: "nat", target: natId(nat === "single" ? 0 : zone) }];
  const routes: Route[] = tier === "public" ? [{ destination: ANYWHERE, via: "internet" }] : throughNat;
  return { id: tableId(tier, zone), stage: "planned", location, routes: all(routes) };
}

function natOf(zone: number): NatGateway {
  const publicAddresses = [pending(`nat_address.${zone}`)];
  return { id: natId(zone), stage: "planned", subnet: subnetId("public", zone), publicAddresses };
}

function endpointOf(service: string, zones: readonly number[]): VpcEndpoint {
  const endpoint = { id: pending(`endpoint.${service}`), stage: "planned", service } as const;
  return service.endsWith(".s3")
    ? { ...endpoint, type: "gateway", routeTables: zones.map((zone) => tableId("private", zone)) }
    : { ...endpoint, type: "interface", privateDns: true, securityGroups: [ENDPOINTS_GROUP] };
}

function endpointsGroup({ cidr }: NewVpc, location: Location): SecurityGroup {
  const ingress = all([{ protocol: "tcp", ports: { from: 443, to: 443 }, peer: { cidr } } as const]);
  return { id: ENDPOINTS_GROUP, stage: "planned", location, ingress, egress: all([]), tags: {} };
}
