import {
  type Id,
  isComplete,
  isKnown,
  itemsOf,
  type Listing,
  type NatGateway,
  type NodeSet,
  type Route,
  settled,
  Unknown,
  unreadIn,
  type VpcEndpoint,
} from "../../facts/index.ts";
import { cidrContains, parseCidr } from "../../values/cidr.ts";
import type { CheckContext } from "../context.ts";
import { gapIn, lacking } from "../rule.ts";
import { allows, clusterVpc, isClosed, passage, tcp, whyClosed } from "./traffic.ts";

/** How the nodes of one subnet reach the internet without a proxy. `why` is a clause for a message. */
export type Exit =
  | { readonly via: "nat"; readonly gateway: NatGateway | undefined }
  | { readonly via: "internet" | "transit" }
  | { readonly via: "nothing"; readonly why: string; readonly subnet: Id };

export function exitsOf(context: CheckContext, group: NodeSet): Array<Exit | Unknown> {
  if (!isKnown(group.subnets)) return [lacking(group.subnets, "the nodes' subnets")];
  const outbound = allows(context, group, "egress", "internet", tcp(443));
  return group.subnets.map((subnet) => {
    const exit = exitOf(context, group, subnet);
    if (isShut(exit)) return exit;
    if (!isClosed(outbound)) return unreadIn(outbound) ?? exit;
    return { via: "nothing", subnet, why: `HTTPS cannot leave the nodes, since ${whyClosed(outbound)}` };
  });
}

export function isShut(exit: Exit | Unknown): exit is Extract<Exit, { via: "nothing" }> {
  return isKnown(exit) && exit.via === "nothing";
}

/** Whether an allow-list holds an address. One that is not allocated yet must stand there as its mark. */
export function isAllowed(address: string, allowed: readonly string[]): boolean {
  return allowed.some((text) => {
    const [range, inner] = [parseCidr(text), parseCidr(address)];
    return range && inner ? cidrContains(range, inner) : text.startsWith(address);
  });
}

function exitOf(context: CheckContext, group: NodeSet, subnet: Id): Exit | Unknown {
  const nothing = (why: string): Exit => ({ via: "nothing", why, subnet });
  const route = defaultRoute(context, subnet);
  if (route instanceof Unknown) return route;
  if (!route) return nothing(`subnet ${subnet} has no default route`);
  if (route.via === "blackhole") return nothing(`the default route of subnet ${subnet} has lost its target`);
  if (route.via === "transit") return { via: "transit" };
  if (route.via === "internet") {
    const publicIps = group.publicIps ?? context.find(context.facts.subnets, subnet)?.publicIps;
    if (!isKnown(publicIps)) return lacking(publicIps, "whether nodes get public addresses");
    return publicIps
      ? { via: "internet" }
      : nothing(`subnet ${subnet} routes to an internet gateway, but its nodes get no public address`);
  }
  const gateway = context.find(context.facts.natGateways, route.target);
  const unread = gateway ? undefined : unreadIn(context.facts.natGateways);
  if (unread) return unread;
  const onward = isKnown(gateway?.subnet) ? defaultRoute(context, gateway.subnet) : lacking(undefined, "the gateway");
  if (onward instanceof Unknown || onward?.via === "internet") return { via: "nat", gateway };
  if (onward?.via === "transit" || (onward?.via === "nat" && onward.target !== route.target)) return { via: "transit" };
  return nothing(`the NAT gateway of subnet ${subnet} stands in a subnet with no route to an internet gateway`);
}

/** The routes of a subnet's table. */
export function routesOf(context: CheckContext, id: Id): Listing<Route> {
  const subnet = context.find(context.facts.subnets, id);
  const { routeTables, subnets } = context.facts;
  const routes = context.find(routeTables, subnet?.routeTable)?.routes;
  const why = unreadIn(subnet ? subnet.routeTable : subnets, routeTables);
  return routes ?? { items: [], complete: why ?? lacking(subnet?.routeTable, "the routes of the subnets") };
}

function defaultRoute(context: CheckContext, id: Id): Route | Unknown | undefined {
  const subnet = context.find(context.facts.subnets, id);
  const routes = context.find(context.facts.routeTables, subnet?.routeTable)?.routes;
  const outward = itemsOf(routes).filter((route) => route.via !== "gateway-endpoint");
  const found = outward.find((route) => /^0\.0\.0\.0\/[01]$/.test(route.destination));
  if (found) return found;
  if (!routes)
    return lacking(subnet?.routeTable ?? unreadIn(context.facts.subnets), "the routes of the nodes' subnets");
  if (!isComplete(routes)) return gapIn(routes, "every route of the nodes' subnets");
  // Such a route may lead to endpoints that another VPC shares, or to just the hosts that nodes need.
  const partial = outward.some((route) => route.via === "transit" || !/^[\d.]+\/|:/.test(route.destination));
  return partial
    ? new Unknown("The nodes' subnets have no default route, but have routes to other networks.")
    : undefined;
}

/** Whether nodes in a subnet can use a service's VPC endpoint. If not, a phrase that names the service and the cause. */
export function endpointFor(
  context: CheckContext,
  group: NodeSet,
  subnet: Id,
  service: string,
): true | string | Unknown {
  const endpoints = clusterVpc(context)?.endpoints;
  const offers = endpointsOf(context, service).map((endpoint) => usable(context, group, subnet, endpoint));
  if (offers.includes(true)) return true;
  if (!isComplete(endpoints)) return gapIn(endpoints, "the VPC's endpoints");
  return offers.find((offer) => offer instanceof Unknown) ?? (offers[0] ? `${service} (${offers[0]})` : service);
}

/** The VPC's endpoints for a service of the cluster's region. */
export function endpointsOf(context: CheckContext, service: string): VpcEndpoint[] {
  return itemsOf(clusterVpc(context)?.endpoints)
    .filter((endpoint) => endpoint.service.replace(/^.*?amazonaws\.([^.]+\.)?/, "") === service)
    .filter(
      ({ serviceRegion }) =>
        !settled(serviceRegion) || serviceRegion === (settled(context.facts.region) ?? serviceRegion),
    );
}

function usable(context: CheckContext, group: NodeSet, subnet: Id, endpoint: VpcEndpoint): true | string | Unknown {
  if (endpoint.type === "gateway") {
    const table = context.find(context.facts.subnets, subnet)?.routeTable;
    if (!isKnown(endpoint.routeTables) || !isKnown(table))
      return lacking(endpoint.routeTables, "an endpoint's route tables");
    return endpoint.routeTables.includes(table) || "it is not on the subnet's route table";
  }
  if (endpoint.privateDns === false) return "its private DNS is off";
  const way = passage(context, group, endpoint, tcp(443));
  if (isClosed(way)) return `port 443 is closed: ${whyClosed(way)}`;
  return way === "open" ? (endpoint.privateDns instanceof Unknown ? endpoint.privateDns : true) : way;
}

/** Whether a group's nodes reach these AWS services with no proxy: by a route out, or through endpoints. */
export function reachesDirectly(context: CheckContext, group: NodeSet, services: readonly string[]): boolean | Unknown {
  const ways = exitsOf(context, group).flatMap((exit) => {
    if (isShut(exit)) return services.map((service) => endpointFor(context, group, exit.subnet, service));
    return exit instanceof Unknown ? exit : true;
  });
  if (ways.some((way) => typeof way === "string")) return false;
  return ways.find((way) => way instanceof Unknown) ?? true;
}
