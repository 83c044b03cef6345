import type { Live } from "../../clients/kube/index.ts";
import { refOf, subjectOf } from "../../clients/kube/index.ts";
import type { Change } from "../../reconcile/change.ts";
import { changeOf } from "../../reconcile/change.ts";
import type { ClaimedObject, InstallClaim } from "../../reconcile/claims.ts";
import { definitionIn, keyOfObject, objectKey } from "../../values/api-groups.ts";
import { inWords } from "../../values/in-words.ts";
import { awaitGone } from "../finalizers.ts";
import { inParallel } from "../in-parallel.ts";
import type { LiveObjectsSite, ObjectsSite, Peers } from "../installer.ts";
import type { VolumeClaim } from "../kept.ts";
import { claimsOwnedBy, holdsData, keepClaims, keptNotes } from "../kept.ts";
import { findRecorded, inStages, instancesOf } from "../placing.ts";
import { drainPools } from "../pools.ts";
import { marksOf } from "./marks.ts";

export interface Pruning {
  readonly changes: readonly Change[];
  readonly notes: readonly string[];
  readonly going: readonly Live[];
  /** They would be collected with those. */
  readonly claims: readonly VolumeClaim[];
  /** Others' objects, from which only the fields that the set added are taken. */
  readonly released: readonly Live[];
  readonly manager: string;
}

/** What becomes of objects that a set no longer has. */
export async function planPruning(
  site: ObjectsSite,
  { objects, own }: Pick<InstallClaim, "objects" | "own">,
  { wanted, leaving }: Peers,
): Promise<Pruning> {
  const { manager, isOn } = marksOf(site.owner, own);
  const kube = site.running?.kube;
  const isInOtherSet = (ref: ClaimedObject): boolean => wanted.has(objectKey(ref));
  const found = kube
    ? await inParallel(
        objects.filter((ref) => !isInOtherSet(ref)),
        (ref) => findRecorded(kube, ref),
      )
    : [];
  const present = found.filter((live) => live !== undefined);
  const [ours, others] = [present.filter(isOn), present.filter((live) => !isOn(live))];
  const goesToo = new Set([...leaving, ...ours.map(keyOfObject)]);
  const mustStay = await inParallel(ours, (live) => staysForData(site, live, goesToo));
  const going = ours.filter((_, index) => !mustStay[index]);
  const claims = await claimsOwnedBy(site, new Set(going.map(keyOfObject)));
  // Taking a field from any other kind could leave it invalid.
  const released = others.filter(
    ({ kind, metadata }) =>
      /^(Namespace|ServiceAccount)$/.test(kind) && metadata.managedFields?.some((one) => one.manager === manager),
  );
  const strangers = others
    .filter(({ kind }) => !/^(Namespace|ServiceAccount)$/.test(kind))
    .map(refOf)
    .map(subjectOf);
  return {
    changes: [
      ...going.map((live) => changeOf("delete", refOf(live))),
      ...released.map((live) => changeOf("update", refOf(live), ["loses the fields that the manifest added"])),
    ],
    notes: [
      ...keptNotes([...ours.filter((_, index) => mustStay[index]), ...claims].map(refOf)),
      ...(strangers.length > 0 ? [`Hawser did not make ${inWords(strangers)}, and leaves that as it is.`] : []),
    ],
    going,
    claims,
    released,
    manager,
  };
}

/** A CRD holds data only while its kind has objects. */
async function staysForData(
  { running, deleteData }: ObjectsSite,
  live: Live,
  going: ReadonlySet<string>,
): Promise<boolean> {
  if (deleteData || !holdsData(live) || !running) return false;
  const [definition] = definitionIn(live);
  if (!definition) return true;
  const instances = await instancesOf(running.kube, {
    apiVersion: definition.apiVersions[0] ?? "",
    kind: definition.kind,
  });
  return instances.some((one) => !going.has(keyOfObject(one)));
}

/** In the reverse of the order of an apply, so that custom objects go while what finalizes them still runs. */
export async function prune(
  site: LiveObjectsSite,
  { going, claims, released, manager, notes }: Pruning,
): Promise<string[]> {
  const { kube } = site.running;
  const stuck: string[] = [];
  await keepClaims(kube, claims);
  await drainPools(site, going);
  for (const stage of inStages(going).toReversed()) {
    await inParallel(stage, (live) => kube.delete(refOf(live), { uid: live.metadata.uid }));
    stuck.push(...(await awaitGone(site, stage.filter(({ kind }) => !holdsData({ kind })).map(refOf))));
  }
  await inParallel(released, ({ apiVersion, kind, metadata: { name, namespace } }) =>
    kube.apply({ apiVersion, kind, metadata: { name, namespace } }, { manager }),
  );
  return [...notes, ...stuck];
}
