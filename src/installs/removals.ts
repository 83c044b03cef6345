import type { Live } from "../clients/kube/index.ts";
import { refOf, subjectOf } from "../clients/kube/index.ts";
import { controllerNamed } from "../eks/controllers/index.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { formatPath } from "../spec/source.ts";
import { keyOfObject } from "../values/api-groups.ts";
import type { Emit } from "../values/events.ts";
import { inStep } from "../values/events.ts";
import { HawserError } from "../values/failure.ts";
import { inWords } from "../values/in-words.ts";
import { reversed } from "../values/install.ts";
import { awaitGone, dropFinalizers, finalizedBy } from "./finalizers.ts";
import { inOrder, inParallel } from "./in-parallel.ts";
import type { LiveSite, Peers, Removal } from "./installer.ts";
import { isConsented, titleOf } from "./installer.ts";
import { keepClaims } from "./kept.ts";
import { planPruning, prune } from "./objects/pruning.ts";
import { releaseRemoval } from "./releases/removal.ts";

export async function planRemoval(site: LiveSite, claim: InstallClaim, peers: Peers): Promise<Removal> {
  if (claim.release) return releaseRemoval(site, claim, peers);
  const pruning = await planPruning(site, claim, peers);
  const { changes, notes, going } = pruning;
  return { claim, changes, notes, leaving: going.map(keyOfObject), remove: () => prune(site, pruning) };
}

/** What a controller made outside the cluster for objects that it can no longer finalize. Returns notes. */
export type CleanUp = (
  claim: InstallClaim,
  held: { readonly deleted: readonly Live[]; readonly staying: readonly Live[] },
) => Promise<string[]>;

export interface UninstallOptions {
  readonly wanted: ReadonlySet<string>;
  readonly emit: Emit;
  readonly cleanUp: CleanUp;
  /** The cluster goes too, so that no failure is a reason to stop. */
  readonly isLast?: boolean;
}

/** Removes installs in the reverse of their order, while each controller can still clean up. Returns notes. */
export async function uninstallAll(
  given: LiveSite,
  claims: readonly InstallClaim[],
  options: UninstallOptions,
): Promise<string[]> {
  const notes: string[] = [];
  const { kube, inventory } = given.running;
  const site = {
    ...given,
    isLast: options.isLast,
    removing: (options.isLast ? inventory.installs : claims).map(({ name }) => name),
  };
  // The drivers still run, and an operator may delete its claims as it goes.
  if (options.isLast && !site.deleteData) await keepClaims(kube, await kube.list({ kind: "PersistentVolumeClaim" }));
  await inOrder(reversed(claims), async (claim) => {
    try {
      notes.push(...(await inStep(options.emit, `Remove ${claim.name}`, () => uninstall(site, claim, options))));
    } catch (error) {
      if (!(error instanceof HawserError) || site.signal?.aborted) throw error;
      const failure = `${titleOf(claim)} could not be removed: ${error.message.replace(/\.$/, "")}.`;
      const cure = ` To go on without its hooks and its finalizers, pass --allow-replace ${formatPath(claim.origin)}.`;
      if (!options.isLast) throw new HawserError("operation", failure + cure, { cause: error });
      notes.push(`${failure} It went with the cluster.`);
    }
  });
  return notes;
}

async function uninstall(
  site: LiveSite,
  claim: InstallClaim,
  { wanted, cleanUp, isLast }: UninstallOptions,
): Promise<string[]> {
  const { kube, inventory } = site.running;
  const isDeleted = ({ metadata }: Live): boolean => metadata.deletionTimestamp !== undefined;
  await awaitGone(site, (await finalizedBy(kube, claim)).filter(isDeleted).map(refOf));
  const removal = await planRemoval(site, claim, { wanted, leaving: new Set() });
  const told = await removal.remove(isLast === true || isConsented(site, claim));
  // The plan's notes say what stays in the cluster.
  const notes = isLast ? told.filter((note) => !removal.notes.includes(note)) : told;
  const held = await finalizedBy(kube, claim);
  // What the controller made for a deleted object goes with it.
  const { ownLabel } = controllerNamed(claim.controller)?.install ?? {};
  const isMade = ({ metadata }: Live): boolean =>
    Object.keys(metadata.labels ?? {}).some((label) => ownLabel?.test(label));
  const staying = held.filter((live) => !isDeleted(live) && !isMade(live));
  const deleted = staying.length > 0 ? held.filter(isDeleted) : held;
  notes.push(...(await cleanUp(claim, { deleted, staying })));
  await dropFinalizers(site, claim, deleted);
  await inParallel(deleted, (live) => kube.delete(refOf(live)));
  if (deleted.length > 0 && !claim.controller)
    notes.push(
      `${titleOf(claim)} did not finalize ${inWords(deleted.map(refOf).map(subjectOf))}, so what it made for that may be left.`,
    );
  await inventory.remove([claim]);
  return notes;
}
