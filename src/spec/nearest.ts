import { distance } from "fastest-levenshtein";

/** The candidate that a mistyped word most likely stands for, if any is close. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase().replace(/[-_]/g, "");
  const gap = (candidate: string): number => {
    const known = candidate.toLowerCase().replace(/[-_]/g, "");
    const contained = Math.min(known.length, typed.length) >= 3 && (typed.includes(known) || known.includes(typed));
    return Math.min(distance(typed, known), contained ? 2 : Number.POSITIVE_INFINITY);
  };
  const [best] = candidates.toSorted((a, b) => gap(a) - gap(b));
  return best !== undefined && gap(best) <= Math.max(2, typed.length / 3) ? best : undefined;
}
