import { ownerOf } from "../../charts/marks.ts";
import { storeOf } from "../../charts/store.ts";
import { uninstallRelease } from "../../clients/helm/change.ts";
import { HelmError } from "../../clients/helm/helm.ts";
import { partsOf } from "../../clients/helm/manifest.ts";
import type { Release, ReleaseName } from "../../clients/helm/releases.ts";
import { amendRevision, readRelease, revisionSecrets } from "../../clients/helm/releases.ts";
import type { Live } from "../../clients/kube/index.ts";
import { refOf } from "../../clients/kube/index.ts";
import type { Change } from "../../reconcile/change.ts";
import { changeOf } from "../../reconcile/change.ts";
import type { InstallClaim } from "../../reconcile/claims.ts";
import { isOfKind, keyOfObject } from "../../values/api-groups.ts";
import { inParallel } from "../in-parallel.ts";
import type { LiveSite, Peers, Removal } from "../installer.ts";
import { keptNotes } from "../kept.ts";
import { findRecorded, placeAll } from "../placing.ts";
import { finishDropping, objectsOfRelease, planDropping, spare } from "./contents.ts";

/** The release itself, as a line of a plan. Helm keeps it in Secrets, so those are what the caller must be able to write. */
export function releaseChange(
  action: Change["action"],
  { namespace, name }: ReleaseName,
  details: readonly string[] = [],
): Change {
  const object = { apiVersion: "v1", kind: "Secret", namespace, name };
  return { action, object, subject: `Helm release ${namespace}/${name}`, details };
}

/** Makes a release that was left half way one that Helm will change. Returns the number of its next revision. */
export async function clearTheWay({ running: { kube } }: LiveSite, name: ReleaseName): Promise<number> {
  const release = await readRelease(kube, name);
  if (!release) return 1;
  const { latest, deployed } = release;
  // Whoever uninstalled it asked for its history to be kept.
  if (latest.info.status === "uninstalled") return latest.version + 1;
  // To upgrade one that never succeeded would skip its hooks for an install. Its objects stay, and are taken up again.
  if (!deployed) {
    await inParallel(await revisionSecrets(kube, name), (secret) => kube.delete(refOf(secret)));
    return 1;
  }
  if (/^(pending|uninstalling)/.test(latest.info.status))
    await amendRevision(kube, latest, { info: { ...latest.info, status: "failed", description: "Cut short" } });
  return latest.version + 1;
}

export async function releaseRemoval(site: LiveSite, claim: InstallClaim, peers: Peers): Promise<Removal> {
  const { kube } = site.running;
  const name = { namespace: claim.namespace, name: claim.release ?? claim.name };
  const release = await readRelease(kube, name);
  const nothing = { claim, changes: [], leaving: [], remove: async () => [] };
  if (!release || release.revisions.length === 0) return { ...nothing, notes: [] };
  if (ownerOf(release.latest) !== site.owner)
    return {
      ...nothing,
      notes: [`The Helm release ${name.namespace}/${name.name} is no longer this spec's, so it stays.`],
    };
  const dropping = await planDropping(site, name, await objectsOfRelease(site, release, claim.namespace), peers);
  const hooks = await spentHooks(site, release, claim.namespace, peers);
  const remove = async (mustFinish: boolean): Promise<string[]> => {
    await spare(kube, name, dropping);
    // Helm would delete them together with the operator that has to finalize them.
    const own = dropping.going.filter(
      (live) => claim.defines.some((kind) => isOfKind(live, kind)) && live.metadata.finalizers,
    );
    await finishDropping(site, { ...dropping, going: own, handedBack: [] });
    const failure = await uninstall(site, name, mustFinish);
    await inParallel(hooks, (hook) => kube.delete(refOf(hook)));
    return [...failure, ...keptNotes(dropping.kept), ...(await finishDropping(site, dropping))];
  };
  return {
    claim,
    changes: [
      releaseChange("delete", name),
      ...[...dropping.going, ...hooks].map((live) => changeOf("delete", refOf(live))),
    ],
    notes: keptNotes(dropping.kept),
    leaving: [...dropping.going, ...hooks, ...(await revisionSecrets(kube, name))].map(keyOfObject),
    remove,
  };
}

/** Helm leaves what its hooks made. Only what has run goes: a hook's Secret may hold the key to data that is kept. */
async function spentHooks(site: LiveSite, { latest }: Release, namespace: string, { wanted }: Peers): Promise<Live[]> {
  const made = (latest.hooks ?? []).flatMap(({ manifest = "" }) => partsOf(manifest).map(({ object }) => object));
  const spent = (await placeAll(site, made, namespace)).filter(
    (one) => /^(Job|Pod|ServiceAccount|(Cluster)?Role(Binding)?)$/.test(one.kind) && !wanted.has(keyOfObject(one)),
  );
  const found = await inParallel(spent, (one) => findRecorded(site.running.kube, refOf(one)));
  return found
    .filter((live) => live !== undefined)
    .filter(
      ({ metadata: { annotations = {} } }) =>
        annotations["helm.sh/hook"] && annotations["helm.sh/resource-policy"] !== "keep",
    );
}

async function uninstall(
  { project, aws, running, signal }: LiveSite,
  name: ReleaseName,
  mustFinish: boolean,
): Promise<string[]> {
  const run = (hooks: boolean): Promise<void> =>
    uninstallRelease(storeOf(project).helm, { ...name, hooks, signal }, { aws, cluster: running.cluster });
  try {
    return await run(true).then(() => []);
  } catch (error) {
    if (!(error instanceof HelmError) || !mustFinish) throw error;
    return run(false).then(() => [
      `The release ${name.namespace}/${name.name} was removed without its hooks: ${error.message}.`,
    ]);
  }
}
