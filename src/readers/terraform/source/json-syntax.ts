// https://opentofu.org/docs/language/syntax/json/
import type { Parser } from "web-tree-sitter";
import { HawserError } from "../../../values/failure.ts";
import { at, isRecord, type Json, recordOf, recordsOf } from "../../json.ts";
import { type Attribute, Block, type Body, type Place, parseAsHeredoc, parseTemplate } from "./blocks.ts";
import { type Expression, literal, UNREAD } from "./expression.ts";

const LABELS: Readonly<Record<string, number>> = {
  resource: 2,
  data: 2,
  module: 1,
  variable: 1,
  output: 1,
  check: 1,
  locals: 0,
};

/** What a plan records of a block's contents. `undefined` where that is nothing, as in a dynamic block. */
type Recorded = Json | undefined;

/** The blocks of a file. Only a provider's schema tells a nested block from a value, so the plan's `config` is asked. */
export function jsonBlocks(parser: Parser, file: string, text: string, config: Json): Block[] {
  const document = documentOf(file, text);
  const lines = linesOfKeys(text);
  const resources = new Map(recordsOf(config.resources).map((each) => [each.address, recordOf(each.expressions)]));
  return entriesOf(document).flatMap(([type, value]) =>
    (Object.hasOwn(LABELS, type) ? labelled(value, LABELS[type] ?? 0) : []).map(([labels, body]) => {
      const place = { file, line: lines.get([type, ...labels].join(".")) ?? 1 };
      const reader = new BodyReader(parser, place);
      const address = [...(type === "data" ? [type] : []), ...labels].join(".");
      return reader.block(type, labels, () => {
        if (type === "variable") return reader.variable(body);
        return type === "resource" || type === "data"
          ? reader.nesting(body, resources.get(address))
          : reader.flat(body);
      });
    }),
  );
}

function documentOf(file: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text.
    throw new HawserError("input", `${file} cannot be read as JSON.`);
  }
}

/** A list of objects may stand for one, and `//` names a comment. */
function entriesOf(value: unknown): Array<[string, unknown]> {
  return recordsOf([value].flat()).flatMap((each) => Object.entries(each).filter(([name]) => name !== "//"));
}

function labelled(value: unknown, depth: number): Array<[labels: string[], body: Json]> {
  if (depth === 0) return recordsOf([value].flat()).map((body) => [[], body]);
  return entriesOf(value).flatMap(([label, inner]) =>
    labelled(inner, depth - 1).map(([rest, body]): [string[], Json] => [[label, ...rest], body]),
  );
}

/** The line of each key that may name a block, by its path. */
function linesOfKeys(text: string): Map<string, number> {
  const lines = new Map<string, number>();
  const path: string[] = [];
  let line = 1;
  for (const [token, key, colon] of text.matchAll(/"([^"\\]*(?:\\.[^"\\]*)*)"([ \t]*:)?|[{}\n]/g)) {
    if (token === "\n") line++;
    else if (token === "{") path.push("");
    else if (token === "}") path.pop();
    else if (colon && path.length <= 3) {
      path[path.length - 1] = key ?? "";
      lines.set(path.join("."), line);
    }
  }
  return lines;
}

class BodyReader {
  readonly #parser: Parser;
  readonly #place: Place;

  constructor(parser: Parser, place: Place) {
    this.#parser = parser;
    this.#place = place;
  }

  block(type: string, labels: readonly string[], read: () => Body): Block {
    return new Block({ type, labels, place: this.#place, span: [0, 0] }, read);
  }

  flat(body: Json): Body {
    return attributesOf(entriesOf(body), (value) => this.#expression(value));
  }

  /** Its `type` is an expression without `${ }`, and the rest is no template. */
  variable(body: Json): Body {
    return attributesOf(entriesOf(body), (value, name) =>
      name === "type" ? this.#bare(value) : dataOf(value, literal),
    );
  }

  nesting(body: Json, recorded: Recorded): Body {
    const isNested = ([name]: [string, unknown]): boolean => name === "dynamic" || isBlock(recorded?.[name]);
    const values = entriesOf(body).filter((entry) => !isNested(entry));
    // Unrecorded, an object may be a map or a block, which a plan shows as a list.
    const isPlain = (value: unknown, name: string): boolean =>
      recorded !== undefined || name === "for_each" || !isRecord([value].flat()[0]);
    return {
      ...attributesOf(values, (value, name) => (isPlain(value, name) ? this.#expression(value) : UNREAD)),
      blocks: entriesOf(body)
        .filter(isNested)
        .flatMap(([name, value]) => (name === "dynamic" ? this.#dynamics(value) : this.#nested(name, value, recorded))),
    };
  }

  #nested(type: string, value: unknown, recorded: Recorded): Block[] {
    const each = recordsOf([recorded?.[type]].flat());
    return labelled(value, 0).map(([, body], index) => this.block(type, [], () => this.nesting(body, each[index])));
  }

  #dynamics(value: unknown): Block[] {
    return labelled(value, 1).map(([labels, { content, ...rest }]) =>
      this.block("dynamic", labels, () => ({
        ...attributesOf(entriesOf(rest), (each, name) =>
          name === "iterator" ? this.#bare(each) : this.#expression(each),
        ),
        blocks: this.#nested("content", content, undefined),
      })),
    );
  }

  #expression(value: unknown): Expression {
    return dataOf(value, (text) => this.#template(text));
  }

  #bare(value: unknown): Expression {
    return this.#template(`\${${String(value)}}`);
  }

  #template(text: string): Expression {
    if (!/[$%]\{/.test(text)) return literal(text);
    const whole = /^\$\{.*\}$/s.test(text) ? parseAsHeredoc(this.#parser, text) : undefined;
    const [, only, after, ...more] = whole?.kind === "template" ? whole.items : [];
    // `"${x}"` is x itself, whatever its type.
    const isBare = more.length === 0 && /^\n?$/.test(String(at(after, "value")));
    return only && isBare ? only : parseTemplate(this.#parser, text);
  }
}

function isBlock(recorded: unknown): boolean {
  const isExpression = (name: string): boolean => name === "constant_value" || name === "references";
  return Array.isArray(recorded) || !Object.keys(recordOf(recorded)).every(isExpression);
}

function attributesOf(
  entries: ReadonlyArray<[string, unknown]>,
  read: (value: unknown, name: string) => Expression,
): Body {
  const attributes = entries.map(([name, value]): [string, Attribute] => [
    name,
    { span: () => [0, 0], expression: () => read(value, name) },
  ]);
  return { attributes: new Map(attributes), blocks: [] };
}

function dataOf(value: unknown, ofText: (text: string) => Expression): Expression {
  if (typeof value === "string") return ofText(value);
  if (Array.isArray(value)) return { kind: "tuple", items: value.map((item) => dataOf(item, ofText)) };
  if (!isRecord(value)) return literal(value as number | boolean | null);
  return { kind: "object", entries: Object.entries(value).map(([key, item]) => [ofText(key), dataOf(item, ofText)]) };
}
