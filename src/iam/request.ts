import { parseArn } from "../values/arn.ts";
import { hasHidden } from "./hidden.ts";
import { matches } from "./pattern.ts";
import { type ConditionValue, listOf, type OneOrMany } from "./policy.ts";

export type Caller =
  /** A role or a user. Give `account` where the ARN is hidden, and `session` for an assumed role's session ARN. */
  | { readonly arn: string; readonly account?: string; readonly session?: string }
  | { readonly service: string }
  /** An identity provider's ARN. */
  | { readonly federated: string };

/** Condition keys, in any letter case. `null` is known to be absent; `hidden()` is present with an unknown value. */
export type Context = Readonly<Record<string, OneOrMany<ConditionValue> | null>>;

export interface Request {
  readonly action: string;
  /** An ARN, or `*` for an action that has no resource. */
  readonly resource: string;
  /** Needed by trust and key policies. It also fills `aws:PrincipalArn` and its kin. */
  readonly caller?: Caller;
  readonly context?: Context;
  /**
   * What holds for a key that `context` does not list. Default: `absent`. Under `unknown`, a listed `aws:TagKeys`
   * still settles that there is no other `aws:RequestTag/…`.
   */
  readonly otherKeys?: "absent" | "unknown";
}

/** A key's values, of which an absent key has none. */
export type KeyState = readonly string[] | "unknown";

/** Gives every state that a key may be in: more than one only where a key's own name is hidden. */
export type KeyLookup = (key: string) => readonly KeyState[];

export function accountOf(caller: Caller | undefined): string | undefined {
  return caller && "arn" in caller ? (caller.account ?? parseArn(caller.arn)?.account) : undefined;
}

/** The keys are gathered when the first is asked for, since most statements name none. */
export function keysOf(request: Request): KeyLookup {
  let lookup: KeyLookup | undefined;
  return (name) => {
    lookup ??= lookupOf(request);
    return lookup(name);
  };
}

function lookupOf(request: Request): KeyLookup {
  const entries = Object.entries({ ...impliedContext(request), ...request.context });
  const listed = new Map(entries.map(([key, value]) => [key.toLowerCase(), listOf(value ?? undefined).map(String)]));
  const unlisted = (key: string): KeyState => {
    const settled = key.startsWith("aws:requesttag/") && listed.has("aws:tagkeys");
    return request.otherKeys === "unknown" && !settled ? "unknown" : [];
  };
  return (name) => {
    const key = name.toLowerCase();
    const exact = listed.get(key);
    if (exact && matches(key, key) === "yes") return [exact];
    const alike = [...listed].filter(([other]) => hasHidden(key + other) && matches(key, other) !== "no");
    return [...alike.map(([, values]) => values), unlisted(key)];
  };
}

function impliedContext({ caller, resource }: Request): Context {
  const resourceAccount = parseArn(resource)?.account;
  const account = accountOf(caller);
  return {
    ...(resourceAccount && { "aws:ResourceAccount": resourceAccount }),
    ...(account && { "aws:PrincipalAccount": account, "kms:CallerAccount": account }),
    ...(caller && "arn" in caller && { "aws:PrincipalArn": caller.arn, "aws:PrincipalIsAWSService": false }),
    ...(caller &&
      "service" in caller && { "aws:PrincipalServiceName": caller.service, "aws:PrincipalIsAWSService": true }),
  };
}

/** The keys that AWS sets for a call that carries these tags. */
export function requestTagContext(tags: Readonly<Record<string, string>>): Context {
  const entries = Object.entries(tags).map(([key, value]) => [`aws:RequestTag/${key}`, value]);
  return { ...Object.fromEntries(entries), "aws:TagKeys": Object.keys(tags) };
}

/** The keys that AWS sets for a resource with these tags. Most services repeat them under their own prefix. */
export function resourceTagContext(service: string, tags: Readonly<Record<string, string>>): Context {
  return Object.fromEntries(
    Object.entries(tags).flatMap(([key, value]) => [
      [`aws:ResourceTag/${key}`, value],
      [`${service}:ResourceTag/${key}`, value],
    ]),
  );
}
