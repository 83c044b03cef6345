import type { Facts, Listing } from "../../facts/index.ts";

/** One change to the Kubernetes side of a cluster. */
export interface Repair {
  /** Such as `ServiceAccount shop/checkout`. */
  readonly subject: string;
  /** Lines that start with `+` or `-`, or with `~` for a restart. */
  readonly diff: readonly string[];
  /** The facts that it changes, as they will be. */
  readonly outcome: Facts;
  make(): Promise<void>;
}

export function withEach<T>(listing: Listing<T> | undefined, change: (item: T) => T): Listing<T> | undefined {
  return listing && { ...listing, items: listing.items.map(change) };
}
