import { Unknown } from "../../facts/index.ts";
import { at, type Json, recordOf } from "../json.ts";
import { expressionsAt, referencesOf, type Step, stepsOf } from "./expressions.ts";
import { knownLocal } from "./module-locals.ts";
import { groupSettingsOf } from "./module-settings.ts";
import type { Module, Path, Resource } from "./resource.ts";
import type { Stack } from "./stack.ts";

export interface Source {
  readonly resource: Resource;
  /** Empty where the reference ends at the resource, as Terraform records `aws_subnet.a[*].id`. */
  readonly attribute: Path;
  /** False if it is only one of several that the value may be taken from. */
  readonly isSure: boolean;
}

/** Where a value comes from. */
export interface Trace {
  readonly sources: Source[];
  /** The values of the variables that it is built from. */
  readonly constants: unknown[];
  /** A local takes part, and may hold anything. */
  hasLocal: boolean;
  /** A local takes part only in a collection that the value is one field of, and so probably in another field. */
  hasDistantLocal: boolean;
}

/** Where an expression is evaluated. */
interface Scope {
  readonly module: Module;
  readonly key: string | number | undefined;
  readonly forEach: unknown;
  /** `each.value`, where the plan shows it. */
  readonly settings?: Json | undefined;
  readonly isSure: boolean;
  /** It is the collection of a `for_each`, so only the instances with the same key count. */
  readonly isCollection?: boolean;
  readonly isDistant?: boolean;
  /** What is picked from the value, where it is a whole module or resource. */
  readonly picked?: readonly Step[];
}

/** Attributes of resources that only hand a value on. */
const RELAYS: Readonly<Record<string, string>> = { output: "input" };

/** These stand for the resource itself, whatever they are built from. */
const OWN_NAMES: ReadonlyArray<string | number> = ["id", "arn", "name"];

/** Follows a part of a resource's value back through variables and outputs to the resources that it is built from. */
export function trace(stack: Stack, resource: Resource, path: Path): Trace {
  return traceExpressions(stack, resource.module, expressionsAt(resource, path), resource);
}

export function traceExpressions(stack: Stack, module: Module, expressions: readonly Json[], owner?: Resource): Trace {
  const tracer = new Tracer(stack);
  const scope = { module, key: owner?.key, forEach: owner?.config?.for_each_expression, isSure: true };
  for (const expression of expressions) tracer.expression(expression, scope);
  return tracer.found;
}

class Tracer {
  readonly found: Trace = { sources: [], constants: [], hasLocal: false, hasDistantLocal: false };
  readonly #stack: Stack;
  readonly #seen = new Set<string>();

  constructor(stack: Stack) {
    this.#stack = stack;
  }

  expression(expression: unknown, scope: Scope): void {
    const constant = at(expression, "constant_value");
    if (constant !== undefined) this.#constant(constant, scope);
    const references = referencesOf(expression);
    const isKeyed = scope.isCollection || references.some(([first]) => first === "count" || first === "each");
    for (const steps of references) this.#reference(steps, scope, isKeyed);
  }

  /** A flag that only decides which instances a collection has says nothing of one instance's field. */
  #constant(value: unknown, scope: Scope): void {
    if (!scope.isDistant || typeof value !== "boolean") this.found.constants.push(value);
  }

  #reference(steps: readonly Step[], scope: Scope, isKeyed: boolean): void {
    const [first, name, ...rest] = steps;
    if (typeof first !== "string" || typeof name !== "string" || ["count", "path", "terraform"].includes(first)) return;
    const visit = JSON.stringify([scope.module.address, scope.key, scope.isSure, isKeyed, steps, scope.picked]);
    if (this.#seen.has(visit)) return;
    this.#seen.add(visit);
    // The defaults of terraform-aws-eks hold every setting of a group, as its `each.value` does.
    if (first === "var") this.#variable(name, name.endsWith("_defaults") ? { ...scope, isDistant: true } : scope);
    else if (first === "local") this.#local(name, scope);
    else if (first === "module") this.#output(name, rest.length > 0 ? rest : (scope.picked ?? []), scope, isKeyed);
    else if (first === "data") this.#resource(`data.${name}.${rest[0]}`, rest.slice(1), scope, isKeyed);
    else if (first !== "each") this.#resource(`${first}.${name}`, rest, scope, isKeyed);
    else if (name === "value") this.#eachValue(rest, scope);
  }

  #eachValue([field]: readonly Step[], scope: Scope): void {
    if (scope.settings && typeof field === "string") this.found.constants.push(scope.settings[field]);
    else this.expression(scope.forEach, { ...scope, isCollection: true, isDistant: field !== undefined });
  }

  #variable(name: string, scope: Scope): void {
    const { parent, call, config, key } = scope.module;
    const argument = at(call, "expressions", name);
    if (parent && argument) {
      const outer = scope.isCollection
        ? { key: scope.key }
        : { key, forEach: call.for_each_expression, settings: groupSettingsOf(scope.module) };
      this.expression(argument, { ...scope, module: parent, settings: undefined, ...outer });
    } else {
      const given = parent ? undefined : at(this.#stack.document, "variables", name, "value");
      this.#constant(given ?? at(config, "variables", name, "default"), scope);
    }
  }

  #local(name: string, scope: Scope): void {
    const references = knownLocal(scope.module, name);
    if (!references) this.found[scope.isDistant ? "hasDistantLocal" : "hasLocal"] = true;
    for (const reference of references ?? []) {
      const isSure = scope.isSure && !reference.startsWith("?");
      this.#reference(stepsOf(reference.replace("?", "")), { ...scope, isSure }, scope.isCollection === true);
    }
  }

  #output(call: string, steps: readonly Step[], scope: Scope, isKeyed: boolean): void {
    const { chosen, rest, isSure } = choose(scope.module.children.get(call) ?? [], steps, scope, isKeyed);
    // A module that makes no resource has no instance in the plan, so its outputs cannot be followed.
    if (
      !scope.module.children.has(call) &&
      at(scope.module.config, "module_calls", call, "module", "resources") === undefined
    ) {
      this.found.hasLocal = true;
    }
    for (const module of chosen) {
      const outputs = recordOf(module.config.outputs);
      const [name] = rest;
      const inner = {
        module,
        key: undefined,
        forEach: undefined,
        isSure,
        isDistant: scope.isDistant || typeof name !== "string",
        picked: rest.slice(1),
      };
      for (const output of typeof name === "string" ? [outputs[name]] : Object.values(outputs)) {
        // `element(module.vpc.subnets, count.index)` picks one of what the output lists.
        const picks =
          isKeyed &&
          module.key === undefined &&
          typeof name === "string" &&
          typeof scope.key === "number" &&
          !scope.isCollection;
        const index = Array.isArray(rest[1]) ? rest[1][0] : picks ? scope.key : undefined;
        this.expression(at(output, "expression"), { ...inner, key: index, isCollection: index !== undefined });
      }
    }
  }

  #resource(block: string, steps: readonly Step[], scope: Scope, isKeyed: boolean): void {
    const { chosen, rest, isSure } = choose(scope.module.blocks.get(block) ?? [], steps, scope, isKeyed);
    const [head, ...tail] = rest.map((step) => (typeof step === "string" ? step : step[0]));
    const attribute = head === undefined ? [] : [head, ...tail];
    for (const resource of chosen) {
      this.found.sources.push({ resource, attribute, isSure });
      if (head === undefined || OWN_NAMES.includes(head) || !(resource.get(...attribute) instanceof Unknown)) continue;
      const inner = {
        module: resource.module,
        key: resource.key,
        forEach: resource.config?.for_each_expression,
        isSure,
      };
      for (const expression of expressionsAt(resource, [RELAYS[head] ?? head, ...tail])) {
        this.expression(expression, { ...inner, isDistant: scope.isDistant || tail.length > 0 });
      }
    }
  }
}

/** The instances that a reference means, and the steps that follow its key. */
function choose<T extends { readonly key?: string | number | undefined }>(
  instances: readonly T[],
  steps: readonly Step[],
  scope: Scope,
  isKeyed: boolean,
): { chosen: readonly T[]; rest: readonly Step[]; isSure: boolean } {
  const [first, ...rest] = steps;
  const isSure = scope.isSure && !scope.isDistant;
  if (Array.isArray(first)) return { chosen: instances.filter(({ key }) => key === first[0]), rest, isSure };
  if (!isKeyed || instances.length < 2) return { chosen: instances, rest: steps, isSure };
  // element() wraps around.
  const wanted = typeof scope.key === "number" ? scope.key % instances.length : scope.key;
  const same = instances.filter(({ key }) => String(key) === String(wanted));
  return same.length > 0
    ? { chosen: same, rest: steps, isSure: scope.isSure }
    : { chosen: instances, rest: steps, isSure: false };
}
