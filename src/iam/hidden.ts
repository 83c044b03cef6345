import type { Condition } from "./policy.ts";

// IAM accepts nothing above U+00FF in a policy, so these private-use characters cannot be a user's text.
const OPEN = "\uE000";
const CLOSE = "\uE001";

export const HIDDEN_PART = /\uE000[^\uE001]*\uE001/g;

/** Unknown text with no identity: it is not even known to equal itself. */
export const ANONYMOUS = OPEN + CLOSE;

/**
 * Stands for text that is not known, such as a value that a plan hides. It may be all or part of any string in a
 * statement or a request: `${hidden("issuer")}:sub`. Two with the same `id` are the same text.
 */
export function hidden(id = ""): string {
  // Escaped, so that a colon or a brace in the id is never taken for part of an ARN or a variable.
  return OPEN + id.replace(/[^\w.[\]-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`) + CLOSE;
}

export function hasHidden(text: string): boolean {
  return text.includes(OPEN);
}

/** The text for a message, with each unknown part as `<id>`. */
export function showHidden(text: string): string {
  return text.replace(HIDDEN_PART, (part) => `<${part.slice(1, -1) || "unknown"}>`);
}

/** For a statement that has a condition of which nothing is known. */
export const HIDDEN_CONDITION: Condition = { [ANONYMOUS]: { [ANONYMOUS]: ANONYMOUS } };
