// Objects of any kinds. They are applied, awaited and pruned by the code that does so for a spec's `manifests`.
import { addressOf, type Kube, refOf } from "../../../clients/kube/index.ts";
import { namespaceObjects } from "../../../eks/service-accounts.ts";
import { HealthWatch } from "../../../installs/health/await-health.ts";
import type { LiveObjectsSite, Peers } from "../../../installs/installer.ts";
import { ObjectSet } from "../../../installs/objects/object-set.ts";
import { planPruning, prune } from "../../../installs/objects/pruning.ts";
import type { InstallClaim } from "../../../reconcile/claims.ts";
import { applyState } from "../../../reconcile/index.ts";
import { Inventory } from "../../../reconcile/inventory.ts";
import { objectKey } from "../../../values/api-groups.ts";
import type { InstallSettings } from "../../../values/custom-resource.ts";
import { HawserError } from "../../../values/failure.ts";
import { hashOf } from "../../../values/hash.ts";
import type { KubeObject } from "../../../values/wanted-state.ts";
import type { FoundCluster } from "../cluster.ts";
import { log } from "../lambda.ts";

export interface Place {
  readonly kube: Kube;
  readonly cluster: FoundCluster;
  /** The resource, whose inventory lists the set. */
  readonly owner: string;
  readonly signal: AbortSignal;
}

/** All constructs mark their objects alike, so that one which is renamed or moved finds them its own. */
const MARKED_AS = "cdk";
const NAME = "objects";

export async function applySet(place: Place, objects: readonly KubeObject[], settings: InstallSettings): Promise<void> {
  const { kube, owner, signal } = place;
  const { namespace, minutes, force, own } = settings;
  const common = { name: NAME, namespace, origin: [NAME], after: [] };
  const install = { ...common, minutes, source: { kind: "objects", objects, force, own } } as const;
  const read = (site: LiveObjectsSite): Promise<ObjectSet> =>
    ObjectSet.read(site, install, { secrets: [], hidesOld: true });
  const namespaces = { owner, objects: namespacesFor((await read(await siteAt(place, settings))).objects) };
  await applyState(kube, namespaces, { prune: false });

  const site = await siteAt(place, settings);
  const { inventory } = site.running;
  const [earlier] = inventory.installs;
  const set = await read(site);
  const [refusal] = (await set.plan(peersOf(site))).refusals;
  if (refusal) throw new HawserError("operation", `${refusal.message} ${refusal.wayForward}.`);
  const refs = set.objects.map(refOf);
  const claim: InstallClaim = { ...earlier, ...common, type: "install", own, objects: refs, defines: [] };
  // Until the apply has ended, it may hold what it had as well as what it will have.
  const both = new Map([...(earlier?.objects ?? []), ...refs].map((ref) => [objectKey(ref), ref]));
  await inventory.add([{ ...claim, objects: [...both.values()] }]);
  const watch = new HealthWatch(kube, { minutes, signal, withRoles: [], onCause: log, onLate: async () => {} });
  for (const note of await set.apply(site, peersOf(site), watch)) log(note);
  await inventory.add([claim]);
  await watch.until(refs);
  await inventory.add([{ ...claim, finishedJobs: set.objects.filter(({ kind }) => kind === "Job").map(hashOf) }]);
  await applyState(kube, namespaces, { prune: true });
}

export async function removeSet(place: Place, settings: InstallSettings): Promise<void> {
  const site = await siteAt(place, settings);
  for (const claim of site.running.inventory.installs) {
    const pruning = await planPruning(site, claim, peersOf(site));
    const stuck = (await prune(site, pruning)).filter((note) => !pruning.notes.includes(note));
    for (const note of pruning.notes) log(note);
    // Their controller would be removed next, and what it made for them would then stay for good.
    if (stuck.length > 0) throw new HawserError("operation", stuck.join(" "));
    await site.running.inventory.remove([claim]);
  }
}

async function siteAt(place: Place, { deleteData = false }: InstallSettings): Promise<LiveObjectsSite> {
  const { kube, cluster, owner, signal } = place;
  return {
    design: { installs: [], kubernetes: { objects: [] } },
    owner: MARKED_AS,
    running: { kube, cluster: addressOf(cluster.description), inventory: await Inventory.read(kube, owner) },
    deleteData,
    losses: [],
    signal,
  };
}

/** What another resource lists stays, as when the construct's successor has been created. */
function peersOf({ running }: LiveObjectsSite): Peers {
  const listed = running.inventory.others.flatMap(({ claim }) => (claim.type === "install" ? claim.objects : []));
  return { wanted: new Set(listed.map(objectKey)), leaving: new Set() };
}

function namespacesFor(objects: readonly KubeObject[]): KubeObject[] {
  return namespaceObjects(
    objects.flatMap(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : (metadata.namespace ?? []))),
  );
}
