import { manifestWithout, partsOf } from "../../clients/helm/manifest.ts";
import type { Release, ReleaseName } from "../../clients/helm/releases.ts";
import { amendRevision, readRelease } from "../../clients/helm/releases.ts";
import type { Kube, Live, ObjectRef } from "../../clients/kube/index.ts";
import { hasCode, refOf } from "../../clients/kube/index.ts";
import type { ClaimedObject } from "../../reconcile/claims.ts";
import { MADE_BY_HAWSER } from "../../reconcile/claims.ts";
import { keyOfObject } from "../../values/api-groups.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { awaitGone } from "../finalizers.ts";
import { inParallel } from "../in-parallel.ts";
import type { LiveSite, Peers, Site } from "../installer.ts";
import type { VolumeClaim } from "../kept.ts";
import { claimsOwnedBy, holdsData, keepClaims } from "../kept.ts";
import { withMetadata } from "../objects/marks.ts";
import { findRecorded, placeAll } from "../placing.ts";

const RELEASE_NAME = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

/** As Helm applies it. */
export function asInRelease(object: KubeObject, { name, namespace }: ReleaseName): KubeObject {
  const labelled = withMetadata(object, "labels", { "app.kubernetes.io/managed-by": "Helm" });
  return withMetadata(labelled, "annotations", { [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace });
}

export function isInRelease({ metadata: { annotations = {} } }: Live, { name, namespace }: ReleaseName): boolean {
  return annotations[RELEASE_NAME] === name && annotations[RELEASE_NAMESPACE] === namespace;
}

/** Those of every revision since the last that succeeded, any of which may be in the cluster. */
export async function objectsOfRelease(site: Site, { revisions }: Release, namespace: string): Promise<KubeObject[]> {
  const objects = revisions.flatMap(({ manifest = "" }) => partsOf(manifest).map(({ object }) => object));
  return [...new Map((await placeAll(site, objects, namespace)).map((one) => [keyOfObject(one), one])).values()];
}

/** What becomes of objects that a release no longer has. */
export interface Dropping {
  readonly going: readonly Live[];
  /** They hold data. */
  readonly kept: readonly ObjectRef[];
  /** Those of them that would be collected with what goes. */
  readonly claims: readonly VolumeClaim[];
  /** By kind and name, what Helm would delete and must not. */
  readonly spared: ReadonlySet<string>;
  /** What Hawser itself still needs, as an identity does its ServiceAccount. */
  readonly handedBack: readonly ClaimedObject[];
}

export async function planDropping(
  site: LiveSite,
  release: ReleaseName,
  objects: readonly KubeObject[],
  { wanted }: Peers,
): Promise<Dropping> {
  const {
    running: { kube },
    deleteData,
    design,
  } = site;
  const found = await inParallel(objects, (object) => findRecorded(kube, refOf(object)));
  const present = found.filter((live) => live !== undefined);
  const own = design.kubernetes.objects.map(keyOfObject);
  const isKept = (live: Live): boolean => holdsData(live) && (!deleteData || live.kind === "Namespace");
  const stays = (live: Live): boolean =>
    isKept(live) ||
    !isInRelease(live, release) ||
    wanted.has(keyOfObject(live)) ||
    live.metadata.annotations?.["helm.sh/resource-policy"] === "keep";
  const going = present.filter((live) => !stays(live));
  const claims = await claimsOwnedBy(site, new Set(going.map(keyOfObject)));
  return {
    going,
    kept: [...present.filter(isKept), ...claims].map(refOf),
    claims,
    spared: new Set(present.filter(stays).map(nameInManifest)),
    handedBack: present.filter((live) => isInRelease(live, release) && own.includes(keyOfObject(live))).map(refOf),
  };
}

/** A manifest need not say an object's namespace. */
function nameInManifest({ kind, metadata }: Pick<KubeObject, "kind" | "metadata">): string {
  return `${kind} ${metadata.name}`;
}

/** Helm deletes what its record of a release holds, and has no flag to spare an object. So the record is edited. */
export async function spare(kube: Kube, name: ReleaseName, { spared, claims }: Dropping): Promise<void> {
  await keepClaims(kube, claims);
  const { revisions = [] } = (spared.size > 0 && (await readRelease(kube, name))) || {};
  for (const revision of revisions) {
    const manifest = manifestWithout(revision.manifest ?? "", (object) => spared.has(nameInManifest(object)));
    if (manifest !== revision.manifest) await amendRevision(kube, revision, { manifest });
  }
}

/** Helm knows only one revision's objects, so it leaves those that a failed one made. Returns notes on what is stuck. */
export async function finishDropping(site: LiveSite, { going, handedBack }: Dropping): Promise<string[]> {
  const { kube, inventory } = site.running;
  await inventory.add(handedBack.map((ref) => ({ type: "object", ...ref })));
  const metadata = { labels: MADE_BY_HAWSER, annotations: { [RELEASE_NAME]: null, [RELEASE_NAMESPACE]: null } };
  await inParallel(handedBack, (ref) => kube.patch(ref, { metadata }));
  await inParallel(going, (live) =>
    kube
      .delete(refOf(live), { uid: live.metadata.uid })
      .catch((error: unknown) => hasCode(error, 409) || Promise.reject(error)),
  );
  return awaitGone(site, going.filter((live) => !holdsData(live)).map(refOf));
}
