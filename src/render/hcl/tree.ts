import type { Address } from "../resource-types.ts";

/**
 * HCL as data. A string is always text, with its placeholders resolved by the printer, so nothing that a user typed can
 * become code. Code comes only from `ref`, `call` and the fixed parts of `code`.
 */
export type Expression = string | number | boolean | null | Code | readonly Expression[] | Fields;

/** An `undefined` field is left out. */
export interface Fields {
  readonly [key: string]: Expression | undefined;
}

export class Code {
  readonly pieces: readonly string[];
  readonly values: readonly Expression[];
  /** The address of the resource, data source, local or variable that this refers to. */
  readonly address: string | undefined;

  constructor(pieces: readonly string[], values: readonly Expression[], address?: string) {
    this.pieces = pieces;
    this.values = values;
    this.address = address;
  }
}

export class Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  readonly comment: string | undefined;

  constructor(type: string, labels: readonly string[], body: Body, comment?: string) {
    this.type = type;
    this.labels = labels;
    this.body = body;
    this.comment = comment;
  }
}

/** Attributes by name, and nested blocks under `blocks`. Terraform's meta-arguments are set apart when printed. */
export interface Body {
  readonly attributes?: Fields;
  readonly blocks?: ReadonlyArray<Block | undefined | false>;
}

export function code(pieces: TemplateStringsArray, ...values: Expression[]): Code {
  return new Code(pieces, values);
}

/** `address` and `attribute` are Hawser's own words, or labels that `addresses.ts` made. */
export function ref(address: string, attribute?: string): Code {
  return new Code([attribute ? `${address}.${attribute}` : address], [], address);
}

export function call(name: string, ...values: Expression[]): Code {
  return new Code([`${name}(`, ...values.slice(1).map(() => ", "), ")"], values);
}

/** JSON data, such as a policy, is an expression as it stands. */
export function data(value: object): Expression {
  return value as Expression;
}

export function block(type: string, attributes: Fields, ...blocks: Array<Block | undefined | false>): Block {
  return new Block(type, [], { attributes, blocks });
}

/** A resource or, if the address starts with `data.`, a data source. */
export function declare(
  address: Address | `data.${string}`,
  attributes: Fields,
  ...blocks: Array<Block | undefined | false>
): Block {
  const parts = address.split(".");
  return new Block(parts[0] === "data" ? "data" : "resource", parts.slice(-2), { attributes, blocks });
}

export function labelled(
  type: string,
  label: string,
  attributes: Fields,
  ...blocks: Array<Block | undefined | false>
): Block {
  return new Block(type, [label], { attributes, blocks });
}

export function commented(comment: string, { type, labels, body }: Block): Block {
  return new Block(type, labels, body, comment);
}

/** An empty list or map is left out, to keep the root short. */
export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
