import { readFileSync } from "node:fs";
import { runChecks } from "../../src/checks/index.ts";
import { readTerraform } from "../../src/readers/terraform/index.ts";

export const PLAN_TEXT = readFileSync(new URL("fixtures/plan.json", import.meta.url), "utf8");

/** The fixture, with the means to change it as an edit of its source would. */
export function fixture() {
  const plan = JSON.parse(PLAN_TEXT);
  const { resources } = plan.configuration.root_module;
  const change = (address: string) => plan.resource_changes.find((each: any) => each.address === address).change;
  return {
    plan,
    change,
    values: (address: string) => change(address).after,
    block: (address: string) => resources.find((each: any) => each.address === address),
    remove: (prefix: string) => {
      plan.resource_changes = plan.resource_changes.filter((each: any) => !each.address.startsWith(prefix));
    },
  };
}

export const reportOf = (plan: any) => runChecks(readTerraform(plan, "plan.json"));
export const errorsOf = (plan: any) => reportOf(plan).findings.filter(({ severity }) => severity === "error");

class Reference {
  readonly references: string[];
  constructor(references: string[]) {
    this.references = references;
  }
}

/** A value that is only known after the apply, and is built from these. */
export const ref = (...references: string[]) => new Reference(references);

export interface ModuleSource {
  /** By address, with any key: `aws_subnet.a[0]`. Instances of one block share the first one's expressions. */
  resources?: Record<string, object>;
  modules?: Record<string, ModuleSource>;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, Reference>;
  variables?: string[];
  /** The keys of the call's instances, and what its for_each refers to. */
  each?: [keys: string[], reference: string];
}

const mapValues = (object: object, change: (value: any) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function walk(value: any, leaf: (value: unknown) => unknown): any {
  if (value instanceof Reference || typeof value !== "object" || value === null) return leaf(value);
  return Array.isArray(value) ? value.map((item) => walk(item, leaf)) : mapValues(value, (item) => walk(item, leaf));
}

function expressionOf(value: any): unknown {
  if (Array.isArray(value) && value[0]?.constructor === Object)
    return value.map((block) => mapValues(block, expressionOf));
  const references: string[] = [];
  walk(value, (leaf) => leaf instanceof Reference && references.push(...leaf.references));
  return references.length > 0 ? { references } : { constant_value: value };
}

function configOf({ resources = {}, modules = {}, outputs = {}, variables = [] }: ModuleSource): object {
  const blocks = Object.entries(resources).map(([address, values]) => ({
    address: address.replace(/\[.*/, ""),
    expressions: mapValues(values, expressionOf),
  }));
  return {
    resources: blocks.reverse(),
    variables: Object.fromEntries(variables.map((name) => [name, {}])),
    outputs: mapValues(outputs, (value) => ({ expression: expressionOf(value) })),
    module_calls: mapValues(modules, (child: ModuleSource) => ({
      expressions: mapValues(child.inputs ?? {}, expressionOf),
      for_each_expression: child.each && { references: [child.each[1]] },
      module: configOf(child),
    })),
  };
}

function changesOf({ resources = {}, modules = {} }: ModuleSource, prefix: string): object[] {
  const own = Object.entries(resources).map(([address, values]) => {
    const [, data, type, name, key] = /^(data\.)?(\w+)\.(\w+)(?:\[(.*)\])?$/.exec(address)!;
    const after = walk(values, (leaf) => (leaf instanceof Reference ? null : leaf));
    const unknown = {
      id: !("id" in values),
      arn: !("arn" in values),
      ...walk(values, (leaf) => leaf instanceof Reference),
    };
    const change = { actions: [data ? "read" : "create"], after, after_unknown: unknown };
    return {
      address: prefix + address,
      mode: data ? "data" : "managed",
      type,
      name,
      index: key && JSON.parse(key),
      change,
    };
  });
  const below = Object.entries(modules).flatMap(([name, child]) =>
    (child.each?.[0].map((key) => `["${key}"]`) ?? [""]).flatMap((key) =>
      changesOf(child, `${prefix}module.${name}${key}.`),
    ),
  );
  return [...own, ...below];
}

/** What `tofu show -json` prints for a first plan of these resources. */
export function planOf(root: ModuleSource) {
  return {
    format_version: "1.2",
    resource_changes: changesOf(root, ""),
    configuration: { root_module: configOf(root) },
  };
}
