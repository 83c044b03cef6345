import { known } from "../../facts/index.ts";
import { HawserError } from "../../values/failure.ts";
import { regionOf } from "./identities.ts";
import { CLUSTER, findById, linked } from "./links.ts";
import type { Module, Resource } from "./resource.ts";
import { append, type Stack } from "./stack.ts";
import { trace } from "./trace.ts";

/** Each cluster is judged beside every role and subnet of the input, so the time grows with the square of this. */
const MAX_CLUSTERS = 300;

/** Tells which of an input's clusters a thing belongs to. Those of other regions or accounts may share a name. */
export class Clusters {
  readonly all: readonly Resource[];
  readonly #stack: Stack;
  readonly #made = new Map<string, Resource[]>();

  constructor(stack: Stack) {
    this.#stack = stack;
    const made = stack.all(CLUSTER.type);
    for (const cluster of made) append(this.#made, known(cluster.text("name")) ?? cluster.address, cluster);
    this.all = [...new Set([...made, ...stack.all(`data.${CLUSTER.type}`).map((each) => this.original(each))])];
    if (this.all.length > MAX_CLUSTERS) {
      throw new HawserError(
        "input",
        `${stack.file} holds ${this.all.length} clusters, and the limit is ${MAX_CLUSTERS}. Check a plan of some of them, made with -target.`,
      );
    }
  }

  /** A data source may only read back a cluster that the input makes. */
  original(cluster: Resource): Resource {
    if (!cluster.isData) return cluster;
    const name = known(cluster.text("name"));
    return this.#behind(cluster, "name")[0] ?? (name ? this.#byName(name, cluster) : undefined) ?? cluster;
  }

  /** The cluster of a resource that has a `cluster_name`, or that name if the input does not hold the cluster. */
  of(member: Resource): Resource | string | undefined {
    const name = known(member.text("cluster_name"));
    if (name && (this.#made.get(name)?.length ?? 0) > 1) {
      const [referred, another] = this.#behind(member, "cluster_name");
      return referred && !another ? referred : this.named(name, member);
    }
    const cluster = linked(this.#stack, member, ["cluster_name"], CLUSTER);
    return cluster ? this.original(cluster) : (name ?? this.nearest(member));
  }

  named(name: string, by: Resource): Resource | undefined {
    const cluster = this.#byName(name, by);
    return cluster && this.original(cluster);
  }

  /** The only cluster in the input, or in the innermost module around a resource that has just one. */
  nearest(resource: Resource | undefined, among: readonly Resource[] = this.all): Resource | undefined {
    if (among.length === 1) return among[0];
    for (let module: Module | undefined = resource?.module; module?.parent; module = module.parent) {
      const prefix = `${module.address}.`;
      const within = among.filter((cluster) => cluster.address.startsWith(prefix));
      if (within.length === 1) return within[0];
    }
    return undefined;
  }

  #byName(name: string, by: Resource): Resource | undefined {
    const namesakes = this.#made.get(name) ?? [];
    if (namesakes.length < 2) return findById(this.#stack, CLUSTER, name);
    const isBeside = (cluster: Resource): boolean => regionOf(this.#stack, cluster) === regionOf(this.#stack, by);
    return this.nearest(by, namesakes) ?? this.nearest(by, namesakes.filter(isBeside));
  }

  #behind(resource: Resource, attribute: string): Resource[] {
    const sources = trace(this.#stack, resource, [attribute]).sources.map((source) => source.resource);
    return [...new Set(sources)].filter(({ type }) => type === CLUSTER.type);
  }
}
