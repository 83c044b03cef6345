import { all, type Fact, type Id, type Listing, some, Unknown } from "../../facts/index.ts";
import { type Kind, link } from "./links.ts";
import { Resource } from "./resource.ts";
import { append, type Stack } from "./stack.ts";

/**
 * What separate resources add to an owner, such as rules to a security group. An owner that exists already also lists
 * these in its own attributes, as they are before the plan, so what the plan takes away is subtracted from those.
 */
export class Attachments<T> {
  readonly #added = new Map<Id, T[]>();
  readonly #removed = new Map<Id, string[]>();
  /** Those whose owner cannot be told, and which so may belong to any that the plan creates. */
  readonly #strays: Resource[] = [];
  readonly #stack: Stack;
  readonly #keyOf: (item: T) => string;

  constructor(stack: Stack, keyOf: (item: T) => string = JSON.stringify) {
    this.#stack = stack;
    this.#keyOf = keyOf;
  }

  /** Reads every resource of a type whose `attribute` names the owner. */
  collect(type: string, attribute: string, kind: Kind, read: (resource: Resource) => T | readonly T[]): this {
    const ownerOf = (resource: Resource): Fact<Id | null> => link(this.#stack, resource, [attribute], kind);
    const present = this.#stack.all(type);
    for (const resource of present) this.add(resource, ownerOf(resource), [read(resource)].flat() as T[]);
    const updated = present.filter(({ actions }) => actions.includes("update")).map(asBefore);
    for (const resource of [...this.#stack.destroyed.filter((each) => each.type === type), ...updated]) {
      const owner = ownerOf(resource);
      if (typeof owner !== "string") continue;
      for (const item of [read(resource)].flat() as T[]) append(this.#removed, owner, this.#keyOf(item));
    }
    return this;
  }

  add(resource: Resource, owner: Fact<Id | null>, items: readonly T[]): void {
    if (owner instanceof Unknown && items.length > 0) this.#strays.push(resource);
    if (typeof owner === "string") for (const item of items) append(this.#added, owner, item);
  }

  get owners(): Id[] {
    return [...this.#added.keys()];
  }

  /** An owner's own items with those that are attached. Of one that the input does not manage, there may be more. */
  listFor(id: Id, owner: Resource | undefined, own: Fact<readonly T[]> = []): Listing<T> {
    const removed = new Set(this.#removed.get(id));
    const kept = own instanceof Unknown ? [] : own.filter((item) => !removed.has(this.#keyOf(item)));
    const items = [...kept, ...(this.#added.get(id) ?? [])];
    if (own instanceof Unknown) return { items, complete: own };
    if (!owner || owner.isData) return some(items, `The input does not manage ${id}, and shows only part of it.`);
    const stray = owner.isPlanned ? this.#strays[0] : undefined;
    return stray ? some(items, `The plan does not show what ${stray.address} belongs to.`) : all(items);
  }
}

function asBefore(resource: Resource): Resource {
  return new Resource({ ...resource, file: "", values: resource.before, change: {} });
}
