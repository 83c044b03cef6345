import { type GroupUpdate, isKnown, itemsOf, known, type NodeGroup } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { findComponent } from "../derive/components.ts";
import { computeSubject } from "../derive/compute.ts";
import { lacking, passed, type Rule, type Subject, undecided, type Verdict, warning } from "../rule.ts";

export const nodeUpdateUnsafe: Rule = {
  id: "node-update-unsafe",
  summary: "A later deployment of a template takes nodes from their pods",
  symptom: "The stack's update completes, and pods were cut off or have no node.",
  cause:
    "CloudFormation replaces a self-managed group's instances whenever its launch template changes, for one tag too. Without a signal it goes on whether or not the new nodes join, and without a lifecycle hook it ends the old ones undrained. A desired size in the template is sent again with each change of the bounds, which undoes the autoscaler and heeds no disruption budget. The first deployment works, so this is always a warning.",
  fix: "Use a managed group, or have each node signal once it is healthy and drain it from a termination hook. Under an autoscaler, leave the desired size out.",
  delays: "nothing",
  judges: [],
  check: (context) =>
    itemsOf(context.facts.nodeGroups).flatMap((group) => {
      const subject = computeSubject(group);
      return group.update ? [judgeRoll(subject, group.update), judgeSize(context, subject, group)] : [];
    }),
};

function judgeRoll(subject: Subject, { roll }: GroupUpdate): Verdict {
  if (roll === null) return passed(subject);
  if (!isKnown(roll)) return undecided(subject, lacking(roll, "how a group is updated"));
  const { waitsForSignal, holdsOldNodes } = roll;
  const faults = [
    ...(waitsForSignal === false ? ["waits for no sign that the new ones work"] : []),
    ...(holdsOldNodes === false ? ["has no lifecycle hook to drain the old ones"] : []),
  ];
  if (faults.length > 0) {
    const fix = "Use a managed group, or wait for each node's signal and drain from a termination hook.";
    return warning(subject, `An update replaces all its nodes, and ${inWords(faults)}.`, fix);
  }
  if (waitsForSignal === true && holdsOldNodes === true) return passed(subject);
  return undecided(subject, lacking(holdsOldNodes === true ? waitsForSignal : holdsOldNodes, "how a group is updated"));
}

function judgeSize(context: CheckContext, subject: Subject, { update, size }: NodeGroup): Verdict {
  const { min, max, desired } = known(size) ?? {};
  if (!update?.setsSize || min === max || !findComponent(context, "cluster-autoscaler")) return passed(subject);
  return warning(
    subject,
    `The autoscaler sizes it, and a change of its bounds would set it back to ${desired} nodes.`,
    "Leave the desired size out of the template, or set it to the group's present size along with the bounds.",
  );
}
