import {
  type DhcpOptions,
  type Fact,
  type Facts,
  type FileSystem,
  isKnown,
  PROPAGATED_ROUTE,
  pending,
  type Route,
  type RouteTable,
  type Subnet,
  some,
  type Vpc,
  type VpcEndpoint,
} from "../../facts/index.ts";
import { parseCidr } from "../../values/cidr.ts";
import { type Json, textOf } from "../json.ts";
import { type Item, type Model, NOT_IN_TEMPLATES } from "./model.ts";
import { FROM_OUTSIDE, flag, isFromOutside, sureText, tags, text, texts } from "./values.ts";

export function networkFacts(model: Model): Facts {
  const each = <T>(type: string, read: (model: Model, item: Item) => T): T[] =>
    model.ofType(type).map((item) => read(model, item));
  const vpcs = each("AWS::EC2::VPC", vpcOf);
  const subnets = each("AWS::EC2::Subnet", subnetOf);
  const gateways = each("AWS::EC2::NatGateway", (_, item) => ({
    ...model.thing(item),
    subnet: text(item.properties.SubnetId),
    publicAddresses: item.properties.ConnectivityType === "private" ? [] : addressesOf(model, item),
  }));
  // A VPC's main table has no routes that a template could add, since it has no id to refer to.
  const mainTables = vpcs.map(({ id }) => ({
    id: mainTableOf(id),
    stage: "planned" as const,
    routes: model.listing([]),
  }));
  return {
    vpcs: some(vpcs, NOT_IN_TEMPLATES),
    subnets: some(subnets, NOT_IN_TEMPLATES),
    routeTables: some([...each("AWS::EC2::RouteTable", routeTableOf), ...mainTables], NOT_IN_TEMPLATES),
    natGateways: some(gateways, NOT_IN_TEMPLATES),
    fileSystems: some(each("AWS::EFS::FileSystem", fileSystemOf), NOT_IN_TEMPLATES),
  };
}

function mainTableOf(vpc: string): string {
  return `the main route table of ${vpc}`;
}

/** An address that the template allocates is new. One that it is given may be any. */
function addressesOf(model: Model, gateway: Item): string[] | typeof FROM_OUTSIDE {
  const address = model.ofType("AWS::EC2::EIP").find(({ ref }) => ref === gateway.properties.AllocationId);
  return address ? [address.ref] : FROM_OUTSIDE;
}

function dhcpOf(model: Model, vpc: Item): DhcpOptions | undefined {
  const [association] = model.attached("AWS::EC2::VPCDHCPOptionsAssociation", "VpcId", vpc.ref).items;
  if (!association) return undefined;
  const options = model.ofType("AWS::EC2::DHCPOptions").find(({ ref }) => ref === association.properties.DhcpOptionsId);
  if (!options) return { domainName: FROM_OUTSIDE, servers: FROM_OUTSIDE };
  const { DomainName, DomainNameServers = [] } = options.properties;
  return {
    location: options.resource.location,
    domainName: sureText(DomainName) ?? null,
    servers: texts(DomainNameServers),
  };
}

function vpcOf(model: Model, item: Item): Vpc {
  const { CidrBlock, EnableDnsSupport, EnableDnsHostnames } = item.properties;
  const added = model.attached("AWS::EC2::VPCCidrBlock", "VpcId", item.ref);
  const more = added.items.flatMap(({ properties }) => properties.CidrBlock ?? properties.Ipv4IpamPoolId ?? []);
  const cidrs = [CidrBlock, ...more]
    .map(sureText)
    .map((cidr) => (isKnown(cidr) && cidr.includes("/") ? cidr : undefined));
  const endpoints = model.attached("AWS::EC2::VPCEndpoint", "VpcId", item.ref);
  const namesAll = endpoints.items.every(({ properties }) => !isFromOutside(properties.ServiceName));
  return {
    ...model.thing(item),
    cidrs: model.listing(cidrs.filter(isKnown), cidrs.every(isKnown) ? added.complete : FROM_OUTSIDE),
    dnsSupport: flag(EnableDnsSupport, true),
    dnsHostnames: flag(EnableDnsHostnames, false),
    dhcp: dhcpOf(model, item),
    endpoints: model.listing(
      endpoints.items.map((endpoint) => endpointOf(model, endpoint)),
      namesAll ? endpoints.complete : FROM_OUTSIDE,
    ),
  };
}

function endpointOf(model: Model, item: Item): VpcEndpoint {
  const {
    ServiceName,
    VpcEndpointType = "Gateway",
    PrivateDnsEnabled,
    SecurityGroupIds,
    RouteTableIds,
  } = item.properties;
  const endpoint = {
    ...model.thing(item),
    service: textOf(ServiceName) ?? "",
    serviceRegion: textOf(item.properties.ServiceRegion),
  };
  if (VpcEndpointType === "Gateway") return { ...endpoint, type: "gateway", routeTables: texts(RouteTableIds) };
  const securityGroups = SecurityGroupIds === undefined ? undefined : texts(SecurityGroupIds);
  return { ...endpoint, type: "interface", privateDns: flag(PrivateDnsEnabled, false), securityGroups };
}

function subnetOf(model: Model, item: Item): Subnet {
  const { VpcId, CidrBlock, AvailabilityZone, AvailabilityZoneId, MapPublicIpOnLaunch, Tags } = item.properties;
  const associations = model.attached("AWS::EC2::SubnetRouteTableAssociation", "SubnetId", item.ref);
  const mainTable = associations.complete === true ? mainTableOf(textOf(VpcId) ?? "") : associations.complete;
  return {
    ...model.thing(item),
    vpc: text(VpcId),
    cidr: sureText(CidrBlock),
    ipv6Cidr: ipv6RangeOf(model, item),
    assignsIpv6: flag(item.properties.AssignIpv6AddressOnCreation, false),
    zone: sureText(AvailabilityZone),
    zoneId: sureText(AvailabilityZoneId),
    publicIps: flag(MapPublicIpOnLaunch, false),
    routeTable: text(associations.items[0]?.properties.RouteTableId) ?? mainTable,
    tags: tags(Tags),
  };
}

function ipv6RangeOf(model: Model, subnet: Item): Fact<string | null> {
  const { items, complete } = model.attached("AWS::EC2::SubnetCidrBlock", "SubnetId", subnet.ref);
  const range = [subnet, ...items]
    .map(({ properties }) => properties.Ipv6CidrBlock ?? properties.Ipv6IpamPoolId)
    .find(Boolean);
  if (!range) return complete === true ? null : complete;
  return parseCidr(textOf(range)) ? textOf(range) : pending(`${subnet.ref}.ipv6`);
}

function routeTableOf(model: Model, item: Item): RouteTable {
  const { items, complete } = model.attached("AWS::EC2::Route", "RouteTableId", item.ref);
  const propagations = model.attached("AWS::EC2::VPNGatewayRoutePropagation", "RouteTableIds", item.ref).items;
  const routes = [
    ...items.map(({ properties }) => routeOf(model, properties)),
    ...propagations.map(() => PROPAGATED_ROUTE),
  ];
  return {
    ...model.thing(item),
    routes: model.listing(
      routes,
      routes.some(({ destination }) => isFromOutside(destination)) ? FROM_OUTSIDE : complete,
    ),
  };
}

function routeOf(model: Model, route: Json): Route {
  const destination =
    textOf(route.DestinationCidrBlock ?? route.DestinationIpv6CidrBlock ?? route.DestinationPrefixListId) ?? "";
  if (route.NatGatewayId !== undefined) return { destination, via: "nat", target: text(route.NatGatewayId) };
  if (route.EgressOnlyInternetGatewayId !== undefined) return { destination, via: "egress-only" };
  const gateway = textOf(route.GatewayId) ?? "";
  const isInternet =
    gateway.startsWith("igw-") || model.ofType("AWS::EC2::InternetGateway").some(({ ref }) => ref === gateway);
  return { destination, via: isInternet ? "internet" : "transit" };
}

function fileSystemOf(model: Model, item: Item): FileSystem {
  const { items, complete } = model.attached("AWS::EFS::MountTarget", "FileSystemId", item.ref);
  const targets = items.map(({ properties }) => ({
    subnet: text(properties.SubnetId),
    securityGroups: texts(properties.SecurityGroups),
  }));
  return { ...model.thing(item), mountTargets: { items: targets, complete } };
}
