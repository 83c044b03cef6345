import type { ObjectRef } from "../clients/kube/index.ts";
import { subjectOf } from "../clients/kube/index.ts";
import { inWords } from "../values/in-words.ts";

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
