import type { Node, Parser } from "web-tree-sitter";
import { HawserError } from "../../../values/failure.ts";
import { type Expression, UNREAD } from "./expression.ts";
import { childrenOf } from "./nodes.ts";
import { expressionOf } from "./syntax.ts";

export interface Place {
  readonly file: string;
  readonly line: number;
}

/** From and to, in the text that was parsed, with its line ends as LF. */
export type Span = readonly [start: number, end: number];

export interface Head {
  readonly type: string;
  readonly labels: readonly string[];
  readonly place: Place;
  readonly span: Span;
}

export interface Attribute {
  readonly span: () => Span;
  readonly expression: () => Expression;
}

export interface Body {
  readonly attributes: ReadonlyMap<string, Attribute>;
  readonly blocks: readonly Block[];
}

/** A block, or a whole file. Its parts are read when asked for, which most never are. */
export class Block implements Head {
  readonly type: string;
  readonly labels: readonly string[];
  readonly place: Place;
  readonly span: Span;
  readonly #read: () => Body;
  readonly #expressions = new Map<string, Expression>();
  #body: Body | undefined;

  constructor(head: Head, read: () => Body) {
    this.type = head.type;
    this.labels = head.labels;
    this.place = head.place;
    this.span = head.span;
    this.#read = read;
  }

  get body(): Body {
    this.#body ??= this.#read();
    return this.#body;
  }

  get names(): string[] {
    return [...this.body.attributes.keys()];
  }

  get blocks(): readonly Block[] {
    return this.body.blocks;
  }

  attribute(name: string): Expression | undefined {
    const attribute = this.body.attributes.get(name);
    if (attribute && !this.#expressions.has(name)) this.#expressions.set(name, attribute.expression());
    return this.#expressions.get(name);
  }

  /** Where the attributes and nested blocks of these names stand. */
  spansOf(isWanted: (name: string) => boolean): Span[] {
    const attributes = [...this.body.attributes].filter(([name]) => isWanted(name));
    const blocks = this.blocks.filter((block) => isWanted(nestedName(block)));
    return [...attributes.map(([, { span }]) => span()), ...blocks.map(({ span }) => span)];
  }

  /** Lays a block of an override file over this one: https://opentofu.org/docs/language/files/override/ */
  override(over: Block): void {
    const replaced = over.blocks.map(nestedName);
    this.#body = {
      attributes: new Map([...this.body.attributes, ...over.body.attributes]),
      blocks: [...this.blocks.filter((block) => !replaced.includes(nestedName(block))), ...over.blocks],
    };
  }
}

/** The name under which a nested block appears in its resource's value. */
export function nestedName({ type, labels }: Block): string {
  return type === "dynamic" ? (labels[0] ?? "") : type;
}

/** `start` is where the parsed text begins. */
function blockOf(node: Node, start: Place): Block {
  const children = childrenOf(node);
  const words = children.filter(({ type }) => type === "identifier" || type === "string_lit");
  const [type = "", ...labels] = words.map(({ text }) => text.trim().replace(/^"(.*)"$/, "$1"));
  const place = { file: start.file, line: start.line + node.startPosition.row };
  const body = children.find(({ type }) => type === "body");
  return new Block({ type, labels, place, span: [node.startIndex, node.endIndex] }, () => bodyIn(body, start));
}

function bodyIn(body: Node | undefined, start: Place): Body {
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  for (const node of childrenOf(body)) {
    if (node.type === "block") blocks.push(blockOf(node, start));
    else
      attributes.set(node.firstChild?.text ?? "", {
        span: () => [node.startIndex, node.endIndex],
        expression: () => expressionOf(node.lastChild ?? undefined),
      });
  }
  return { attributes, blocks };
}

/** `line` is where the text starts, if it is only a part of the file. */
export function parseFile(parser: Parser, file: string, text: string, line = 1): Block {
  const root = parser.parse(`${text.replaceAll("\r\n", "\n")}\n`)?.rootNode;
  if (root && !root.hasError) return blockOf(root, { file, line });
  throw new HawserError("input", `${file}:${line + (root ? rowOfFault(root) : 0)} cannot be read as HCL.`);
}

function rowOfFault(root: Node): number {
  let node = root;
  for (let inner: Node | undefined = root; inner; inner = inner.children.find((child) => child.hasError)) node = inner;
  return node.startPosition.row;
}

/** The grammar has no rule for a template, so it is read as a heredoc, which adds a line end. */
export function parseAsHeredoc(parser: Parser, text: string): Expression | undefined {
  const root = parser.parse(
    `text = <<END_OF_TEMPLATE_FILE\n${text.replaceAll("\r\n", "\n")}\nEND_OF_TEMPLATE_FILE\n`,
  )?.rootNode;
  return root && !root.hasError ? blockOf(root, { file: "", line: 1 }).attribute("text") : undefined;
}

export function parseTemplate(parser: Parser, text: string): Expression {
  const heredoc = parseAsHeredoc(parser, text);
  if (!heredoc) return UNREAD;
  return { kind: "call", name: "trimsuffix", items: [heredoc, { kind: "literal", value: "\n" }], spreads: false };
}
