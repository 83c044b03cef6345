import { Token } from "aws-cdk-lib";
import type { IConstruct } from "constructs";
import { sourceOfObject } from "../../spec/object-source.ts";
import { examineSpec } from "../../spec/parse.ts";
import { formatPath, type Path } from "../../spec/source.ts";
import { isJsonObject } from "../../values/json.ts";
import type { Traits } from "./link.ts";
import { fail } from "./validate.ts";

/** Stands for an image of the user's, which a construct can name in more ways than a spec. */
export const SOME_IMAGE = "ami-0123456789abcdef0";

export interface SpecPart {
  /** Where a spec would have it. */
  readonly at: readonly string[];
  readonly value: object;
  /** The props that are named otherwise than the spec's keys. */
  readonly names?: Readonly<Record<string, string>>;
  /** What goes before a prop's name in a message. */
  readonly under?: readonly string[];
}

/** Judges props by the schema and the rules of the spec, so that the two refuse the same things. */
export function checkAsInSpec(
  scope: IConstruct,
  { traits }: { readonly traits: Pick<Traits, "ipFamily"> },
  { at, value, names = {}, under = [] }: SpecPart,
): void {
  const part = at.reduceRight<object>((inner, key) => ({ [key]: inner }), withoutTokens(value) as object);
  const spec = { name: "cluster", region: "us-west-2", network: { ipFamily: traits.ipFamily }, ...part };
  const isInside = (path: readonly unknown[]): boolean => at.every((key, index) => path[index] === key);
  const problem = examineSpec(sourceOfObject(spec)).problems.find(
    ({ path }) => isInside(path) && !leadsToToken(value, path.slice(at.length)),
  );
  if (!problem) return;
  const path = problem.path.slice(at.length).map((key, index) => (index === 0 && names[key]) || key);
  fail(scope, [formatPath([...under, ...path]), problem.message].filter(Boolean).join(": "));
}

/** What only CloudFormation will know cannot be judged, but what stands beside it can. */
function withoutTokens(value: unknown): unknown {
  if (Token.isUnresolved(value)) return typeof value === "string" ? "token" : undefined;
  if (Array.isArray(value)) return value.map(withoutTokens);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutTokens(item)]));
}

function leadsToToken(value: unknown, [key, ...rest]: Path): boolean {
  if (Token.isUnresolved(value) || Token.isUnresolved(key)) return true;
  return (
    key !== undefined && typeof value === "object" && value !== null && leadsToToken(Reflect.get(value, key), rest)
  );
}
