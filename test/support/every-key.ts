import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { specKeys } from "../../scripts/docs/spec-keys.ts";

const text = readFileSync(new URL("../spec/fixtures/every-key.yaml", import.meta.url), "utf8");
// By way of JSON, so that no two places share an object.
const { "x-values": _, ...specs } = JSON.parse(JSON.stringify(parse(text, { merge: true, maxAliasCount: -1 })));

/** Specs that together set every key. */
export const SPECS: Record<string, any> = specs;

/** Each place in a value at which a key of the schema is set. */
function placesOf(
  value: any,
  [step, ...rest]: readonly string[],
  at: string[] = [],
): Array<{ holder: any; at: string[] }> {
  if (typeof value !== "object") return [];
  if (rest.length === 0) return step! in value ? [{ holder: value, at: [...at, step!] }] : [];
  const keys = step === "*" || step === "[]" ? Object.keys(value) : [step!];
  return keys.flatMap((key) => placesOf(value[key], rest, [...at, key]));
}

export const settingsIn = (spec: object) =>
  specKeys().flatMap((key) =>
    placesOf(spec, key.path)
      .filter(({ holder }) => !key.variant || holder.type === key.variant)
      .map((place) => ({ key, ...place })),
  );
