import type { Kube, Live, ObjectRef } from "../clients/kube/index.ts";
import { refOf, subjectOf } from "../clients/kube/index.ts";
import { objectKey } from "../values/api-groups.ts";
import { inWords } from "../values/in-words.ts";
import { inParallel } from "./in-parallel.ts";
import type { ObjectsSite } from "./installer.ts";

export type VolumeClaim = Live<"PersistentVolumeClaim">;

/** Deleting one of these takes data with it: a CRD every object of its kind, and a namespace all that is in it. */
export function holdsData({ kind }: { readonly kind: string }): boolean {
  return /^(CustomResourceDefinition|PersistentVolume(Claim)?|Namespace)$/.test(kind);
}

export function keptNotes(objects: readonly ObjectRef[]): string[] {
  const names = objects.filter(({ kind }) => kind !== "Namespace").map(subjectOf);
  if (names.length === 0) return [];
  return [
    `${inWords(names)} ${names.length > 1 ? "stay" : "stays"}, and Hawser forgets ${names.length > 1 ? "them" : "it"}. To delete such things with their install, pass --delete-data.`,
  ];
}

/** The claims that Kubernetes would collect with these objects, as a StatefulSet's or a database operator's may be. */
export async function claimsOwnedBy(
  { running, deleteData }: ObjectsSite,
  going: ReadonlySet<string>,
): Promise<VolumeClaim[]> {
  if (!running || deleteData || going.size === 0) return [];
  const { kube } = running;
  const goes = async ({ namespace, ownerReferences = [] }: Live["metadata"], depth = 0): Promise<boolean> => {
    for (const owner of depth < 4 ? ownerReferences : []) {
      const served = await kube.discovery.servedInAnyVersion(owner);
      const ref = { ...owner, ...served, namespace: served?.namespaced ? namespace : undefined };
      if (going.has(objectKey(ref))) return true;
      const live = served && (await kube.get(ref));
      if (live && (await goes(live.metadata, depth + 1))) return true;
    }
    return false;
  };
  const claims = await kube.list({ kind: "PersistentVolumeClaim" });
  const isOwned = await inParallel(claims, ({ metadata }) => goes(metadata));
  return claims.filter((_, index) => isOwned[index]);
}

/** An operator may delete a claim by itself, or take it back, so its volume is set to outlive it too. */
export async function keepClaims(kube: Kube, claims: readonly VolumeClaim[]): Promise<void> {
  await inParallel(claims, async (claim) => {
    const name = claim.spec?.volumeName;
    if (name)
      await kube.patch({ kind: "PersistentVolume", name }, { spec: { persistentVolumeReclaimPolicy: "Retain" } });
    await kube.patch(refOf(claim), { metadata: { ownerReferences: null } });
  });
}
