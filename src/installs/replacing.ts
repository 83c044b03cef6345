import type { Live, ObjectRef } from "../clients/kube/index.ts";
import { settled } from "../reconcile/objects.ts";
import { objectKey } from "../values/api-groups.ts";
import { ailmentOf } from "./health/ailments.ts";
import type { LiveObjectsSite } from "./installer.ts";
import { claimsOwnedBy, keepClaims } from "./kept.ts";

/** Deletes an object so that it can be made anew. A StatefulSet's pods stay, and its successor takes them up. */
export async function makeWayFor(site: LiveObjectsSite, ref: ObjectRef, uid?: string): Promise<void> {
  const { kube } = site.running;
  if (ref.kind === "StatefulSet") await kube.delete(ref, { uid }, "Orphan");
  else {
    await keepClaims(kube, await claimsOwnedBy(site, new Set([objectKey(ref)])));
    await kube.delete(ref, { uid });
  }
  await settled({ kube, dryRun: false }, ref);
}

/** Only a new one runs again. */
export function hasFailed(live: Live): boolean {
  return (live.kind === "Job" || live.kind === "Pod") && ailmentOf(live)?.isFinal === true;
}

export const RUNS_AGAIN = "it failed, and runs again";
