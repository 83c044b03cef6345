import { distance } from "fastest-levenshtein";

/** The candidate that a mistyped word most likely stands for, if any is close. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase().replace(/[-_]/g, "");
  const gap = (candidate: string): number => {
    const known = candidate.toLowerCase().replace(/[-_]/g, "");
    const contained = Math.min(known.length, typed.length) >= 3 && (typed.includes(known) || known.includes(typed));
    return Math.min(distance(typed, known), contained ? 2 : Number.POSITIVE_INFINITY);
  };
  const gaps = candidates.map(gap);
  const least = Math.min(...gaps);
  return least <= Math.max(2, typed.length / 3) ? candidates[gaps.indexOf(least)] : undefined;
}

/** Keys of the spec, by what eksctl and Terraform call them. */
const OTHER_NAMES: Readonly<Record<string, RegExp>> = {
  kubernetes: /version$/i,
  nodes: /node_?groups$/i,
  network: /^vpc$/i,
  size: /^(desired|min|max)_?(capacity|size)?$/i,
  disk: /^(volume|disk)_?size$/i,
  image: /^ami/i,
};

export function nearestKey(key: string, known: readonly string[]): string | undefined {
  return known.find((candidate) => OTHER_NAMES[candidate]?.test(key)) ?? nearest(key, known);
}
