import { closest } from "fastest-levenshtein";
import { findRule, RULES, type Rule } from "../checks/index.ts";
import { SpecError } from "../spec/faults.ts";
import type { ParsedSpec } from "../spec/parse.ts";
import { HawserError } from "../values/failure.ts";

function noSuchRule(id: string): string {
  const ids = RULES.map((each) => each.id);
  const nearest = ids.find((each) => id !== "" && each.includes(id)) ?? closest(id, ids);
  return `There is no rule "${id}". Did you mean ${nearest}? "hawser explain" lists them all.`;
}

function ruleOf(waiver: string): string {
  return waiver.split(":")[0] ?? "";
}

export function requireRule(id: string): Rule {
  const rule = findRule(id);
  if (rule) return rule;
  throw new HawserError("input", noSuchRule(id));
}

/** Refuses a waiver of a rule that does not exist, which would waive nothing. */
export function requireKnownWaivers(waivers: readonly string[] = []): void {
  for (const waiver of waivers) requireRule(ruleOf(waiver));
}

/** The spec's own waivers and those given for this run, once each is known to name a rule. */
export function waiversOf({ spec, locate }: ParsedSpec, given: readonly string[] = []): string[] {
  requireKnownWaivers(given);
  const own = spec.ignore ?? [];
  const faults = own
    .map(ruleOf)
    .flatMap((id, index) => (findRule(id) ? [] : [{ location: locate(["ignore", index]), message: noSuchRule(id) }]));
  if (faults.length > 0) throw new SpecError(faults);
  return [...own, ...given];
}
