import { arrayOf, at, isRecord, type Json, recordOf, recordsOf, textsOf } from "../json.ts";
import type { Path, Resource } from "./resource.ts";
import { keyOf } from "./stack.ts";

/** The expressions that may give a part of a resource's value. There are none for a dynamic block. */
export function expressionsAt(resource: Resource, path: Path): Json[] {
  const descend = (node: unknown, depth: number): Json[] => {
    if (isExpression(node)) return [node];
    const step = path[depth];
    if (step === undefined) return expressionsIn(node);
    if (typeof step === "string") return descend(recordOf(node)[step], depth + 1);
    // The blocks of a set come in another order in the value than in the code.
    const value = recordOf(resource.get(...path.slice(0, depth + 1)));
    return recordsOf(node)
      .filter((block) => arrayOf(node).length === 1 || couldGive(block, value))
      .flatMap((block) => descend(block, depth + 1));
  };
  return descend(resource.config?.expressions, 0);
}

/** Every expression in a block, at any depth. */
export function expressionsIn(node: unknown): Json[] {
  if (isExpression(node)) return [node];
  return (Array.isArray(node) ? node : Object.values(recordOf(node))).flatMap(expressionsIn);
}

function isExpression(node: unknown): node is Json {
  return isRecord(node) && ("constant_value" in node || typeof at(node, "references", 0) === "string");
}

function couldGive(block: Json, value: Json): boolean {
  return Object.entries(block).every(([name, expression]) => {
    const constant = at(expression, "constant_value");
    return constant === undefined || typeof constant === "object" || String(constant) === String(value[name]);
  });
}

/**
 * An expression's references, each as its steps: `aws_subnet.a[0].id` is `aws_subnet`, `a`, `[0]`, `id`. A key is an
 * array, to tell it from a name. Terraform lists each reference's prefixes right after it, and these are dropped.
 */
export function referencesOf(expression: unknown): readonly Reference[] {
  const { references } = recordOf(expression);
  if (!Array.isArray(references)) return [];
  if (!parsedReferences.has(references)) parsedReferences.set(references, referencesIn(textsOf(references)));
  return parsedReferences.get(references) ?? [];
}

type Reference = readonly Step[];

/** Each trace, and the order of each block, meets the same expressions again. */
const parsedReferences = new WeakMap<object, readonly Reference[]>();

function referencesIn(texts: readonly string[]): Reference[] {
  const isPrefix = (text: string, longer = ""): boolean =>
    longer.startsWith(`${text}.`) || longer.startsWith(`${text}[`);
  return [...new Set(texts.filter((text, index) => !isPrefix(text, texts[index - 1])))].map(stepsOf);
}

export type Step = string | readonly [key: string | number];

export function stepsOf(reference: string): Step[] {
  if (/^[\w-]+(\.[\w-]+)*$/.test(reference)) return reference.split(".");
  const steps = reference.matchAll(/\[("(?:[^"\\]|\\.)*"|\d+)\]|([^.[\]]+)/g);
  return [...steps].map(([, key, name = ""]) => (key === undefined ? name : [keyOf(key)]));
}
