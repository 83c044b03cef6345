import { ANONYMOUS } from "./hidden.ts";
import { withWildcards } from "./pattern.ts";
import type { KeyLookup } from "./request.ts";

export interface Scope {
  readonly keys: KeyLookup;
  /** Only a document of version 2012-10-17 has variables. In any other, `${…}` is plain text. */
  readonly variables: boolean;
}

const VARIABLE = /\$\{([^{}]*)\}/;
const WITH_DEFAULT = /^([^,]*),\s*'(.*)'\s*$/s;
const ESCAPES = new Set(["*", "?", "$"]);

/** A policy's text as a pattern, with its variables filled in. Undefined if one has no value: that matches nothing. */
export function patternOf(text: string, scope: Scope, wildcards: boolean): string | undefined {
  const pieces = (scope.variables ? text.split(VARIABLE) : [text]).map((piece, index) => {
    if (index % 2 === 1) return valueOfVariable(piece, scope.keys);
    return wildcards ? withWildcards(piece) : piece;
  });
  return pieces.includes(undefined) ? undefined : pieces.join("");
}

function valueOfVariable(body: string, keys: KeyLookup): string | undefined {
  if (ESCAPES.has(body)) return body;
  const [, name = body, fallback] = WITH_DEFAULT.exec(body) ?? [];
  const [state, ...otherStates] = keys(name.trim());
  if (state === undefined || state === "unknown" || otherStates.length > 0) return ANONYMOUS;
  // A key with several values cannot be a variable.
  return state.length === 1 ? state[0] : fallback;
}
