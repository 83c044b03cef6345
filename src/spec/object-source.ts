import { isJsonObject } from "../values/json.ts";
import { SpecError } from "./faults.ts";
import { LIMITS, type Position, type Source } from "./source.ts";

/**
 * The source of a spec that a program computed. Given the program's text, each key is placed at its first mention after
 * its parent's, which is right for a spec that is written out as one literal.
 */
export function sourceOfObject(spec: unknown, program?: { readonly file: string; readonly text: string }): Source {
  const text = program?.text ?? "";
  const convert = (value: unknown, offset: number, depth: number): Source => {
    if (depth > LIMITS.depth) {
      const message = `Values are nested more than ${LIMITS.depth} deep, which is the limit. Does one contain itself?`;
      throw new SpecError([{ location: { file: program?.file }, message }]);
    }
    const at = program && positionAt(text, offset);
    if (Array.isArray(value)) return { kind: "list", at, items: value.map((item) => convert(item, offset, depth + 1)) };
    if (!isJsonObject(value)) return { kind: "scalar", at, value: value ?? null, text: String(value) };
    const entries = Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [key, convert(item, offsetOfKey(text, key, offset), depth + 1)] as const);
    return { kind: "map", at, entries: new Map(entries) };
  };
  return convert(spec, Math.max(0, text.search(/\bdefineCluster\s*\(/)), 0);
}

function offsetOfKey(text: string, key: string, from: number): number {
  if (text === "") return from;
  const pattern = new RegExp(`(?<![\\w$])["']?${key.replace(/[^\w]/g, "\\$&")}["']?\\s*:`, "g");
  pattern.lastIndex = from + 1;
  return pattern.exec(text)?.index ?? from;
}

function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
