export interface Loop {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

export type Step =
  { readonly kind: "member"; readonly key: Expression } | { readonly kind: "splat"; readonly steps: readonly Step[] };

export type Expression =
  | { readonly kind: "literal"; readonly value: string | number | boolean | null }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "steps"; readonly from: Expression; readonly steps: readonly Step[] }
  | { readonly kind: "tuple"; readonly items: readonly Expression[] }
  | { readonly kind: "object"; readonly entries: ReadonlyArray<readonly [Expression, Expression]> }
  | { readonly kind: "call"; readonly name: string; readonly items: readonly Expression[]; readonly spreads: boolean }
  | { readonly kind: "operation"; readonly operator: string; readonly items: readonly Expression[] }
  | { readonly kind: "choice"; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
  | { readonly kind: "template"; readonly items: readonly Expression[] }
  | { readonly kind: "repeat"; readonly loop: Loop; readonly value: Expression }
  | {
      readonly kind: "for";
      readonly loop: Loop;
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly test: Expression | undefined;
      readonly groups: boolean;
    }
  | { readonly kind: "unread" };

export const UNREAD: Expression = { kind: "unread" };

export function literal(value: string | number | boolean | null): Expression {
  return { kind: "literal", value };
}
