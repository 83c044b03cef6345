import type { Kube, Live, ObjectRef } from "../clients/kube/index.ts";
import { refOf, subjectOf } from "../clients/kube/index.ts";
import { waitFor } from "../clients/wait.ts";
import { controllerNamed } from "../eks/controllers/index.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { retryingConflicts } from "../reconcile/conflicts.ts";
import { isOfKind } from "../values/api-groups.ts";
import { HawserError } from "../values/failure.ts";
import { inWords } from "../values/in-words.ts";
import { throughWebhooks } from "./health/webhooks.ts";
import { inParallel } from "./in-parallel.ts";
import type { LiveObjectsSite } from "./installer.ts";
import { isConsented } from "./installer.ts";
import { instancesOf, isWorkload } from "./placing.ts";

/** After this a controller is taken to be broken, though its pods run. */
const MINUTES_TO_FINALIZE = 3;

/** Deleting a database, or draining a node, takes this much more. */
const MINUTES_FOR_OPERATOR = 25;

/** Kubernetes' own, which it removes by itself. */
const BUILT_IN = /^(foregroundDeletion|orphan|(\w+\.)?kubernetes\.io\/.*)$/;

/** The finalizers on an object that this install is the one to remove. */
export function finalizersOf(claim: InstallClaim, live: Live): string[] {
  const pattern = controllerNamed(claim.controller)?.install?.finalizers;
  const isOwnKind = !pattern && claim.defines.some((kind) => isOfKind(live, kind)) && claim.objects.some(isWorkload);
  return (live.metadata.finalizers ?? []).filter((one) => (isOwnKind ? !BUILT_IN.test(one) : pattern?.test(one)));
}

/** Whether one of its Deployments has no pod that could do its work. */
export async function isDown(kube: Kube, { objects }: InstallClaim): Promise<boolean> {
  const deployments = objects.flatMap((ref) =>
    ref.kind === "Deployment" ? { ...ref, kind: "Deployment" as const } : [],
  );
  return (await inParallel(deployments, (ref) => kube.get(ref))).some((live) => !live?.status?.availableReplicas);
}

/**
 * Waits until deleted objects are gone, but not for a controller that is down. Returns a note on those that stay. It throws
 * if an operator of the user's runs and has not finished, since only that can remove what it made.
 */
export async function awaitGone(site: LiveObjectsSite, refs: readonly ObjectRef[]): Promise<string[]> {
  const {
    running: { kube, inventory },
    signal,
    removing = [],
  } = site;
  const holderOf = (live: Live): InstallClaim | undefined =>
    inventory.installs.find((claim) => finalizersOf(claim, live).length > 0);
  let [held, left] = [[] as Live[], refs];
  /** Those that are still there, and may yet go. */
  const awaited = async (): Promise<Live[]> => {
    const found = await inParallel(left, (ref) => kube.get(ref));
    held = found.filter((live) => live !== undefined).filter(({ metadata }) => metadata.deletionTimestamp);
    left = held.map(refOf);
    const isHopeless = await inParallel(
      held.map(holderOf),
      async (holder) => holder !== undefined && isDown(kube, holder),
    );
    return held.filter((_, index) => !isHopeless[index]);
  };
  const isOperators = (holder: InstallClaim | undefined): boolean =>
    holder !== undefined && !holder.controller && !isConsented(site, holder);
  const busy = async (): Promise<Live[]> => (await awaited()).filter((live) => isOperators(holderOf(live)));
  const isOver = await waitFor(async () => (await awaited()).length === 0, MINUTES_TO_FINALIZE, signal);
  if (!isOver && !(await waitFor(async () => (await busy()).length === 0, MINUTES_FOR_OPERATOR, signal)))
    throw new HawserError(
      "operation",
      `${(await busy()).map(describeHeld).join(" ")} Run this again once its operator is done.`,
    );
  // An install that goes in this run takes its finalizers with it.
  return held.filter((live) => !removing.includes(holderOf(live)?.name ?? "")).map(describeHeld);
}

function describeHeld(live: Live): string {
  return `${subjectOf(refOf(live))} is still being deleted: it waits for ${inWords(live.metadata.finalizers ?? ["its pods"])}.`;
}

/** Every object that the install holds a finalizer on. */
export async function finalizedBy(kube: Kube, claim: InstallClaim): Promise<Live[]> {
  const { serves = [], finalizers } = controllerNamed(claim.controller)?.install ?? {};
  const lists = await inParallel([...claim.defines, ...(finalizers ? serves : [])], (kind) => instancesOf(kube, kind));
  return lists.flat().filter((live) => finalizersOf(claim, live).length > 0);
}

/** Only once the install is gone: while its webhooks are registered and down, they refuse even this. */
export async function dropFinalizers(
  { running: { kube }, signal }: LiveObjectsSite,
  claim: InstallClaim,
  objects: readonly Live[],
): Promise<void> {
  const drop = (live: Live): Promise<void> => dropFrom(kube, refOf(live), (now) => finalizersOf(claim, now));
  await inParallel(objects, (live) => throughWebhooks(() => drop(live), signal));
}

/** Takes some finalizers off an object, if it is still there. */
export function dropFrom(kube: Kube, ref: ObjectRef, which: (live: Live) => readonly string[]): Promise<void> {
  return retryingConflicts(async () => {
    const live = await kube.get(ref);
    if (!live) return;
    const { resourceVersion, finalizers = [] } = live.metadata;
    await kube.patch(ref, {
      metadata: { resourceVersion, finalizers: finalizers.filter((one) => !which(live).includes(one)) },
    });
  });
}
