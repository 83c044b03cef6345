import { type Live, refOf, subjectOf } from "../clients/kube/index.ts";
import { keyOfObject, objectKey } from "../values/api-groups.ts";
import { changeOf } from "./change.ts";
import type { ObjectClaim } from "./claims.ts";
import { madeByHawser } from "./claims.ts";
import { occupantOf } from "./namespaces.ts";
import { inApplyOrder } from "./objects.ts";
import type { Pass } from "./pass.ts";

/** What the same owner's installs do, by the objects' keys. */
export interface Neighbours {
  /** Objects that an install now looks after, though an earlier release of Hawser recorded them here. */
  readonly handedOver?: ReadonlySet<string>;
  /** Objects that will be gone by then, and so keep no namespace. */
  readonly leaving?: ReadonlySet<string>;
}

/** Deletes the objects that no owner wants any longer. Returns those that must stay, each with the reason. */
export async function pruneObjects(pass: Pass, { handedOver, leaving = new Set() }: Neighbours): Promise<string[]> {
  const isHandedOver = (claim: ObjectClaim): boolean => handedOver?.has(objectKey(claim)) ?? false;
  // Such a claim stays until the install has made its own.
  const recorded = new Set(pass.inventory.installs.flatMap(({ objects }) => objects.map(objectKey)));
  await pass.claim(...pass.unclaimed("object").filter((one) => isHandedOver(one) && !recorded.has(objectKey(one))));
  const unwanted = pass.abandoned("object").filter((claim) => !isHandedOver(claim));
  const found = await Promise.all(unwanted.map((claim) => pass.kube.get(claim)));
  const present = found.filter((live): live is Live => live !== undefined && !live.metadata.deletionTimestamp);
  const own = present.filter(madeByHawser);
  const going = new Set([...leaving, ...own.map(keyOfObject)]);
  const reasons = new Map<Live, string>();
  for (const live of present) {
    // Namespaces are looked into before anything is deleted, while each pod can still be traced to its workload.
    const reason = madeByHawser(live) ? await occupied(pass, live, going) : "someone else has taken it over";
    if (reason) reasons.set(live, reason);
  }
  for (const live of inApplyOrder(own.filter((object) => !reasons.has(object))).reverse()) {
    const ref = refOf(live);
    await pass.make(changeOf("delete", ref), () => pass.kube.delete(ref, { uid: live.metadata.uid }));
  }
  return [...reasons].map(([live, reason]) => `${subjectOf(refOf(live))}: ${reason}`);
}

async function occupied(pass: Pass, live: Live, leaving: ReadonlySet<string>): Promise<string | undefined> {
  return live.kind === "Namespace" ? occupantOf(pass.kube, live.metadata.name, leaving) : undefined;
}
