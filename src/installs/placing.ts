import type { Kube, Live } from "../clients/kube/index.ts";
import { waitFor } from "../clients/wait.ts";
import type { ClaimedObject } from "../reconcile/claims.ts";
import { CRD, definitionIn, isBuiltIn, placedOffline } from "../values/api-groups.ts";
import { objectsOf } from "../values/install.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import type { HealthWatch } from "./health/await-health.ts";
import { inParallel } from "./in-parallel.ts";
import type { LiveObjectsSite, ObjectsSite } from "./installer.ts";

/** Each object with its namespace, or with none where its kind has none. The cluster is asked, if it has the kind. */
export function placeAll(site: ObjectsSite, objects: readonly KubeObject[], namespace: string): Promise<KubeObject[]> {
  const known = [...objects, ...site.design.installs.flatMap(objectsOf)].flatMap(definitionIn);
  return inParallel(objects, async (object) => {
    const served = await site.running?.kube.discovery.served(object);
    if (!served) return placedOffline(object, namespace, known);
    const { namespace: own, ...metadata } = object.metadata;
    return { ...object, metadata: { ...metadata, ...(served.namespaced && { namespace: own || namespace }) } };
  });
}

/** An object that was recorded in a version which the cluster may since have dropped. */
export async function findRecorded(kube: Kube, ref: ClaimedObject): Promise<Live | undefined> {
  const served = await kube.discovery.servedInAnyVersion(ref);
  return served && kube.get({ ...ref, ...served });
}

export async function instancesOf(kube: Kube, kind: Pick<ClaimedObject, "apiVersion" | "kind">): Promise<Live[]> {
  const served = await kube.discovery.servedInAnyVersion(kind);
  return served ? kube.list(served) : [];
}

/**
 * Objects by the order in which they are applied: what defines, what pods need, workloads, the webhooks that those
 * serve, and then custom kinds, which such webhooks may cover.
 */
export function inStages<T extends { readonly apiVersion: string; readonly kind: string }>(
  objects: readonly T[],
): T[][] {
  const stageOf = ({ apiVersion, kind }: T): number => {
    if (!isBuiltIn(apiVersion)) return 4;
    if (kind === "Namespace" || kind === CRD.kind) return 0;
    return /WebhookConfiguration$|^APIService$/.test(kind) ? 3 : isWorkload({ kind }) ? 2 : 1;
  };
  return [0, 1, 2, 3, 4].map((stage) => objects.filter((object) => stageOf(object) === stage));
}

export function isWorkload({ kind }: { readonly kind: string }): boolean {
  return /^(Deployment|(Daemon|Replica|Stateful)Set|(Cron)?Job|Pod)$/.test(kind);
}

/** Returns when the kinds of the CRDs among these objects can be used, which is a moment after they are established. */
export async function awaitKinds(
  site: LiveObjectsSite,
  objects: readonly KubeObject[],
  watch: HealthWatch,
): Promise<void> {
  const definitions = objects.flatMap(definitionIn);
  await watch.until(
    definitions.map(({ name }) => ({ ...CRD, name })),
    1,
  );
  const kinds = definitions.flatMap(({ kind, apiVersions }) => apiVersions.map((apiVersion) => ({ apiVersion, kind })));
  await inParallel(kinds, (kind) => waitFor(() => site.running.kube.discovery.served(kind), 1, site.signal));
}
