import { isKnown, type Listing, type Thing, Unknown } from "./fact.ts";
import type { Facts } from "./facts.ts";

/**
 * Lays each set of facts over those before it. Things with one id become one thing, in which a later value wins
 * unless it is unknown. Listings are joined, and are complete if either was.
 */
export function mergeFacts(...layers: readonly Facts[]): Facts {
  return layers.reduce(mergeFields, {});
}

/** Fields that are merged in their turn. Any other, such as tags or a policy, is replaced whole. */
const NESTED = new Set(["cluster", "image"]);

function mergeFields<T extends object>(under: T, over: T): T {
  const merged: Record<string, unknown> = { ...(under as Record<string, unknown>) };
  for (const [field, value] of Object.entries(over)) merged[field] = mergeValues(field, merged[field], value);
  return merged as T;
}

function mergeValues(field: string, under: unknown, over: unknown): unknown {
  if (!isKnown(over)) return under === undefined ? over : under;
  if (isListing(under) && isListing(over)) return mergeListings(under, over);
  if (NESTED.has(field) && isKnown(under)) return mergeFields(under as object, over as object);
  return over;
}

function mergeListings(under: Listing<unknown>, over: Listing<unknown>): Listing<unknown> {
  const items: unknown[] = [];
  const positions = new Map<string, number>();
  for (const item of [...under.items, ...over.items]) {
    const ids = isThing(item) ? [item.id, ...(item.aliases ?? [])] : [];
    const position = ids.map((id) => positions.get(id)).find(isKnown) ?? items.length;
    const earlier = items[position];
    items[position] = isThing(earlier) && isThing(item) ? mergeThings(earlier, item) : item;
    for (const id of ids) positions.set(id, position);
  }
  return { items, complete: over.complete === true ? true : under.complete };
}

function mergeThings(under: Thing, over: Thing): Thing {
  const aliases = new Set([under.id, ...(under.aliases ?? []), ...(over.aliases ?? [])]);
  aliases.delete(over.id);
  return { ...mergeFields(under, over), ...(aliases.size > 0 && { aliases: [...aliases] }) };
}

function isListing(value: unknown): value is Listing<unknown> {
  if (typeof value !== "object" || value === null || !("complete" in value)) return false;
  return value.complete === true || value.complete instanceof Unknown;
}

function isThing(value: unknown): value is Thing {
  return typeof value === "object" && value !== null && "id" in value;
}
