import { isAbsolute, join } from "node:path";
import type { Location } from "../../../values/finding.ts";
import { at, recordOf } from "../../json.ts";
import type { Module, Resource } from "../resource.ts";
import type { Stack } from "../stack.ts";
import { differenceInCode, differingValue } from "./agreement.ts";
import { type Place, parseTemplate } from "./blocks.ts";
import { Code, callsOf } from "./code.ts";
import type { Run } from "./evaluate.ts";
import type { Expression } from "./expression.ts";
import type { Instance } from "./instance.ts";
import type { SourceAccess } from "./module-code.ts";
import { Scope } from "./scope.ts";
import { lazyFields, type Value } from "./values.ts";

export interface SourceReading {
  /** What was not used, and why. */
  readonly notes: readonly string[];
  /** Moves a location in the plan to the block that it comes from. */
  readonly locate: (location: Location) => Location;
}

/** Gives the plan's resources the values that their source tells and the plan hides. If it throws, none has changed. */
export function readSource(stack: Stack, access: SourceAccess): SourceReading {
  const code = new Code(stack, access);
  const resources = stack.all(...stack.types);
  for (const module of modulesIn(stack.root)) {
    const own = code.trusted(callsOf(module));
    const difference = own && differenceInCode(own, module);
    if (own && difference) code.distrust(own, difference);
  }
  const filled = agreeingInstances(code, access, resources)
    .filter(({ written }) => written)
    .map((each) => [each.resource, each.filled()] as const);
  for (const [resource, values] of filled) resource.refine(values);
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  return {
    notes: [...code.notes],
    locate: (location) => {
      const resource = location.file === stack.file ? byAddress.get(location.address ?? "") : undefined;
      return { ...location, ...(resource && placeOf(code, callsOf(resource.module), resource.block)) };
    },
  };
}

function modulesIn(module: Module): Module[] {
  return [module, ...[...module.children.values()].flat().flatMap(modulesIn)];
}

/** Evaluates anew without each module that gives a value other than the plan's, since others may have used it. */
function agreeingInstances(code: Code, access: SourceAccess, resources: readonly Resource[]): Instance[] {
  const variables = recordOf(code.stack.document.variables);
  const inputs = lazyFields(Object.keys(variables), (name) => (at(variables, name, "value") ?? null) as Value);
  const root = new Scope(code, runOf(access), { calls: [], module: code.stack.root, inputs });
  const scopeOf = (module: Module): Scope =>
    module.parent ? scopeOf(module.parent).child(callsOf(module).at(-1) ?? "", module.key) : root;
  const outermostFirst = resources.toSorted((a, b) => a.module.address.length - b.module.address.length);
  const instances = outermostFirst.map((resource) => scopeOf(resource.module).instanceOf(resource));
  for (const instance of instances) {
    const attribute = differingValue(instance);
    const own = attribute && code.trusted(callsOf(instance.resource.module));
    if (!own) continue;
    const { address, block } = instance.resource;
    const difference = { what: `${attribute} of ${address}`, place: own.blocks.get(block)?.place };
    // The value may come from any module that calls this one.
    const calls = callsOf(instance.resource.module);
    const callers = calls.flatMap((_, length) => code.trusted(calls.slice(0, length)) ?? []);
    for (const suspect of [own, ...callers]) code.distrust(suspect, difference);
    return agreeingInstances(code, access, resources);
  }
  return instances;
}

function runOf({ root, read, parser }: SourceAccess): Run {
  const file = (path: string): string | undefined => read(isAbsolute(path) ? path : join(root, path));
  const templates = new Map<string, Expression>();
  const template = (path: string): Expression | undefined => {
    const text = templates.has(path) ? undefined : file(path);
    if (text !== undefined) templates.set(path, parseTemplate(parser, text));
    return templates.get(path);
  };
  return { steps: 0, file, template };
}

/** A resource of a fetched module is placed at the user's own call of it, since that is where it can be mended. */
function placeOf(code: Code, calls: readonly string[], address: string): Place | undefined {
  const place = code.isOwn(calls) ? code.of(calls)?.blocks.get(address)?.place : undefined;
  return place ?? (calls.length > 0 ? placeOf(code, calls.slice(0, -1), `module.${calls.at(-1)}`) : undefined);
}
