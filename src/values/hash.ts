import { createHash } from "node:crypto";
import { isJsonObject } from "./json.ts";

/** Of a JSON value, whatever the order of its keys. It is stored in clusters, so it never changes. */
export function hashOf(value: unknown): string {
  const sorted = (_: string, part: unknown): unknown =>
    isJsonObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("hex").slice(0, 32);
}
