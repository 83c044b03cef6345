import { distance } from "fastest-levenshtein";

export interface Misspelling {
  readonly written: string;
  readonly meant: string;
}

/** Whether a word is another but for its letter case, or two characters. */
export function isSlipFor(word: string, other: string): boolean {
  return (
    word !== other &&
    Math.abs(word.length - other.length) <= 2 &&
    distance(word.toLowerCase(), other.toLowerCase()) <= 2
  );
}

/** The words that look like slips for one of the known words which is itself not among them. */
export function misspellings(words: readonly string[], known: readonly string[]): Misspelling[] {
  const absent = known.filter((word) => !words.includes(word));
  return words.flatMap((written) => {
    const meant = known.includes(written) ? undefined : absent.find((word) => isSlipFor(written, word));
    return meant ? { written, meant } : [];
  });
}
