// A plan uses a small part of a large module, and parsing is most of the time that reading source takes.
import type { Parser } from "web-tree-sitter";
import { Block, type Body, type Head, parseFile } from "./blocks.ts";

const BETWEEN_BLOCKS = /\s+|(?:#|\/\/).*|\/\*[\s\S]*?\*\//y;
const HEAD = /([\w-]+)((?:[ \t]+"[\w-]+")*)[ \t]*\{/y;
/** What opens or closes something, and what hides such signs: comments and heredocs. */
const IN_CODE = /[{}"]|(?:#|\/\/).*|\/\*(?:[\s\S]*?\*\/|[\s\S]*)|<<-?([\w-]+)\n(?:[\s\S]*?^[ \t]*\1[ \t]*$|[\s\S]*)/gm;
const IN_TEXT = /\\.|\$\$\{|%%\{|[$%]\{|"/g;

/** The blocks of a file, each parsed when its body is first asked for. A file in an unusual form is parsed whole. */
export function blocksOnDemand(parser: Parser, file: string, written: string): readonly Block[] {
  const text = written.replaceAll("\r\n", "\n");
  const heads = headsOf(file, text);
  if (!heads) return parseFile(parser, file, text).blocks;
  const bodyOf = ({ span, place }: Head): Body => {
    const alone = parseFile(parser, file, text.slice(...span), place.line);
    return (alone.blocks[0] ?? alone).body;
  };
  return heads.map((head) => new Block(head, () => bodyOf(head)));
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function headsOf(file: string, text: string): Head[] | undefined {
  const heads: Head[] = [];
  let line = 1;
  for (let at = 0; at < text.length; ) {
    const head = matchAt(HEAD, text, at);
    const end = head ? endOfBody(text, HEAD.lastIndex) : matchAt(BETWEEN_BLOCKS, text, at) && BETWEEN_BLOCKS.lastIndex;
    if (!end) return undefined;
    const [, type, labels = ""] = head ?? [];
    if (type) heads.push({ type, labels: labels.match(/[\w-]+/g) ?? [], place: { file, line }, span: [at, end] });
    line += text.slice(at, end).split("\n").length - 1;
    at = end;
  }
  return heads;
}

/** Just past the brace that closes the body which starts here. */
function endOfBody(text: string, start: number): number | undefined {
  const open = ["{"];
  let at = start;
  while (open.length > 0) {
    const isText = open.at(-1) === '"';
    const match = matchAt(isText ? IN_TEXT : IN_CODE, text, at);
    if (!match) return undefined;
    const [sign] = match;
    at = match.index + sign.length;
    if (sign === (isText ? '"' : "}")) open.pop();
    else if (['"', "{", "${", "%{"].includes(sign)) open.push(sign);
  }
  return at;
}
