import { isComplete, itemsOf, type Removal } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import { error, passed, type Rule, subjectOf } from "../rule.ts";

const LOSSES: Readonly<Partial<Record<Removal["kind"], string>>> = {
  cluster: "every object in it",
  "file system": "every file on it",
  key: "all that it encrypts",
};

export const destructiveReplace: Rule = {
  id: "destructive-replace",
  summary: "A plan replaces or deletes something that cannot be spared",
  symptom: "After the apply the cluster or its data is gone, or pods do not start again.",
  cause:
    "Some attributes cannot change in place, such as a cluster's name, role, service range and bootstrap settings. A resource that was renamed in the code, or tainted, is destroyed too. `hawser plan` also gives this finding for what running workloads depend on, such as the mount targets under a claim.",
  fix: "Put the attribute back, add a moved block for a rename, or untaint the resource. If you mean it, waive the finding.",
  delays: "nothing",
  judges: [],
  check({ facts: { removals } }) {
    const losses = itemsOf(removals).filter(({ kind }) => kind in LOSSES);
    if (losses.length === 0) return isComplete(removals) ? [passed({ name: "the plan" })] : [];
    return losses.map((removal) => {
      const subject = subjectOf(removal, removal.kind, removal.name);
      return error(subject, `${whatHappens(removal)}, and ${LOSSES[removal.kind]} will be lost.`, fixFor(removal));
    });
  },
};

function whatHappens({ action, causes = [] }: Removal): string {
  if (action === "delete") return "The plan deletes it";
  if (causes.includes("tainted")) return "The plan replaces it because it is tainted";
  return causes.length > 0 ? `The plan replaces it because of a change to ${inWords(causes)}` : "The plan replaces it";
}

function fixFor({ action, causes = [] }: Removal): string {
  if (causes.includes("tainted")) return "If it is healthy, untaint it.";
  if (action === "replace" && causes.length > 0) return `Put ${inWords(causes)} back, or list it in ignore_changes.`;
  return "If it was only renamed, add a moved block. If you mean it, pass --ignore destructive-replace.";
}
