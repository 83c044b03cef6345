import type { Location } from "../values/finding.ts";
import { withoutPassword } from "./passwords.ts";

export type Path = ReadonlyArray<string | number>;

export interface Position {
  /** Absent for the spec's own file. */
  readonly file?: string;
  readonly line: number;
  readonly column: number;
}

/** A file's content that remembers where each value stands, and how it was typed. A map's value stands at its key. */
export type Source = { readonly at?: Position } & (
  | { readonly kind: "map"; readonly entries: ReadonlyMap<string, Source> }
  | { readonly kind: "list"; readonly items: readonly Source[] }
  | { readonly kind: "scalar"; readonly value: unknown; readonly text: string; readonly isUnquoted?: boolean }
);

/** Far above real use: a spec with 500 identities has 100 kB, and is 8 levels deep. */
export const LIMITS = { bytes: 1_000_000, depth: 64, values: 250_000 } as const;

export type MapSource = Extract<Source, { kind: "map" }>;
export type ScalarSource = Extract<Source, { kind: "scalar" }>;

export function plainValue(source: Source, read = (scalar: ScalarSource): unknown => scalar.value): unknown {
  if (source.kind === "scalar") return read(source);
  if (source.kind === "list") return source.items.map((item) => plainValue(item, read));
  return Object.fromEntries([...source.entries].map(([key, value]) => [key, plainValue(value, read)]));
}

/** Takes the words of YAML 1.1 too, which people know from Kubernetes and Ansible. */
export function booleanOf(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}

export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`)).join("");
}

function childOf(source: Source, step: string | number): Source | undefined {
  if (source.kind === "map") return source.entries.get(String(step));
  return source.kind === "list" ? source.items[Number(step)] : undefined;
}

export function sourceAt(source: Source, path: Path): Source | undefined {
  return path.reduce<Source | undefined>((node, step) => node && childOf(node, step), source);
}

export function holds(source: Source, path: Path): boolean {
  return sourceAt(source, path) !== undefined;
}

/** In `proxy: { URL }`, YAML takes the URL for a key. */
function withoutSecret(step: string | number): string | number {
  return typeof step === "number" ? step : withoutPassword(step);
}

/** Where a path stands or, if the file leaves it out, where its nearest parent does. */
export function locate(source: Source, path: Path, file: string | undefined): Location {
  let node: Source | undefined = source;
  let at = source.at;
  for (const step of path) {
    node = node && childOf(node, step);
    at = node?.at ?? at;
  }
  return { ...(file !== undefined && { file }), ...at, address: formatPath(path.map(withoutSecret)) };
}

/** The same source, with each position naming the file that it is in. */
export function inFile(source: Source, file: string): Source {
  const at = source.at && { ...source.at, file };
  if (source.kind === "scalar") return { ...source, at };
  if (source.kind === "list") return { ...source, at, items: source.items.map((item) => inFile(item, file)) };
  return { ...source, at, entries: new Map([...source.entries].map(([key, value]) => [key, inFile(value, file)])) };
}
