import { isKnown, itemsOf, type Reference, settled } from "../../facts/index.ts";
import { bindingsOf } from "../derive/bindings.ts";
import { error, lacking, passed, type Rule, subjectOf, undecided, type Verdict } from "../rule.ts";
import type { Scene } from "../scene.ts";

export const resourceMissing: Rule = {
  id: "resource-missing",
  summary: "Something that the input names does not exist, or lies in another VPC",
  symptom: "The apply fails part of the way through, or instances do not launch.",
  cause:
    "An id or a name has a slip in it, belongs to another account or region, or names something that was deleted. AWS looks most of these up only when they are first used.",
  fix: "Correct the id or the name, or create the thing first.",
  hides: ["workload-identity-missing", "role-lacks-permission", "addon-cannot-schedule"],
  check: (scene) => itemsOf(scene.facts.references).map((reference) => judge(scene, reference)),
};

function judge(scene: Scene, reference: Reference): Verdict {
  const { facts } = scene;
  const { kind, name, exists, vpc } = reference;
  const users = exists === false ? bindingsOf(scene).filter(({ role }) => role === name) : [];
  const subject = subjectOf(
    reference,
    `${kind} ${name}`,
    users.map((user) => user.subject.name),
  );
  if (!isKnown(exists)) return undecided(subject, lacking(exists, "whether it exists"));
  if (!exists) {
    const place = name.includes(":iam::")
      ? "this account"
      : `this account in ${settled(facts.region) ?? "this region"}`;
    return error(subject, `There is no such ${kind} for ${place}.`, `Correct it, or name another ${kind}.`);
  }
  const wanted = settled(facts.cluster?.vpc);
  if (!vpc || !wanted || vpc === wanted) return passed(subject);
  return error(subject, `It is in ${vpc}, but the cluster is in ${wanted}.`, `Use a ${kind} of ${wanted}.`);
}
