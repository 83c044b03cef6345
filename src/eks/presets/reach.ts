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

interface Demand {
  /** At least one of them must be given. */
  readonly keys: readonly [ReachKey, ...ReachKey[]];
  readonly cure: string;
}

const ZONES: Demand = {
  keys: ["zones"],
  cure: 'List domains or ids of hosted zones in `zones`, or write "*" there for every zone of the account.',
};

const DEMANDS: ReadonlyMap<string, Demand> = new Map([
  ["external-dns", ZONES],
  ["cert-manager", ZONES],
  [
    "external-secrets",
    {
      keys: ["secrets", "parameters"],
      cure: 'List names of Secrets Manager in `secrets`, and of Parameter Store in `parameters`. "*" stands for all.',
    },
  ],
]);

export function reachKeysOf(preset: string | undefined): readonly ReachKey[] {
  return DEMANDS.get(preset ?? "")?.keys ?? [];
}

/** A preset gets no reach by default, and a key that it does not read would only seem to limit the role. */
export function reachProblems(
  preset: string | undefined,
  given: Readonly<Partial<Record<ReachKey, unknown>>>,
): Array<{ readonly key: ReachKey | "preset"; readonly message: string }> {
  const set = REACH_KEYS.filter((key) => given[key] !== undefined);
  const idle = set.filter((key) => !reachKeysOf(preset).includes(key));
  const problems = idle.map((key) => {
    const readers = [...DEMANDS.keys()].filter((name) => reachKeysOf(name).includes(key)).join(" or ");
    return { key, message: `\`${key}\` would have no effect: it limits only the preset ${readers}. Remove it.` };
  });
  const demand = DEMANDS.get(preset ?? "");
  if (!demand || set.length > idle.length) return problems;
  return [
    ...problems,
    { key: "preset", message: `The preset ${preset} must be told what it may touch. ${demand.cure}` },
  ];
}
