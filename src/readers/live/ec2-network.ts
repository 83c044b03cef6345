import type * as sdk from "@aws-sdk/client-ec2";
import { answered } from "../../clients/aws/answers.ts";
import { allPages } from "../../clients/aws/pages.ts";
import {
  all,
  type Cluster,
  type DhcpOptions,
  type Fact,
  type Facts,
  known,
  type Listing,
  mapFact,
  type NatGateway,
  type Route,
  type RouteTable,
  type SecurityGroup,
  type SecurityGroupRule,
  type Subnet,
  Unknown,
  unknown,
  type Vpc,
  type VpcEndpoint,
} from "../../facts/index.ts";
import { type Answer, type Calls, listingOf, tagsOf, unread } from "./calls.ts";

export type NetworkFacts = Required<Pick<Facts, "vpcs" | "subnets" | "routeTables" | "natGateways" | "securityGroups">>;

/** EC2 answers in one piece unless it is given a page size, and a large account's answer then times out. */
export const PAGE = { MaxResults: 100 } as const;

export function inVpc(vpc: string): sdk.Filter[] {
  return [{ Name: "vpc-id", Values: [vpc] }];
}

export function vpcOf(calls: Calls, { name, vpc }: Cluster): Answer<string> {
  return known(vpc) || calls.miss(`EKS names no VPC for cluster ${name}.`);
}

/** A whole VPC, in a fixed number of listings. */
export async function readNetwork(calls: Calls, vpc: Answer<string>): Promise<NetworkFacts> {
  if (vpc instanceof Unknown) {
    const none = unread<never>(vpc);
    return { vpcs: none, subnets: none, routeTables: none, natGateways: none, securityGroups: none };
  }
  const ec2 = await calls.aws.ec2();
  const query = { Filters: inVpc(vpc), ...PAGE };
  const [vpcs, subnets, tables, gateways, groups] = await Promise.all([
    readVpc(calls, vpc),
    calls.ask("ec2:DescribeSubnets", () =>
      allPages(
        (NextToken) => ec2.describeSubnets({ ...query, NextToken }),
        (page) => page.Subnets,
      ),
    ),
    calls.ask("ec2:DescribeRouteTables", () =>
      allPages(
        (NextToken) => ec2.describeRouteTables({ ...query, NextToken }),
        (page) => page.RouteTables,
      ),
    ),
    calls.ask("ec2:DescribeNatGateways", () =>
      allPages(
        (NextToken) => ec2.describeNatGateways({ Filter: inVpc(vpc), ...PAGE, NextToken }),
        (page) => page.NatGateways,
      ),
    ),
    calls.ask("ec2:DescribeSecurityGroups", () =>
      allPages(
        (NextToken) => ec2.describeSecurityGroups({ ...query, NextToken }),
        (page) => page.SecurityGroups,
      ),
    ),
  ]);
  return {
    vpcs,
    subnets: listingOf(subnets, (subnet) => subnetOf(subnet, tables)),
    routeTables: listingOf(tables, routeTableOf),
    natGateways: listingOf(gateways, natGatewayOf),
    securityGroups: listingOf(groups, securityGroupOf),
  };
}

async function readVpc(calls: Calls, id: string): Promise<Listing<Vpc>> {
  const ec2 = await calls.aws.ec2();
  const attribute = (Attribute: sdk.VpcAttributeName): Promise<Answer<sdk.DescribeVpcAttributeResult | null>> =>
    calls.lookUp("ec2:DescribeVpcAttribute", () => ec2.describeVpcAttribute({ VpcId: id, Attribute }));
  const [vpc, support, hostnames, endpoints] = await Promise.all([
    calls.lookUp("ec2:DescribeVpcs", async () => (await ec2.describeVpcs({ VpcIds: [id] })).Vpcs?.[0]),
    attribute("enableDnsSupport"),
    attribute("enableDnsHostnames"),
    calls.ask("ec2:DescribeVpcEndpoints", () =>
      allPages(
        (NextToken) => ec2.describeVpcEndpoints({ Filters: inVpc(id), ...PAGE, NextToken }),
        (page) => page.VpcEndpoints,
      ),
    ),
  ]);
  if (vpc === null) return all([{ id, missing: true }]);
  // In a VPC that another account shares, its owner's endpoints serve this account too, but are not listed to it.
  const shared = !(vpc instanceof Unknown) && vpc.OwnerId !== undefined && vpc.OwnerId !== calls.caller.account;
  const listed = listingOf(endpoints, endpointOf);
  return all([
    {
      id,
      cidrs: vpc instanceof Unknown ? unread(vpc) : all(rangesOf(vpc)),
      dnsSupport: mapFact(support, (answer) => answer?.EnableDnsSupport?.Value),
      dnsHostnames: mapFact(hostnames, (answer) => answer?.EnableDnsHostnames?.Value),
      dhcp: vpc instanceof Unknown ? { domainName: vpc, servers: vpc } : await readDhcp(calls, vpc),
      endpoints: shared ? { ...listed, complete: unknown(`Another account owns ${id}, and its endpoints.`) } : listed,
    },
  ]);
}

async function readDhcp(calls: Calls, { DhcpOptionsId: id }: sdk.Vpc): Promise<DhcpOptions | undefined> {
  // "default" is EC2's word for no set at all.
  if (!id || id === "default") return undefined;
  const ec2 = await calls.aws.ec2();
  const options = await calls.lookUp(
    "ec2:DescribeDhcpOptions",
    async () => (await ec2.describeDhcpOptions({ DhcpOptionsIds: [id] })).DhcpOptions?.[0],
  );
  if (options === null) return undefined;
  if (options instanceof Unknown) return { domainName: options, servers: options };
  const valuesOf = (key: string): string[] =>
    options.DhcpConfigurations?.find(({ Key }) => Key === key)?.Values?.flatMap(({ Value }) => Value ?? []) ?? [];
  return {
    domainName: valuesOf("domain-name").join(" ") || null,
    servers: valuesOf("domain-name-servers").flatMap((value) => value.split(/\s*,\s*/)),
  };
}

function rangesOf({ CidrBlock, CidrBlockAssociationSet = [] }: sdk.Vpc): string[] {
  const secondary = CidrBlockAssociationSet.filter(({ CidrBlockState }) => CidrBlockState?.State === "associated");
  return [...new Set([CidrBlock, ...secondary.map((block) => block.CidrBlock)].filter((range) => range !== undefined))];
}

function endpointOf(endpoint: sdk.VpcEndpoint): VpcEndpoint[] {
  // The API's model has these states capitalised, and the service answers in lower case.
  if (!/^(available|pending)$/i.test(endpoint.State ?? "")) return [];
  const shared = {
    id: answered(endpoint.VpcEndpointId, "an endpoint's id"),
    service: answered(endpoint.ServiceName, "an endpoint's service"),
    serviceRegion: endpoint.ServiceRegion,
  };
  if (endpoint.VpcEndpointType === "Gateway") {
    return [{ ...shared, type: "gateway", routeTables: endpoint.RouteTableIds ?? [] }];
  }
  const securityGroups = (endpoint.Groups ?? []).flatMap(({ GroupId }) => GroupId ?? []);
  const privateDns =
    endpoint.PrivateDnsEnabled ||
    unknown("An endpoint's private DNS is off, and hosted zones, which may stand in, are not read.");
  return [{ ...shared, type: "interface", privateDns, securityGroups }];
}

function subnetOf(subnet: sdk.Subnet, tables: Answer<sdk.RouteTable[]>): Subnet {
  return {
    id: answered(subnet.SubnetId, "a subnet's id"),
    vpc: subnet.VpcId,
    cidr: subnet.CidrBlock,
    ipv6Cidr:
      subnet.Ipv6CidrBlockAssociationSet?.find(({ Ipv6CidrBlockState }) =>
        Ipv6CidrBlockState?.State?.startsWith("associat"),
      )?.Ipv6CidrBlock ?? null,
    assignsIpv6: subnet.AssignIpv6AddressOnCreation,
    zone: subnet.AvailabilityZone,
    zoneId: subnet.AvailabilityZoneId,
    publicIps: subnet.MapPublicIpOnLaunch,
    freeAddresses: subnet.AvailableIpAddressCount,
    routeTable: mapFact(tables, (list) => tableInEffect(list, subnet)),
    tags: tagsOf(subnet.Tags),
  };
}

function tableInEffect(tables: readonly sdk.RouteTable[], { SubnetId }: sdk.Subnet): Fact<string> {
  const having = (test: (association: sdk.RouteTableAssociation) => boolean): string | undefined =>
    tables.find(({ Associations }) =>
      Associations?.some((it) => test(it) && !it.AssociationState?.State?.startsWith("disassociat")),
    )?.RouteTableId;
  return having((association) => association.SubnetId === SubnetId) ?? having(({ Main }) => Main === true);
}

function routeTableOf({ RouteTableId = "", Routes = [] }: sdk.RouteTable): RouteTable {
  return { id: RouteTableId, routes: all(Routes.filter(({ GatewayId }) => GatewayId !== "local").map(routeOf)) };
}

function routeOf(route: sdk.Route): Route {
  const { DestinationCidrBlock, DestinationIpv6CidrBlock, DestinationPrefixListId, GatewayId = "" } = route;
  const destination = DestinationCidrBlock ?? DestinationIpv6CidrBlock ?? DestinationPrefixListId ?? "";
  if (route.State === "blackhole") return { destination, via: "blackhole" };
  if (route.NatGatewayId) return { destination, via: "nat", target: route.NatGatewayId };
  if (route.EgressOnlyInternetGatewayId) return { destination, via: "egress-only" };
  if (GatewayId.startsWith("igw-")) return { destination, via: "internet" };
  // A route to an endpoint by range, and not by a service's prefix list, leads to a firewall.
  return {
    destination,
    via: GatewayId.startsWith("vpce-") && DestinationPrefixListId ? "gateway-endpoint" : "transit",
  };
}

function natGatewayOf({ NatGatewayId = "", SubnetId, NatGatewayAddresses = [], State }: sdk.NatGateway): NatGateway {
  const addresses = NatGatewayAddresses.flatMap(({ PublicIp }) => PublicIp ?? []);
  const publicAddresses = State === "pending" ? unknown(`${NatGatewayId} is still being created.`) : addresses;
  return { id: NatGatewayId, subnet: SubnetId, publicAddresses };
}

export function securityGroupOf(group: sdk.SecurityGroup): SecurityGroup {
  return {
    id: answered(group.GroupId, "a security group's id"),
    name: group.GroupName,
    ingress: all((group.IpPermissions ?? []).flatMap(rulesOf)),
    egress: all((group.IpPermissionsEgress ?? []).flatMap(rulesOf)),
    tags: tagsOf(group.Tags),
  };
}

const PROTOCOLS: Readonly<Record<string, SecurityGroupRule["protocol"]>> = {
  "-1": "all",
  "6": "tcp",
  "17": "udp",
  tcp: "tcp",
  udp: "udp",
};

function rulesOf(permission: sdk.IpPermission): SecurityGroupRule[] {
  const protocol = PROTOCOLS[permission.IpProtocol ?? ""];
  if (!protocol) return [];
  const { FromPort: from = 0, ToPort: to = 65_535 } = permission;
  const peers: SecurityGroupRule["peer"][] = [
    ...(permission.UserIdGroupPairs ?? []).map(({ GroupId = "" }) => ({ group: GroupId })),
    ...(permission.IpRanges ?? []).map(({ CidrIp = "" }) => ({ cidr: CidrIp })),
    ...(permission.Ipv6Ranges ?? []).map(({ CidrIpv6 = "" }) => ({ cidr: CidrIpv6 })),
    ...(permission.PrefixListIds ?? []).map(({ PrefixListId }) =>
      unknown(`A rule names the prefix list ${PrefixListId}.`),
    ),
  ];
  return peers.map((peer) => ({ protocol, ...(protocol !== "all" && { ports: { from, to } }), peer }));
}
