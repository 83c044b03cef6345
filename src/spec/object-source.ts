import { LineCounter } from "yaml";
import { SpecError } from "./faults.ts";
import { LIMITS, type Position, type Source } from "./source.ts";

interface Program {
  readonly file: string;
  readonly text: string;
}

/**
 * The source of a spec that a program computed. Given the program's text, each key and item is placed at its next
 * mention, which is right for a spec that is written out as one literal. What is not found stands where its parent does.
 */
export function sourceOfObject(spec: unknown, program?: Program): Source {
  const finder = program && new Finder(program.text);
  let values = 0;
  const refuse = (message: string): never => {
    throw new SpecError([{ location: { file: program?.file }, message }]);
  };
  const convert = (value: unknown, at: Position | undefined, depth: number): Source => {
    if (depth > LIMITS.depth) {
      refuse(`Values are nested more than ${LIMITS.depth} deep, which is the limit. Does one contain itself?`);
    }
    if (++values > LIMITS.values) refuse(`The spec has over ${LIMITS.values} values, which is the limit.`);
    if (Array.isArray(value)) {
      const items = Array.from(value, (item) => convert(item, finder?.item(item) ?? at, depth + 1));
      return { kind: "list", at, items };
    }
    if (!isPlainObject(value)) return { kind: "scalar", at, value: value ?? null, text: String(value) };
    const entries = Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [key, convert(item, finder?.key(key) ?? at, depth + 1)] as const);
    return { kind: "map", at, entries: new Map(entries) };
  };
  return convert(spec, finder?.start, 0);
}

/** A Map, a Date or a Promise has no keys of its own, and would pass for an empty section. */
function isPlainObject(value: unknown): value is object {
  return Object.prototype.toString.call(value) === "[object Object]";
}

const MENTION = /(["'`])([^"'`\n]*)\1(\s*:)?|([\w$]+)(\s*:)?/g;

class Finder {
  readonly start: Position;
  private readonly lines = new LineCounter();
  /** The offsets of each `key:` and `"text"`, the last one first. */
  private readonly mentions = new Map<string, number[]>();
  private offset: number;

  constructor(text: string) {
    for (const { index } of text.matchAll(/(?<=^|\n)/g)) this.lines.addNewLine(index);
    for (const { 2: quoted, 3: colon, 4: word, 5: wordColon, index } of [...text.matchAll(MENTION)].reverse()) {
      const mention = colon || wordColon ? `key ${quoted ?? word}` : `text ${quoted}`;
      const offsets = this.mentions.get(mention) ?? [];
      offsets.push(index);
      this.mentions.set(mention, offsets);
    }
    this.offset = Math.max(0, text.search(/\bdefineCluster\s*\(/));
    this.start = this.position();
  }

  key(key: string): Position | undefined {
    return this.next(`key ${key}`);
  }

  item(item: unknown): Position | undefined {
    return typeof item === "string" ? this.next(`text ${item}`) : undefined;
  }

  private next(mention: string): Position | undefined {
    const offsets = this.mentions.get(mention) ?? [];
    let found = offsets.pop();
    while (found !== undefined && found < this.offset) found = offsets.pop();
    if (found === undefined) return undefined;
    this.offset = found;
    return this.position();
  }

  private position(): Position {
    const { line, col } = this.lines.linePos(this.offset);
    return { line, column: col };
  }
}
