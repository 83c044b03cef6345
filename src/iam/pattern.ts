import { ANONYMOUS, hasHidden } from "./hidden.ts";
import { type Truth, truthOf } from "./truth.ts";

// In a pattern, wildcards are characters that no text holds, so `*` and `?` from a variable stay literal.
const ANY_RUN = "\uE002";
const ANY_ONE = "\uE003";
const WILDCARD = /[\uE002\uE003]/;
const SYMBOL = /\uE000[^\uE001]*\uE001|./gsu;

/** Makes a pattern of text in which `*` and `?` are wildcards. Any other text is a pattern that matches itself. */
export function withWildcards(text: string): string {
  return text.replaceAll("*", ANY_RUN).replaceAll("?", ANY_ONE);
}

export function matches(pattern: string, text: string): Truth {
  if (!hasHidden(pattern) && !hasHidden(text)) return truthOf(matchesKnown(pattern, text));
  const patternSymbols = pattern.match(SYMBOL) ?? [];
  const textSymbols = text.match(SYMBOL) ?? [];
  if (covers(patternSymbols, textSymbols)) return "yes";
  return overlaps(patternSymbols, textSymbols) ? "maybe" : "no";
}

function matchesKnown(pattern: string, text: string): boolean {
  const firstWildcard = pattern.search(WILDCARD);
  if (firstWildcard < 0) return pattern === text;
  return text.startsWith(pattern.slice(0, firstWildcard)) && covers([...pattern], [...text]);
}

/** Whether the pattern matches whatever the hidden parts are. Unlike a regular expression, it is at worst quadratic. */
function covers(pattern: readonly string[], text: readonly string[]): boolean {
  let inPattern = 0;
  let inText = 0;
  let lastRun: { inPattern: number; inText: number } | undefined;
  while (inText < text.length) {
    if (pattern[inPattern] === ANY_RUN) {
      lastRun = { inPattern: ++inPattern, inText };
    } else if (coversSymbol(pattern[inPattern], text[inText] ?? "")) {
      inPattern++;
      inText++;
    } else if (lastRun) {
      inPattern = lastRun.inPattern;
      inText = ++lastRun.inText;
    } else {
      return false;
    }
  }
  return pattern.slice(inPattern).every((symbol) => symbol === ANY_RUN);
}

function coversSymbol(wanted: string | undefined, symbol: string): boolean {
  return wanted === ANY_ONE ? !hasHidden(symbol) : wanted === symbol && symbol !== ANONYMOUS;
}

function stretches(symbol = ""): boolean {
  return symbol === ANY_RUN || hasHidden(symbol);
}

/** Whether some value of the hidden parts makes the pattern match. */
function overlaps(pattern: readonly string[], text: readonly string[]): boolean {
  // ARNs share a long start, which needs no table.
  const fork = pattern.findIndex((symbol, at) => symbol !== text[at] || stretches(symbol));
  const shared = fork < 0 ? pattern.length : fork;
  const [wanted, found] = [pattern[shared], text[shared]];
  if (wanted !== found && wanted !== ANY_ONE && !stretches(wanted) && !stretches(found)) return false;
  return restOverlaps(pattern.slice(shared), text.slice(shared));
}

function restOverlaps(pattern: readonly string[], text: readonly string[]): boolean {
  // below[j]: whether the rest of the pattern, after the current symbol, can match the text from j on.
  let below: boolean[] = [];
  for (let i = pattern.length; i >= 0; i--) {
    const row: boolean[] = [];
    for (let j = text.length; j >= 0; j--) {
      if (i === pattern.length && j === text.length) row[j] = true;
      else if (stretches(pattern[i]) || stretches(text[j])) row[j] = below[j] === true || row[j + 1] === true;
      else row[j] = (pattern[i] === ANY_ONE || pattern[i] === text[j]) && below[j + 1] === true;
    }
    below = row;
  }
  return below[0] === true;
}
