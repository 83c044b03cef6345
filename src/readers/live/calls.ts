import pLimit, { type LimitFunction } from "p-limit";
import { errorCode, isAccessDenied, isNotFound } from "../../clients/aws/errors.ts";
import type { Aws, Caller } from "../../clients/aws/session.ts";
import { all, type Fact, isKnown, type Listing, type Tags, Unknown, Unreadable } from "../../facts/index.ts";
import { HawserError, messageOf } from "../../values/failure.ts";
import type { ReadAction } from "./policy.ts";

export type Answer<T> = T | Unknown;

/** For each service. More would only be throttled. */
const CALLS_AT_ONCE = 8;

/** One pass of read-only calls to an account. A call that fails gives an `Unknown`, never an empty answer. */
export class Calls {
  readonly aws: Aws;
  readonly caller: Caller;
  /** Why each thing that could not be read could not, as sentences. */
  readonly unseen = new Set<string>();
  readonly #limits = new Map<string, LimitFunction>();
  readonly #remembered = new Map<string, Promise<unknown>>();

  constructor(aws: Aws, caller: Caller) {
    this.aws = aws;
    this.caller = caller;
  }

  async ask<T>(action: ReadAction, call: () => Promise<T>): Promise<Answer<T>> {
    const [service = ""] = action.split(":");
    const limit = this.#limits.get(service) ?? pLimit(CALLS_AT_ONCE);
    this.#limits.set(service, limit);
    try {
      return await limit(call);
    } catch (error) {
      if (isBug(error)) throw error;
      return this.miss(reasonFor(action, error));
    }
  }

  /** As `ask`, but `null` if AWS says that there is no such thing. */
  lookUp<T>(action: ReadAction, call: () => Promise<T | undefined>): Promise<Answer<T | null>> {
    return this.ask(action, async () => {
      try {
        return (await call()) ?? null;
      } catch (error) {
        if (isNotFound(error) || /^Invalid.*\.(Malformed|Unavailable)$/.test(errorCode(error))) return null;
        throw error;
      }
    });
  }

  /** Reads a thing once, however many others use it. */
  once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.#remembered.has(key)) this.#remembered.set(key, read());
    return this.#remembered.get(key) as Promise<T>;
  }

  miss(reason: string): Unknown {
    this.unseen.add(reason);
    return new Unreadable(reason);
  }
}

export async function startCalls(aws: Aws): Promise<Calls> {
  return new Calls(aws, await aws.caller());
}

/** A slip in Hawser's own code. Whatever the SDK throws has `$metadata`, even if it could not parse an answer. */
export function isBug(error: unknown): boolean {
  const isSlip = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  return isSlip && !("$metadata" in error);
}

function reasonFor(action: ReadAction, error: unknown): string {
  if (isAccessDenied(error)) return `Your credentials may not call ${action}.`;
  if (error instanceof HawserError) return error.message;
  return `${action} failed: ${messageOf(error).split("\n")[0]?.replace(/\.$/, "")}.`;
}

export function listingOf<T, U>(answer: Answer<readonly T[]>, convert: (item: T) => U | readonly U[]): Listing<U> {
  return answer instanceof Unknown ? unread(answer) : all(answer.flatMap(convert));
}

export function unread<T>(why: Unknown): Listing<T> {
  return { items: [], complete: why };
}

/** Lists names, then describes each. A thing that is deleted in between is left out. */
export async function describeEach<Name, T>(
  names: Promise<Answer<readonly Name[]>>,
  describe: (name: Name) => Promise<Answer<T | null>>,
): Promise<Listing<T>> {
  const listed = await names;
  return listed instanceof Unknown ? unread(listed) : gather(await Promise.all(listed.map(describe)));
}

export function gather<T>(answers: ReadonlyArray<Fact<T | null>>): Listing<T> {
  const items = answers.filter((answer): answer is T => isKnown(answer) && answer !== null);
  return { items, complete: answers.find((answer) => answer instanceof Unknown) ?? true };
}

export function joined<T>(...listings: ReadonlyArray<Listing<T>>): Listing<T> {
  const gap = listings.find(({ complete }) => complete !== true);
  return { items: listings.flatMap(({ items }) => items), complete: gap?.complete ?? true };
}

export function tagsOf(tags: ReadonlyArray<{ readonly Key?: string; readonly Value?: string }> = []): Tags {
  return Object.fromEntries(tags.map(({ Key = "", Value = "" }) => [Key, Value]));
}

/** The distinct values that are known and not empty. */
export function distinct(values: ReadonlyArray<Fact<string | null>>): string[] {
  return [...new Set(values.filter((value): value is string => typeof value === "string" && value !== ""))];
}
