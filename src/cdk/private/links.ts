import type { IConstruct } from "constructs";
import type { AnyCluster } from "../any-cluster.ts";
import { Link, type Traits } from "./link.ts";
import { isUpstreamCluster, linkUpstream } from "./upstream.ts";
import { refuse } from "./validate.ts";

const LINKS = new WeakMap<object, Link>();

export function registerCluster(cluster: IConstruct, traits: Traits): Link {
  const link = new Link(cluster, traits);
  LINKS.set(cluster, link);
  return link;
}

export function linkOf(user: IConstruct, cluster: AnyCluster): Link {
  const known = LINKS.get(cluster);
  if (known) return known;
  if (!isUpstreamCluster(cluster)) {
    refuse(user, "cluster", cluster, "Give a Cluster, one from Cluster.fromAttributes, or one from aws-eks-v2.");
  }
  const link = linkUpstream(cluster);
  LINKS.set(cluster, link);
  return link;
}
