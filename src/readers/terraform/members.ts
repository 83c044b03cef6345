import { isKnown, known } from "../../facts/index.ts";
import { CLUSTER, findById, linked } from "./links.ts";
import { readScalingGroups, type ScalingGroup } from "./node-groups.ts";
import { type Provider, readProviders } from "./providers.ts";
import type { Module, Resource } from "./resource.ts";
import type { Stack } from "./stack.ts";
import { trace } from "./trace.ts";

const MEMBER_TYPES = [
  "aws_eks_node_group",
  "aws_eks_fargate_profile",
  "aws_eks_addon",
  "aws_eks_access_entry",
  "aws_eks_access_policy_association",
  "aws_eks_pod_identity_association",
];

/** What belongs to one cluster. */
export interface Members {
  readonly cluster: Resource | undefined;
  readonly ofType: (type: string) => Resource[];
  readonly scalingGroups: readonly ScalingGroup[];
  readonly providers: readonly Provider[];
  readonly resources: readonly Resource[];
  /** The input has things whose cluster cannot be told, and which so may be this one's. */
  readonly hasStrays: boolean;
}

/** A cluster in the input, the name of one that is not, or nothing if there is no telling. */
type Home = Resource | string | undefined;

export function membersOf(stack: Stack): Members[] {
  const original = (cluster: Resource | undefined): Resource | undefined => {
    if (!cluster?.isData) return cluster;
    // A data source may only read back a cluster that the input makes.
    const sources = trace(stack, cluster, ["name"]).sources.map(({ resource }) => resource);
    const made = sources.find(({ type }) => type === CLUSTER.type);
    return made ?? findById(stack, CLUSTER, cluster.text("name")) ?? cluster;
  };
  const clusters = [
    ...new Set(stack.all(CLUSTER.type, `data.${CLUSTER.type}`).flatMap((cluster) => original(cluster) ?? [])),
  ];
  const nearest = (resource: Resource | undefined): Home => {
    if (clusters.length === 1) return clusters[0];
    for (let module: Module | undefined = resource?.module; module?.parent; module = module.parent) {
      const { address } = module;
      const within = clusters.filter((cluster) => cluster.address.startsWith(`${address}.`));
      if (within.length === 1) return within[0];
    }
    return undefined;
  };

  const homes = new Map<Resource | ScalingGroup | Provider, Home>();
  for (const resource of stack.all(...MEMBER_TYPES)) {
    const cluster = original(linked(stack, resource, ["cluster_name"], CLUSTER));
    homes.set(resource, cluster ?? known(resource.text("cluster_name")) ?? nearest(resource));
  }
  for (const group of readScalingGroups(stack)) {
    const joined = group.joins.map((each) =>
      original(typeof each === "string" ? findById(stack, CLUSTER, each) : each),
    );
    homes.set(group, joined.find(isKnown) ?? nearest(group.resource));
  }
  for (const provider of readProviders(stack))
    homes.set(provider, original(provider.clusters[0]) ?? nearest(provider.resources[0]));

  const hasStrays = [...homes.values()].includes(undefined);
  const everyHome = new Set<Home>([...clusters, ...homes.values()]);
  return (everyHome.size > 0 ? [...everyHome] : [undefined]).map((home) => {
    const ofType = (type: string): Resource[] => stack.all(type).filter((resource) => homes.get(resource) === home);
    const scalingGroups = readScalingGroups(stack).filter((group) => homes.get(group) === home);
    const providers = readProviders(stack).filter((provider) => homes.get(provider) === home);
    const resources = [
      ...MEMBER_TYPES.flatMap(ofType),
      ...scalingGroups.map(({ resource }) => resource),
      ...providers.flatMap((each) => each.resources),
    ];
    return {
      cluster: typeof home === "object" ? home : undefined,
      ofType,
      scalingGroups,
      providers,
      resources,
      hasStrays,
    };
  });
}
