import { type Live, refOf, subjectOf } from "../clients/kube/index.ts";
import { changeOf } from "./change.ts";
import { madeByHawser } from "./claims.ts";
import { occupantOf } from "./namespaces.ts";
import { inApplyOrder } from "./objects.ts";
import type { Pass } from "./pass.ts";

/** Deletes the objects that no owner wants any longer. Returns those that must stay, each with the reason. */
export async function pruneObjects(pass: Pass): Promise<string[]> {
  const found = await Promise.all(pass.abandoned("object").map((claim) => pass.kube.get(claim)));
  const present = found.filter((live): live is Live => live !== undefined && !live.metadata.deletionTimestamp);
  const own = present.filter(madeByHawser);
  const reasons = new Map<Live, string>();
  for (const live of present) {
    // Namespaces are looked into before anything is deleted, while each pod can still be traced to its workload.
    const reason = madeByHawser(live) ? await occupied(pass, live, own) : "someone else has taken it over";
    if (reason) reasons.set(live, reason);
  }
  for (const live of inApplyOrder(own.filter((object) => !reasons.has(object))).reverse()) {
    const ref = refOf(live);
    await pass.make(changeOf("delete", ref), () => pass.kube.delete(ref, { uid: live.metadata.uid }));
  }
  return [...reasons].map(([live, reason]) => `${subjectOf(refOf(live))}: ${reason}`);
}

async function occupied(pass: Pass, live: Live, leaving: readonly Live[]): Promise<string | undefined> {
  return live.kind === "Namespace" ? occupantOf(pass.kube, live.metadata.name, leaving) : undefined;
}
