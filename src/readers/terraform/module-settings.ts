import { at, isRecord, type Json, recordOf } from "../json.ts";
import { referencesOf } from "./expressions.ts";
import type { Module } from "./resource.ts";

/**
 * The settings of one group of terraform-aws-eks, which takes all groups in one map. A plan shows that map only if it
 * holds no reference.
 */
export function groupSettingsOf({ parent, call, key }: Module): Json | undefined {
  const variable = referencesOf(call.for_each_expression)
    .map(([first, name]) => `${first}.${name}`)
    .map((reference) => /^var\.(\w+_managed_node_group)s$/.exec(reference)?.[1])
    .find(Boolean);
  if (!parent || !variable || key === undefined) return undefined;
  const own = at(parent.call, "expressions", `${variable}s`, "constant_value", String(key));
  const defaults = at(parent.call, "expressions", `${variable}_defaults`) ?? { constant_value: {} };
  const shared = recordOf(defaults).constant_value;
  return isRecord(own) && isRecord(shared) ? { ...shared, ...own } : undefined;
}
