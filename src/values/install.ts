import type { ChartSource } from "./chart-source.ts";
import type { KubeObject } from "./wanted-state.ts";

export interface ObjectsSource {
  readonly kind: "objects";
  /** Where the cluster says that a kind has a namespace, an object that names none gets the install's. */
  readonly objects: readonly KubeObject[];
  /** Takes over fields that someone else has set, and replaces what cannot be changed in place. */
  readonly force?: boolean;
  /** Hawser wrote these objects, so they carry its label, and it forces their fields unasked. */
  readonly own?: boolean;
}

export type InstallSource = ObjectsSource | ChartSource;

/** The records that one external-dns makes, which it marks with its id. */
export interface DnsOwner {
  readonly id: string;
  /** Domains, ids of hosted zones, or `*`. */
  readonly zones: readonly string[];
}

/** A controller, a chart or a set of manifests: what is installed, awaited and removed as one. */
export interface Install<Source extends InstallSource = InstallSource> {
  /** As `after` names it: a controller's key in the spec, a chart's `namespace/release`, or a key of `manifests`. */
  readonly name: string;
  readonly namespace: string;
  /** Its place in the spec. Written out, it is the name by which the user consents to a loss. */
  readonly origin: ReadonlyArray<string | number>;
  /** The installs that must be healthy before it starts, and that outlast it. */
  readonly after: readonly string[];
  /** How long it may take to be healthy. With 0 it is not awaited. */
  readonly minutes: number;
  /** The name of the controller that it runs, if that is one of Hawser's. */
  readonly controller?: string;
  readonly dns?: DnsOwner;
  readonly source: Source;
}

export const MINUTES_TO_BE_HEALTHY = 10;

export function isChart(install: Install): install is Install<ChartSource> {
  return install.source.kind === "chart";
}

/** Those that are known with no chart rendered. */
export function objectsOf({ source }: Install): readonly KubeObject[] {
  return source.kind === "objects" ? source.objects : [];
}

export type Ordered = Pick<Install, "name" | "after">;

/** Each wave needs only those before it. Names that are not among the items count for nothing. A cycle comes last. */
export function inWaves<T extends Ordered>(items: readonly T[]): T[][] {
  const waves: T[][] = [];
  let left = items.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  while (left.length > 0) {
    const waiting = new Set(left.map(({ name }) => name));
    const free = left.filter(({ after }) => !after.some((name) => waiting.has(name)));
    const wave = free.length > 0 ? free : left;
    waves.push(wave);
    left = left.filter((item) => !wave.includes(item));
  }
  return waves;
}

/** The names along a chain of `after` that leads from one item to another, both included. */
export function chainBetween(items: readonly Ordered[], from: string, to: string): string[] | undefined {
  const afterOf = new Map(items.map(({ name, after }) => [name, after]));
  const chains = new Map([[from, [from]]]);
  for (const [name, chain] of chains) {
    if (name === to) return chain;
    for (const next of afterOf.get(name) ?? []) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}

/** The same items with every arrow turned, which is the order of removal. */
export function reversed<T extends Ordered>(items: readonly T[]): T[] {
  return items.map((item) => ({
    ...item,
    after: items.filter(({ after }) => after.includes(item.name)).map(({ name }) => name),
  }));
}

/** Whether it is a chart or a set of manifests, and no part of a controller. */
export function isUsers({ origin }: Pick<Install, "origin">): boolean {
  return origin[0] === "charts" || origin[0] === "manifests";
}

/** As long as EKS gives a managed node. */
export const MINUTES_TO_DRAIN = 15;
