const LONGEST_LIST = 6;

/** `a, b and c`, cut short if it is long. */
export function inWords(items: Iterable<string>): string {
  const all = [...new Set(items)];
  const shown =
    all.length > LONGEST_LIST ? [...all.slice(0, LONGEST_LIST - 1), `${all.length - LONGEST_LIST + 1} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}
