import { Token } from "aws-cdk-lib";
import type { IConstruct } from "constructs";
import { REACH_FORMS, REACH_KEYS, type Reach, type ReachKey } from "../../eks/presets/reach.ts";
import { reachProblems } from "../../eks/presets.ts";
import { checkText, fail, refuse } from "./validate.ts";

type Entry = string | { readonly hostedZoneId: string };

export function checkedReach(
  scope: IConstruct,
  preset: string | undefined,
  props: Readonly<Partial<Record<ReachKey, readonly Entry[]>>>,
): Reach {
  const [problem] = reachProblems(preset, props);
  if (problem) fail(scope, problem.message);
  const given = REACH_KEYS.filter((key) => props[key] !== undefined);
  return Object.fromEntries(given.map((key) => [key, checkedEntries(scope, key, props[key])]));
}

function checkedEntries(scope: IConstruct, key: ReachKey, entries: readonly Entry[] | undefined): string[] {
  if (!Array.isArray(entries) || entries.length === 0) refuse(scope, key, entries, "Give a list of at least one.");
  const { pattern, cure } = REACH_FORMS[key];
  return entries.map((entry) => {
    const isZone = key === "zones" && typeof entry === "object";
    // What the policy must say depends on the text: whether it is an id or a domain, or begins with a slash.
    if (!isZone && key !== "secrets" && Token.isUnresolved(entry)) {
      const instead = key === "zones" ? "Give the hosted zone itself." : "Use the parameter's grantRead.";
      fail(scope, `An entry of ${key} is not known until deployment. ${instead}`);
    }
    const text = isZone ? entry?.hostedZoneId : entry;
    checkText(scope, `An entry of ${key}`, text, pattern, cure);
    return text;
  });
}
