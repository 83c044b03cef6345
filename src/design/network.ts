import type { ControllerName } from "../eks/controllers/index.ts";
import { controllerNamed } from "../eks/controllers/index.ts";
import { endpointServiceName, NODE_SERVICES } from "../eks/endpoints.ts";
import type { Tags } from "../eks/tags.ts";
import { builtInPoolsOf, groupsOf, isManaged, placedNodesOf } from "../spec/long-forms.ts";
import type { ClusterSpec, GroupSpec } from "../spec/schema/cluster.ts";
import { DEFAULT_VPC_CIDR, MAX_ZONES } from "../spec/schema/network.ts";
import { formatCidr, parseCidr, subnetOf } from "../values/cidr.ts";
import type { Context } from "./context.ts";
import { later } from "./later.ts";

export type Tier = "private" | "public";

/** A tier of the new VPC, the user's ids, or `cluster`: those of an existing cluster that has not been read. */
export type Subnets = Tier | "cluster" | readonly string[];

export interface Endpoint {
  readonly service: string;
  readonly serviceName: string;
  /** The VPC's zones that offer it, where some do not. */
  readonly zones?: readonly string[];
}

export interface NewVpc {
  readonly brought: false;
  readonly cidr: string;
  /** Absent until they are locked. */
  readonly zones?: readonly string[];
  readonly zoneCount: number;
  /** Each tier's ranges, in the order of the zones. */
  readonly ranges: Readonly<Record<Tier, readonly string[]>>;
  readonly nat: "single" | "per-zone" | "none";
  readonly endpoints: readonly Endpoint[];
  readonly subnetTags?: Readonly<Partial<Record<Tier, Tags>>>;
}

/** An existing cluster's VPC has no `id` here: it is read from the cluster. */
export type Network = NewVpc | { readonly brought: true; readonly id?: string };

export const DEFAULT_ZONE_COUNT = 3;

/** Route 53 is global, so a region has no endpoint of its own for it. */
const GLOBAL_SERVICE = "route53";

/** As much of an identity as tells which services it calls. */
interface Caller {
  readonly via: "irsa" | "pod-identity";
  readonly preset?: ControllerName;
}

export function designNetwork({ spec, lock }: Context, identities: readonly Caller[]): Network {
  if (spec.existing || spec.network?.vpc) return { brought: true, id: spec.network?.vpc };
  const { cidr = DEFAULT_VPC_CIDR, nat = "single", zones: wanted } = spec.network ?? {};
  const lockFits = wanted === undefined || wanted === lock.zones?.length;
  const zones = Array.isArray(wanted) ? wanted : lockFits ? lock.zones : undefined;
  const zoneCount = zones?.length ?? (typeof wanted === "number" ? wanted : DEFAULT_ZONE_COUNT);
  const services = [...(nat === "none" ? neededServices(spec, identities) : []), ...(spec.network?.endpoints ?? [])];
  const endpoints = [...new Set(services)].sort().map((service) => {
    const offer = lock.endpoints?.[service];
    const offering = offer && zones?.filter((zone) => offer.zones.includes(zone));
    const serviceName = offer?.name ?? endpointServiceName(service, spec.region);
    return { service, serviceName, ...(offering && offering.length < zoneCount && { zones: offering }) };
  });
  return {
    brought: false,
    subnetTags: spec.network?.subnetTags,
    cidr,
    zones,
    zoneCount,
    ranges: rangesOf(cidr, zoneCount),
    nat,
    endpoints,
  };
}

/** Each zone's private subnet is an eighth of the VPC, and its public one a thirty-second, from the last quarter. */
function rangesOf(cidr: string, zoneCount: number): NewVpc["ranges"] {
  const vpc = parseCidr(cidr);
  if (!vpc) throw new Error(`The range ${cidr} was not checked.`);
  const cut = (bits: number, first: number): string[] =>
    Array.from({ length: zoneCount }, (_, zone) => formatCidr(subnetOf(vpc, bits, first + zone)));
  return { private: cut(3, 0), public: cut(5, MAX_ZONES * 4) };
}

function neededServices(spec: ClusterSpec, identities: readonly Caller[]): string[] {
  const groups = groupsOf(spec).map(([, group]) => group);
  const isInPrivate = builtInPoolsOf(spec).length > 0 || Object.keys(spec.fargate ?? {}).length > 0;
  if (!isInPrivate && placedNodesOf(spec).every(({ subnets }) => subnets === "public")) return [];
  // To scale a managed group from zero, the autoscaler asks EKS for its labels.
  const asksEks = identities.some(({ preset }) => preset === "cluster-autoscaler") && groups.some(isManaged);
  return [
    ...NODE_SERVICES,
    ...identities.flatMap(({ via, preset }) => [
      via === "irsa" ? "sts" : "eks-auth",
      ...(controllerNamed(preset)?.services ?? []).filter((service) => service !== GLOBAL_SERVICE),
    ]),
    ...(asksEks ? ["eks"] : []),
  ];
}

export function defaultSubnets({ spec, lock }: Context): Subnets {
  return spec.existing ? (lock.existing?.subnets ?? "cluster") : (spec.network?.subnets ?? "private");
}

export function subnetsOf(context: Context, group: Pick<GroupSpec, "subnets">): Subnets {
  if (Array.isArray(group.subnets)) return group.subnets;
  return group.subnets === "public" ? (context.spec.network?.publicSubnets ?? "public") : defaultSubnets(context);
}

/** The group that EKS makes is on the control plane too, and admits its members on every port. */
export function defaultSecurityGroups({ lock }: Context): readonly string[] {
  return lock.existing?.securityGroups ?? [later("cluster_security_group")];
}

/** For what goes to Kubernetes. How many an existing cluster has is unknown until it is read, which every plan does. */
export function subnetIdsOf(network: Network, subnets: Subnets): readonly string[] {
  if (typeof subnets !== "string") return subnets;
  const kind = subnets === "public" ? "public_subnet" : "private_subnet";
  return Array.from({ length: network.brought ? 1 : network.zoneCount }, (_, index) => later(kind, String(index)));
}
