export type OneOrMany<T> = T | readonly T[];

export type ConditionValue = string | number | boolean;

/** Operator, then key, then the values. */
export type Condition = Readonly<Record<string, Readonly<Record<string, OneOrMany<ConditionValue>>>>>;

export type Principal = "*" | Readonly<Partial<Record<"AWS" | "Service" | "Federated", OneOrMany<string>>>>;

export interface Statement {
  readonly Sid?: string;
  readonly Effect: "Allow" | "Deny";
  readonly Principal?: Principal;
  readonly NotPrincipal?: Principal;
  readonly Action?: OneOrMany<string>;
  readonly NotAction?: OneOrMany<string>;
  readonly Resource?: OneOrMany<string>;
  readonly NotResource?: OneOrMany<string>;
  readonly Condition?: Condition;
}

export interface PolicyDocument {
  readonly Version?: string;
  readonly Statement: readonly Statement[];
}

/** A document with the name by which a verdict cites it, or the reason why it could not be read. */
export type Policy =
  { readonly name: string; readonly document: PolicyDocument } | { readonly name: string; readonly unreadable: string };

export function policyOf(statements: readonly Statement[]): PolicyDocument {
  return { Version: "2012-10-17", Statement: statements };
}

export function listOf<T>(value: OneOrMany<T> | undefined): readonly T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value as T];
}
