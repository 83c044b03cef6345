// An evaluated value is JSON whose scalars are text. Text may hold marks, and any part may be `Unknown` or `Encoded`.
import { createHash } from "node:crypto";
import { type Fact, isKnown, pending, type Tags, Unknown, unknown } from "../../facts/index.ts";
import { isRecord, recordsOf, textOf } from "../json.ts";

/** The argument of `Fn::Base64`, kept readable since it may hold marks. */
export class Encoded {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export const FROM_OUTSIDE = unknown("A value comes from a parameter or a stack that is not among the files.");

/** Text from outside the files. Unlike other marks, two different ones may turn out to be the same. */
export function outside(source: string): string {
  return pending(`outside.${source.slice(-40)}.${createHash("sha256").update(source).digest("hex").slice(0, 6)}`);
}

export function isFromOutside(value: unknown): boolean {
  if (typeof value === "string") return value.includes("«outside.");
  if (Array.isArray(value)) return value.some(isFromOutside);
  return isRecord(value) ? Object.entries(value).some(isFromOutside) : value instanceof Unknown;
}

/** A field at some depth. Within something unknown, it is unknown too. */
export function field(value: unknown, ...path: readonly string[]): unknown {
  return path.reduce(
    (inner, key) => (isRecord(inner) ? inner[key] : inner instanceof Unknown ? inner : undefined),
    value,
  );
}

export function text(value: unknown): Fact<string> {
  return value instanceof Unknown ? value : textOf(value);
}

/** Text that rules compare with fixed values, and so must not come from outside. */
export function sureText(value: unknown): Fact<string> {
  return isFromOutside(value) ? FROM_OUTSIDE : textOf(value);
}

export function flag(value: unknown, otherwise: boolean): Fact<boolean> {
  if (value === undefined) return otherwise;
  return /^(true|false)$/i.test(textOf(value) ?? "") ? String(value).toLowerCase() === "true" : FROM_OUTSIDE;
}

export function count(value: unknown): Fact<number> {
  if (value === undefined) return undefined;
  return /^-?\d+$/.test(textOf(value) ?? "") ? Number(value) : FROM_OUTSIDE;
}

/** An absent list is empty. */
export function texts(value: unknown): Fact<string[]> {
  if (value === undefined) return [];
  const items = Array.isArray(value) ? value.map(textOf) : [undefined];
  return items.every(isKnown) ? items : FROM_OUTSIDE;
}

/** Reads a list of `Key` and `Value`, or a map. */
export function tags(value: unknown): Fact<Tags> {
  if (value instanceof Unknown) return value;
  const pairs = isRecord(value) ? Object.entries(value) : recordsOf(value).map((tag) => [tag.Key, tag.Value]);
  if (pairs.some(([key]) => isFromOutside(key))) return FROM_OUTSIDE;
  return Object.fromEntries(pairs.map(([key, item]) => [textOf(key) ?? "", textOf(item) ?? ""]));
}

/** A document that may be given as an object or as JSON in text. */
export function json(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return unknown("A document in the template is not valid JSON, or is not known until it is deployed.");
  }
}
