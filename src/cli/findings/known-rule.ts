import { closest } from "fastest-levenshtein";
import { findRule, RULES, type Rule } from "../../checks/index.ts";
import { HawserError } from "../../values/failure.ts";

export function requireRule(id: string): Rule {
  const rule = findRule(id);
  if (rule) return rule;
  const ids = RULES.map((each) => each.id);
  const nearest = ids.find((each) => id !== "" && each.includes(id)) ?? closest(id, ids);
  throw new HawserError("input", `There is no rule "${id}". Did you mean ${nearest}? "hawser explain" lists them all.`);
}

/** Refuses a waiver of a rule that does not exist, which would waive nothing. */
export function requireKnownWaivers(waivers: readonly string[] = []): void {
  for (const waiver of waivers) requireRule(waiver.split(":")[0] ?? "");
}
