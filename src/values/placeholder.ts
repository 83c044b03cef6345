import { mapTexts } from "./json.ts";

/**
 * A value that exists only after an apply, such as a cluster's endpoint, travels inside strings as a placeholder. So the
 * functions that write policies and user data take plain strings, and serve CDK tokens as well.
 *
 * The delimiters are Unicode noncharacters, which a spec may not hold. Nothing that a user types becomes a placeholder.
 */
const OPEN = "\uFDD0";
const CLOSE = "\uFDD1";
const PLACEHOLDER = /\uFDD0([^\uFDD1]*)\uFDD1/g;

export interface Reference {
  readonly kind: string;
  /** Which thing of that kind, where there can be several. */
  readonly name: string;
}

export function placeholder(reference: Reference): string {
  return `${OPEN}${reference.kind}:${reference.name}${CLOSE}`;
}

export function hasPlaceholder(text: string): boolean {
  return text.includes(OPEN) || text.includes(CLOSE);
}

function referenceIn(body: string): Reference {
  const colon = body.indexOf(":");
  return { kind: body.slice(0, colon), name: body.slice(colon + 1) };
}

/** Cuts a text into its literal pieces and its references, in order. */
export function splitPlaceholders(text: string): Array<string | Reference> {
  return text
    .split(PLACEHOLDER)
    .map((piece, index) => (index % 2 === 0 ? piece : referenceIn(piece)))
    .filter((piece) => piece !== "");
}

/** A copy of a JSON value with each placeholder, in keys too, replaced. */
export function fillPlaceholders<T>(value: T, valueFor: (reference: Reference) => string): T {
  return mapTexts(value, (text) => text.replace(PLACEHOLDER, (_, body) => valueFor(referenceIn(body))));
}

/** The distinct references in a JSON value. */
export function referencesIn(value: unknown): Reference[] {
  const bodies = [...JSON.stringify(value).matchAll(PLACEHOLDER)].map((match) => match[1] ?? "");
  return [...new Set(bodies)].sort().map(referenceIn);
}

/** Stands in a plan for what only an apply can tell. It is valid wherever a value may stand, so that a dry run accepts it. */
export const NOT_YET = "known-after-apply";
