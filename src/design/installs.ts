import { asApplied } from "../eks/manifests.ts";
import type { Lock } from "../spec/lock.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { definitionIn, placedOffline } from "../values/api-groups.ts";
import { type ChartSource, describeAddress } from "../values/chart-source.ts";
import { type Install, inWaves, isChart, MINUTES_TO_BE_HEALTHY, objectsOf } from "../values/install.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import type { Context } from "./context.ts";
import { type Outputs, withOutputs } from "./outputs.ts";

/**
 * All installs in their order. The user's come after every controller, since a controller that is starting refuses
 * what its webhooks cover, and it must outlast what it cleans up after.
 */
export function designInstalls({ spec, lock }: Context, controllers: readonly Install[], outputs: Outputs): Install[] {
  const first = controllers.map(({ name }) => name);
  // The user's own names keep their places in the list, by which a fault finds its line.
  const users = [...chartInstalls(spec), ...manifestInstalls(spec)].map((one) => ({
    ...one,
    after: [...new Set([...one.after, ...first])],
  }));
  return inWaves([...controllers, ...users])
    .flat()
    .map((install) => withLockedChart({ ...install, source: withOutputs(install.source, outputs) }, lock));
}

function minutesOf(wait: boolean | number = true): number {
  return wait === true ? MINUTES_TO_BE_HEALTHY : Number(wait);
}

function chartInstalls(spec: ClusterSpec): Install[] {
  return Object.entries(spec.charts ?? {}).map(
    ([name, { chart, repository, version, values = {}, after = [], wait }]) => {
      const [namespace = "", release = ""] = name.split("/");
      const source = { kind: "chart", release, chart, repository, version, values } as const;
      return { name, namespace, origin: ["charts", name], after, minutes: minutesOf(wait), source };
    },
  );
}

function manifestInstalls(spec: ClusterSpec): Install[] {
  return Object.entries(spec.manifests ?? {}).map(([name, set]) => {
    const { objects = [], namespace = "default", after = [], force, wait } = set;
    const source = { kind: "objects", objects: objects.map(asApplied), force } as const;
    return { name, namespace, origin: ["manifests", name], after, minutes: minutesOf(wait), source };
  });
}

/** Its key in the lock. */
export function releaseKey({ namespace, source }: Install<ChartSource>): string {
  return `${namespace}/${source.release}`;
}

function withLockedChart(install: Install, { charts = {} }: Lock): Install {
  if (!isChart(install)) return install;
  const entry = charts[releaseKey(install)];
  if (entry?.asked !== describeAddress(install.source)) return install;
  return { ...install, source: { ...install.source, locked: { version: entry.version, digest: entry.digest } } };
}

/** Each install's objects with the namespaces that they will have, as far as can be told with no cluster. */
export function placedObjects(installs: readonly Install[]): Map<Install, KubeObject[]> {
  const definitions = installs.flatMap(objectsOf).flatMap(definitionIn);
  const place = (install: Install): KubeObject[] =>
    objectsOf(install).map((object) => placedOffline(object, install.namespace, definitions));
  return new Map(installs.map((install) => [install, place(install)]));
}

/** Hawser makes these first, and deletes one only when nothing else is in it. A manifest only adds its fields. */
export function namespacesOf(installs: readonly Install[]): string[] {
  const objects = [...placedObjects(installs).values()].flat();
  return [
    ...installs.filter(isChart).map(({ namespace }) => namespace),
    ...objects.flatMap(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : (metadata.namespace ?? []))),
  ];
}
