import { type Reference, splitPlaceholders } from "../../values/placeholder.ts";
import { quotedText } from "./text.ts";
import { type Block, Code, type Expression, type Fields } from "./tree.ts";

const INDENT = "  ";
const LONGEST_INLINE_LIST = 72;
const IDENTIFIER = /^(?!(for|null|true|false)$)[A-Za-z_][\w-]*$/;
const LEADING = ["count", "for_each"];
const TRAILING = ["depends_on"];

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, INDENT);
}

function width(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : [...new Intl.Segmenter().segment(text)].length;
}

/** Lines up the equals signs as `fmt` does: within each run of values that fit on one line. */
function aligned(pairs: ReadonlyArray<readonly [string, string]>): string {
  const runs: Array<Array<readonly [string, string]>> = [[]];
  for (const pair of pairs) {
    if (pair[1].includes("\n")) runs.push([pair], []);
    else runs.at(-1)?.push(pair);
  }
  const lines = runs.flatMap((run) => {
    const widest = run.reduce((most, [key]) => Math.max(most, width(key)), 0);
    return run.map(([key, value]) => `${key}${" ".repeat(widest - width(key))} = ${value}`);
  });
  return lines.join("\n");
}

/** Prints blocks as `tofu fmt` would, and remembers every address that they refer to. */
export class Printer {
  readonly used = new Set<string>();
  private readonly resolve: (reference: Reference) => Expression;

  constructor(resolve: (reference: Reference) => Expression) {
    this.resolve = resolve;
  }

  blocks(blocks: readonly Block[]): string {
    return blocks.map((block) => `${this.block(block)}\n`).join("\n");
  }

  private block({ type, labels, body, comment }: Block): string {
    const nested = (body.blocks ?? []).flatMap((inner) => (inner ? [inner] : []));
    const pairs = this.pairs(body.attributes ?? {});
    const only = (keys: readonly string[]): string => aligned(pairs.filter(([key]) => keys.includes(key)));
    const sections = [
      only(LEADING),
      aligned(pairs.filter(([key]) => !LEADING.includes(key) && !TRAILING.includes(key))),
      ...nested.map((inner) => this.block(inner)),
      only(TRAILING),
    ].filter((section) => section !== "");
    const head = [type, ...labels.map((label) => this.text(label))].join(" ");
    const text = sections.length === 0 ? `${head} {}` : `${head} {\n${indent(sections.join("\n\n"))}\n}`;
    return comment ? `${comment.replace(/^/gm, "# ")}\n${text}` : text;
  }

  private pairs(fields: Fields): Array<[string, string]> {
    return Object.entries(fields).flatMap(
      ([key, value]): Array<[string, string]> =>
        value === undefined ? [] : [[IDENTIFIER.test(key) ? key : this.key(key), this.expression(value)]],
    );
  }

  private key(key: string): string {
    const text = this.text(key);
    return text.startsWith('"') ? text : `(${text})`;
  }

  expression(value: Expression): string {
    if (typeof value === "string") return this.text(value);
    if (value === null || typeof value !== "object") return String(value);
    if (value instanceof Code) return this.code(value);
    if (Array.isArray(value)) return this.list(value);
    const pairs = this.pairs(value as Fields);
    return pairs.length === 0 ? "{}" : `{\n${indent(aligned(pairs))}\n}`;
  }

  private code({ pieces, values, address }: Code): string {
    if (address) this.used.add(address);
    const printed = values.map((value) => this.expression(value));
    return pieces.map((piece, index) => piece + (printed[index] ?? "")).join("");
  }

  private list(values: readonly Expression[]): string {
    const items = values.map((value) => this.expression(value));
    const inline = items.join(", ");
    const fits = !inline.includes("\n") && (items.length === 1 || inline.length <= LONGEST_INLINE_LIST);
    return fits ? `[${inline}]` : `[\n${indent(items.map((item) => `${item},`).join("\n"))}\n]`;
  }

  private text(text: string): string {
    const parts = splitPlaceholders(text);
    const [first] = parts;
    if (parts.length === 1 && typeof first === "object") return this.expression(this.resolve(first));
    const inside = parts.map((part, index) =>
      typeof part === "string"
        ? quotedText(part, index < parts.length - 1)
        : `\${${this.expression(this.resolve(part))}}`,
    );
    return `"${inside.join("")}"`;
  }
}

/** A value as the engine's flags take it: text as it is, and anything else as HCL. */
export function asTerraformValue(value: unknown): string {
  return typeof value === "string" ? value : new Printer(() => null).expression(value as Expression);
}
