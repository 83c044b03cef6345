import { type Live, refOf } from "../clients/kube/index.ts";
import { DEFAULT_CLASS_MARK, DEFAULT_CLASS_MARKS } from "../values/kubernetes-names.ts";
import type { KubeObject, WantedState } from "../values/wanted-state.ts";
import { annotate, releaseAnnotation } from "./annotations.ts";
import { type AnnotationClaim, madeByHawser } from "./claims.ts";
import type { Pass } from "./pass.ts";

export function withDefaultMark(object: KubeObject, { defaultStorageClass }: WantedState): KubeObject {
  if (object.kind !== "StorageClass" || object.metadata.name !== defaultStorageClass) return object;
  const annotations = { ...object.metadata.annotations, [DEFAULT_CLASS_MARK]: "true" };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Leaves the wanted class as the only default. Classes among the wanted objects get or lose the mark by being applied. */
export async function markDefaultClass(pass: Pass, wanted: WantedState): Promise<void> {
  if (wanted.defaultStorageClass === undefined) return;
  const applied = wanted.objects.filter(({ kind }) => kind === "StorageClass").map(({ metadata }) => metadata.name);
  const leaving = pass.abandoned("object").flatMap(({ kind, name }) => (kind === "StorageClass" ? [name] : []));
  for (const live of await pass.kube.list({ kind: "StorageClass" })) {
    const { name, annotations } = live.metadata;
    if (madeByHawser(live) && [...applied, ...leaving].includes(name)) continue;
    const unmarkedEarlier = (key: string): boolean =>
      pass.inventory.earlier<AnnotationClaim>({ type: "annotation", ...refOf(live), key, value: "" })?.value ===
      "false";
    const marks = DEFAULT_CLASS_MARKS.filter((key) => annotations?.[key] === "true" || unmarkedEarlier(key));
    const unmarked = Object.fromEntries(marks.map((key) => [key, "false"]));
    await annotate(pass, live, name === wanted.defaultStorageClass ? { [DEFAULT_CLASS_MARK]: "true" } : unmarked);
  }
}

/** Gives a class its mark back, unless someone has chosen another default in the meantime. */
export async function releaseDefaultMark(pass: Pass, claim: AnnotationClaim): Promise<void> {
  const ownChoice = ({ metadata }: Live<"StorageClass">): boolean =>
    pass.inventory.claims.some(
      (own) =>
        own.type !== "aws-auth" &&
        own.type !== "install" &&
        own.kind === "StorageClass" &&
        own.name === metadata.name &&
        (own.type !== "annotation" || own.value === "true"),
    );
  const rivals = (await pass.kube.list({ kind: "StorageClass" }))
    .filter(
      ({ metadata }) =>
        metadata.name !== claim.name && DEFAULT_CLASS_MARKS.some((key) => metadata.annotations?.[key] === "true"),
    )
    .filter((live) => !ownChoice(live));
  if (claim.previous !== "true" || rivals.length === 0) await releaseAnnotation(pass, claim);
}
