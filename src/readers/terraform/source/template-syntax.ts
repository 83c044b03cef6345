import type { Node } from "web-tree-sitter";
import type { Loop } from "./expression.ts";
import { type Expression, literal, UNREAD } from "./expression.ts";
import { childrenOf } from "./nodes.ts";

/** Reads what stands inside a tag, which may hold templates in its turn. */
interface Inner {
  expression(node: Node | undefined): Expression;
  loop(intro: Node): Loop;
}

/** The nodes that stand for one `${…}` or `%{…}`. */
const TAG = /^template_(interpolation|for_start|for_end|if_intro|else_intro|if_end)$/;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

/** A quoted text or a heredoc. Its literal parts are cut from the source, since the tree leaves out white space. */
export function templateOf(node: Node, inner: Inner): Expression {
  const source = node.text;
  const isHeredoc = node.type === "heredoc_template";
  const tags = node.type === "string_lit" ? [] : tagsIn(node);
  const offset = node.startIndex;
  const starts = [isHeredoc ? source.indexOf("\n") + 1 : 1, ...tags.map((tag) => tag.endIndex - offset)];
  const ends = [...tags.map((tag) => openingOf(tag) - offset), isHeredoc ? source.lastIndexOf("\n") + 1 : -1];
  const raw = starts.map((start, index) => source.slice(start, ends[index]));
  if (raw.some((text) => /(?<!\$)\$\{|(?<!%)%\{/.test(text))) return UNREAD;
  const stripped = raw.map((text, index) => strip(text, tags[index - 1], tags[index], isHeredoc));
  const flush = source.startsWith("<<-") ? unindented(stripped) : stripped;
  const texts = flush.map((text) => (isHeredoc ? text : unescaped(text)).replaceAll(/([$%])\1\{/g, "$1{"));
  if (tags.length === 0) return literal(texts[0] ?? "");
  // `"${x}"` is x itself, whatever its type.
  const isBare = tags.length === 1 && raw.join("") === "";
  return isBare ? inner.expression(contentOf(tags[0])) : nest(texts, tags, inner);
}

function tagsIn(node: Node): Node[] {
  return node.children.flatMap((child) => {
    if (TAG.test(child.type)) return [child];
    return /^template_(directive|for|if)$/.test(child.type) ? tagsIn(child) : [];
  });
}

/** A tag's node may start with the white space before it. */
function openingOf(tag: Node): number {
  return tag.startIndex + tag.text.search(/\S/);
}

function contentOf(tag: Node | undefined): Node | undefined {
  return childrenOf(tag).find(({ type }) => type === "expression");
}

/** In a heredoc HCL takes each line as a literal of its own, so `~` reaches no further than one. */
function strip(text: string, before: Node | undefined, after: Node | undefined, isHeredoc: boolean): string {
  const lines = isHeredoc ? text.split(/(?<=\n)/) : [text];
  if (before?.text.endsWith("~}")) lines[0] = lines[0]?.trimStart() ?? "";
  if (after && /^\s*[$%]\{~/.test(after.text)) lines.push(lines.pop()?.trimEnd() ?? "");
  return lines.join("");
}

function unindented(texts: readonly string[]): string[] {
  const lines = texts.join("\0").split("\n");
  const indents = lines.filter((line) => line.trim() !== "").map((line) => line.search(/\S/));
  const least = indents.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  return lines
    .map((line) => (line.trim() === "" ? line : line.slice(least)))
    .join("\n")
    .split("\0");
}

function unescaped(text: string): string {
  return text.replaceAll(/\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

/** Puts what stands between directives inside them. */
function nest(texts: readonly string[], tags: readonly Node[], inner: Inner): Expression {
  let next = 0;
  const body = (): Expression => {
    const items = [literal(texts[next] ?? "")];
    for (let tag = tags[next++]; tag && !/_end$|_else_/.test(tag.type); tag = tags[next++]) {
      items.push(opened(tag), literal(texts[next] ?? ""));
    }
    return { kind: "template", items };
  };
  const opened = (tag: Node): Expression => {
    if (tag.type === "template_interpolation") return inner.expression(contentOf(tag));
    if (tag.type === "template_for_start") return { kind: "repeat", loop: inner.loop(tag), value: body() };
    const yes = body();
    const no = tags[next - 1]?.type === "template_else_intro" ? body() : literal("");
    return { kind: "choice", test: inner.expression(contentOf(tag)), yes, no };
  };
  return body();
}
