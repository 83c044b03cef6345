import type { Path } from "./source.ts";

// A pattern names a key of the schema: `*` stands for a name of the user's, and `[]` for a list's item.

/** Whether the path is at the pattern's key, or below it. */
export function isWithin(path: Path, pattern: string): boolean {
  return pattern.split(".").every((step, index) => {
    const given = path[index];
    return given !== undefined && (step === "*" || step === (typeof given === "number" ? "[]" : given));
  });
}

export function isAt(path: Path, pattern: string): boolean {
  return path.length === pattern.split(".").length && isWithin(path, pattern);
}
