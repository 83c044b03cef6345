/** What a preset may touch, where only the user can say. */
export interface Reach {
  /** Domains, or ids of hosted zones. */
  readonly zones?: readonly string[];
  /** Names in Secrets Manager. */
  readonly secrets?: readonly string[];
  /** Names in Parameter Store. */
  readonly parameters?: readonly string[];
}

export type ReachKey = keyof Reach;

export const EVERYTHING = "*";

export const REACH_KEYS: readonly ReachKey[] = ["zones", "secrets", "parameters"];

interface Form {
  readonly pattern: RegExp;
  readonly what: string;
  readonly cure: string;
}

export const REACH_FORMS: Readonly<Record<ReachKey, Form>> = {
  zones: {
    pattern: /^(\*|Z[A-Z0-9]{1,31}|(?=.{1,254}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?)$/,
    what: "a zone",
    cure: 'Give a domain in lower case, which covers the names under it, a hosted zone\'s id, or "*".',
  },
  secrets: {
    pattern: /^[\w/+=.@*-]{1,512}$/,
    what: "a secret's name",
    cure: "Give a name such as shop/db or shop/*, not an ARN.",
  },
  parameters: {
    pattern: /^[\w/.*-]{1,900}$/,
    what: "a parameter's name",
    cure: "Give a name such as /shop/db or /shop/*, not an ARN.",
  },
};

export interface Demand {
  /** At least one of them must be given. */
  readonly keys: readonly [ReachKey, ...ReachKey[]];
  readonly cure: string;
}

export const ZONES: Demand = {
  keys: ["zones"],
  cure: 'List domains or ids of hosted zones in `zones`, or write "*" there for every zone of the account.',
};
