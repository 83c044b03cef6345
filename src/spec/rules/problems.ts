import { type Problem, quote } from "../faults.ts";
import type { Path } from "../source.ts";

export type Problems = Iterable<Problem>;

/** No setting is silently ignored: each of these keys that is given is a fault, since nothing would use it. */
export function* unused<Section extends object>(
  section: Section | undefined,
  path: Path,
  keys: ReadonlyArray<keyof Section & string>,
  reason: string,
): Problems {
  for (const key of keys) {
    if (section?.[key] === undefined) continue;
    yield { path: [...path, key], message: `${quote(section[key])} would have no effect: ${reason}` };
  }
}

/** The index of each item that repeats an earlier one. */
export function repeats(items: readonly string[]): number[] {
  const seen = new Set<string>();
  return items.flatMap((item, index) => (seen.size === seen.add(item).size ? [index] : []));
}
