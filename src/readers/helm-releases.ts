import {
  isKnown,
  itemsOf,
  type KubernetesFacts,
  type Listing,
  type Ordered,
  some,
  type Unknown,
  unknown,
} from "../facts/index.ts";
import { type Release, readChart } from "./helm-charts.ts";
import { isRecord, type Json, recordOf } from "./json.ts";
import { type CompletenessOf, readKubernetesObjects } from "./kubernetes-objects.ts";
import { isOfPools } from "./kubernetes-pools.ts";
import { yamlDocuments } from "./yaml.ts";

// For inputs that show a release's values, and not what its chart renders.

type Origin = Pick<Ordered, "location" | "stage" | "waitsFor">;

export function releaseFacts(release: Release, origin: Origin): KubernetesFacts {
  const { workload, serviceAccount, webhook } = readChart(release);
  const listing = <T>(thing: T | undefined): Listing<T> =>
    some(thing ? [{ ...thing, ...origin }] : [], "A chart makes more than its values show.");
  const { nodePools, nodeClasses } = readKubernetesObjects(
    poolObjectsIn(release.values).map((object) => ({ object, ...origin })),
  );
  return {
    workloads: listing(/-crds?$/.test(release.chart) ? undefined : workload),
    serviceAccounts: listing(serviceAccount),
    webhooks: listing(webhook),
    nodePools,
    nodeClasses,
  };
}

/** From a path, an address or an archive's name. */
export function chartNameIn(source: string): string {
  return source.replace(/^.*\//, "").replace(/-v?\d+\.\d+\.\d+.*\.tgz$/, "");
}

/** Pools are often handed whole to a chart that only applies them, since their CRDs do not exist beforehand. */
function poolObjectsIn(value: unknown): Json[] {
  if (typeof value === "string")
    return /^kind: *\w*Node(Pool|Class)/m.test(value) ? poolObjectsIn(yamlDocuments(value)) : [];
  if (isRecord(value) && isOfPools(value)) return [value];
  return Object.values(Array.isArray(value) ? value : recordOf(value)).flatMap(poolObjectsIn);
}

/** Which collections an input shows whole beside these releases. `gap` is any other reason why it may not. */
export function completenessBeside(releases: readonly KubernetesFacts[], gap: Unknown | undefined): CompletenessOf {
  const workloads = releases.flatMap((release) => itemsOf(release.workloads));
  const installer = workloads.find(({ chart }) => /argo-?cd|flux|^\.|^raw$|«/.test(chart ?? ""));
  if (gap || installer) return () => gap ?? unknown(`${installer?.location?.address} may install anything.`);
  // A chart that is not a known controller's may hold a class or the CNI's settings.
  const other = workloads.find(({ images }) => !isKnown(images));
  const ofCharts = other && unknown(`The input does not show all that ${other.location?.address} installs.`);
  const gaps: Partial<Record<keyof KubernetesFacts, Unknown>> = {
    nodePools: ofCharts,
    nodeClasses: ofCharts,
    cniSettings: ofCharts,
    ingressClasses: releases.length > 0 ? unknown("A chart may make an IngressClass.") : undefined,
  };
  return (collection) => gaps[collection] ?? true;
}
