import { isPending, Unknown } from "../../../facts/index.ts";
import { isRecord, recordOf } from "../../json.ts";
import { withBase64 } from "./functions/encodings.ts";
import { isFields, isList, isMarked, Opaque, type Value } from "./values.ts";

/** Says whether text with marks may stand in the place of an unknown. */
export type Accepts = (text: string) => boolean;

export function hasUnknown(planned: unknown): boolean {
  if (planned instanceof Unknown) return true;
  return typeof planned === "object" && planned !== null && Object.values(planned).some(hasUnknown);
}

/** The plan's value, with the source's wherever the plan has none. What the plan knows is never changed. */
export function fill(planned: unknown, written: Value | undefined, accepts: Accepts): unknown {
  // What the code leaves out or sets to null, the provider fills in.
  if (written === undefined || written === null || !hasUnknown(planned)) return planned;
  if (planned instanceof Unknown) return asPlanned(written, planned, accepts);
  if (Array.isArray(planned)) {
    const partners = isList(written) ? partnersOf(planned, written) : [];
    return planned.map((item, index) => fill(item, partners[index], accepts));
  }
  if (!isRecord(planned) || !isFields(written)) return planned;
  return Object.fromEntries(
    Object.entries(planned).map(([name, inner]) => [name, fill(inner, written[name], accepts)]),
  );
}

function asPlanned(written: Value, unknown: Unknown, accepts: Accepts): unknown {
  if (written instanceof Opaque) return unknown;
  if (isMarked(written)) return accepts(written) ? withBase64(written) : unknown;
  if (isList(written)) return written.map((item) => asPlanned(item, unknown, accepts));
  if (!isFields(written)) return written;
  if (Object.keys(written).some((key) => isPending(key) && !accepts(key))) return unknown;
  return Object.fromEntries(Object.entries(written).map(([name, inner]) => [name, asPlanned(inner, unknown, accepts)]));
}

/** The source's item for each of the plan's. A set's items come in another order, so they are told by what is known. */
function partnersOf(planned: readonly unknown[], written: readonly Value[]): ReadonlyArray<Value | undefined> {
  if (planned.length !== written.length) return [];
  if (planned.length === 1) return written;
  const pairs = planned.flatMap((item, at) =>
    written.map((other, from) => ({ at, from, score: likeness(item, other) })),
  );
  const distance = ({ at, from }: { at: number; from: number }): number => Math.abs(at - from);
  const partners = new Map<number, number>();
  const taken = new Set<number>();
  for (const { at, from } of pairs
    .filter(({ score }) => score >= 0)
    .sort((a, b) => b.score - a.score || distance(a) - distance(b))) {
    if (partners.has(at) || taken.has(from)) continue;
    partners.set(at, from);
    taken.add(from);
  }
  return partners.size === planned.length ? planned.map((_, at) => written[partners.get(at) ?? -1]) : [];
}

/** How many known values two items share. Negative if they differ in one. */
function likeness(planned: unknown, written: Value): number {
  if (planned instanceof Unknown || written instanceof Opaque || written === null) return 0;
  if (isFields(written))
    return sumOf(Object.keys(written), (name) => likeness(recordOf(planned)[name], written[name] ?? null));
  if (!isList(written)) return String(planned) === String(written) ? 1 : Number.NEGATIVE_INFINITY;
  const items: readonly unknown[] = Array.isArray(planned) ? planned : [];
  return sumOf(written, (item) => Math.max(...items.map((other) => likeness(other, item))));
}

/** One difference settles it, and each further part may have to be evaluated. */
function sumOf<T>(parts: readonly T[], score: (part: T) => number): number {
  return parts.reduce((sum, part) => (sum < 0 ? sum : sum + score(part)), 0);
}
