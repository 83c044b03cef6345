import type { ObjectRef } from "../../clients/kube/index.ts";
import { subjectOf } from "../../clients/kube/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { Refusal } from "../installer.ts";
import { holdsData } from "../kept.ts";
import type { Trial } from "../try-apply.ts";
import { isByHand } from "../try-apply.ts";

export interface Standing {
  /** Whether Hawser made it, or has taken it over. */
  readonly isOurs: boolean;
  /** Whether the user asked to force and replace, or Hawser wrote the object itself. */
  readonly mayForce: boolean;
  readonly deleteData: boolean;
}

export type Decision =
  | { readonly action: "update" | "replace"; readonly force: boolean }
  | { readonly action: "none" }
  | ({ readonly action: "refuse" } & Refusal);

/** What to do about an object that exists. */
export function decide(ref: ObjectRef, { fields, conflicts, immutable }: Trial, standing: Standing): Decision {
  const { isOurs, mayForce, deleteData } = standing;
  const subject = subjectOf(ref);
  if (immutable !== undefined) {
    if (mayForce && (deleteData || !holdsData(ref))) return { action: "replace", force: true };
    const loss = holdsData(ref) ? ", and its data would go with it, which also takes --delete-data" : "";
    const message = `${subject} would have to be deleted and made anew, since ${immutable} cannot change${loss}.`;
    return { action: "refuse", message, wayForward: "Put that back, or give the new object another name" };
  }
  const contested = conflicts.filter((conflict) => !isOurs || !isByHand(conflict));
  if (contested.length > 0 && !mayForce) {
    const [names, managers] = [contested.map(({ field }) => field), new Set(contested.map(({ manager }) => manager))];
    const message = `In ${subject}, ${inWords([...managers])} has set ${inWords(names)} otherwise.`;
    return { action: "refuse", message, wayForward: "Leave that out of the manifest, or set `force: true`" };
  }
  return fields.length > 0 ? { action: "update", force: conflicts.length > 0 } : { action: "none" };
}
