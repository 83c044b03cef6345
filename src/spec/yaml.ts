import type { Alias, CST, Document, ParsedNode, YAMLMap } from "yaml";
import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, Parser } from "yaml";
import { explainSyntaxError, withPlainLineEnds } from "../values/yaml-syntax.ts";
import { quote, SpecError, type SpecFault } from "./faults.ts";
import { kubernetesScalar } from "./kubernetes-scalar.ts";
import { withoutPassword } from "./passwords.ts";
import { LIMITS, type Position, type Source } from "./source.ts";

const EMPTY = { kind: "scalar", value: null, text: "" } as const;
const TOO_DEEP = `Values are nested more than ${LIMITS.depth} deep, which is the limit.`;

const PARSING = {
  // The library's own test for duplicate keys takes quadratic time.
  uniqueKeys: false,
  // Whatever the file's directives and tags ask for, a value is never a date, a set or bytes.
  schema: "core",
  resolveKnownTags: false,
} as const;

/** Reads one YAML or JSON document, with its anchors and merge keys resolved. */
export function readYaml(text: string, file: string): Source {
  if (text.length > LIMITS.bytes) {
    throw new SpecError([
      { location: { file }, message: `The file is over ${LIMITS.bytes / 1e6} MB, which is the limit.` },
    ]);
  }
  return new Reader(file).read(withPlainLineEnds(text.replace(/^\uFEFF/, "")));
}

/** A bundle of CRDs has some megabytes. */
export const KUBERNETES_LIMITS = { bytes: 20_000_000, values: 1_000_000 } as const;

/** The documents of a manifest or a values file that are not blank, with values as kubectl and Helm read them. */
export function readKubernetesYaml(text: string, file: string): Source[] {
  return new Reader(file, "kubernetes").readAll(withPlainLineEnds(text));
}

function isBlank(document: Document.Parsed): boolean {
  return document.contents === null || (isScalar(document.contents) && document.contents.value === null);
}

type Dialect = "spec" | "kubernetes";

class Reader {
  private readonly lines = new LineCounter();
  private readonly file: string;
  private readonly dialect: Dialect;
  private readonly faults: SpecFault[] = [];
  private readonly anchors = new Map<string, { source: Source; values: number; height: number }>();
  private values = 0;
  private deepest = 0;

  constructor(file: string, dialect: Dialect = "spec") {
    this.file = file;
    this.dialect = dialect;
  }

  read(text: string): Source {
    const [first, second] = this.documentsOf(text);
    if (second) this.stop(second.range[0], "A second document starts here. Keep one cluster to a file.");
    return this.unlessFaulty(this.convert(first?.contents ?? null, 0));
  }

  readAll(text: string): Source[] {
    return this.unlessFaulty(this.documentsOf(text).map(({ contents }) => this.convert(contents, 0)));
  }

  private unlessFaulty<T>(read: T): T {
    if (this.faults.length > 0) throw new SpecError(this.faults);
    return read;
  }

  private documentsOf(text: string): Document.Parsed[] {
    const documents = [...new Composer(PARSING).compose(this.tokensOf(text))];
    // After a syntax error the parser's further complaints are mostly echoes.
    const tagErrors = documents.flatMap(({ warnings }) => warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"));
    const errors = [...documents.flatMap((document) => document.errors), ...tagErrors];
    const error = errors.find(({ code }) => code === "TAB_AS_INDENT") ?? errors[0];
    if (error) {
      const { line } = this.position(error.pos[0]);
      this.stop(error.pos[0], withoutPassword(explainSyntaxError(error, text, line)));
    }
    return documents.filter((document) => !isBlank(document));
  }

  /** The library would find nesting too deep only after it has parsed all of it, which takes seconds. */
  private *tokensOf(text: string): Generator<CST.Token> {
    const parser = new Parser(this.lines.addNewLine);
    this.lines.addNewLine(0);
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > 2 * LIMITS.depth) this.stop(parser.offset, TOO_DEEP);
    }
    yield* parser.end();
  }

  private position(offset: number): Position {
    const { line, col } = this.lines.linePos(offset);
    return { line, column: col };
  }

  private report(offset: number, message: string): void {
    this.faults.push({ location: { file: this.file, ...this.position(offset) }, message });
  }

  private stop(offset: number, message: string): never {
    this.report(offset, message);
    throw new SpecError(this.faults);
  }

  private count(node: ParsedNode, values: number, depth: number): void {
    this.values += values;
    this.deepest = Math.max(this.deepest, depth);
    if (depth > LIMITS.depth) this.stop(node.range[0], TOO_DEEP);
    const { values: most } = this.dialect === "spec" ? LIMITS : KUBERNETES_LIMITS;
    if (this.values > most) {
      this.stop(node.range[0], `With its aliases expanded the file has over ${most} values, which is the limit.`);
    }
  }

  private convert(node: ParsedNode | null, depth: number): Source {
    if (node === null) return EMPTY;
    if (isAlias(node)) return this.expand(node, depth);
    const before = { values: this.values, deepest: this.deepest };
    this.deepest = depth;
    this.count(node, 1, depth);
    const source = { ...this.contentOf(node, depth), at: this.position(node.range[0]) };
    if (node.anchor) {
      this.anchors.set(node.anchor, { source, values: this.values - before.values, height: this.deepest - depth });
    }
    this.deepest = Math.max(this.deepest, before.deepest);
    return source;
  }

  /** An alias shares its anchor's tree, but counts in full, since whoever walks the tree meets it again. */
  private expand(alias: Alias.Parsed, depth: number): Source {
    const anchor = this.anchors.get(alias.source);
    if (!anchor) {
      this.stop(
        alias.range[0],
        `No anchor &${alias.source} is complete before this alias. If it is text, put it in quotes.`,
      );
    }
    this.count(alias, anchor.values, depth + anchor.height);
    return anchor.source;
  }

  private contentOf(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): Source {
    if (isMap(node)) return { kind: "map", entries: this.entriesOf(node, depth) };
    if (isSeq(node)) return { kind: "list", items: node.items.map((item) => this.convert(item, depth + 1)) };
    const text = typeof node.value === "string" ? node.value : node.source;
    const isUnquoted = node.type === "PLAIN" && !node.tag;
    const scalar = { kind: "scalar", value: node.value, text, isUnquoted } as const;
    return this.dialect === "kubernetes" && isUnquoted ? { ...scalar, ...kubernetesScalar(text, node.value) } : scalar;
  }

  private entriesOf(map: YAMLMap.Parsed, depth: number): Map<string, Source> {
    const own = new Map<string, Source>();
    const merged: Source[] = [];
    for (const pair of map.items) {
      const offset = (pair.key ?? map).range[0];
      const key = this.convert(pair.key, depth + 1);
      const value = { ...this.convert(pair.value, depth + 1), at: this.position(offset) };
      if (key.kind !== "scalar")
        this.report(offset, "A key must be plain text. If this is a value with braces, put it in quotes.");
      else if (key.text === "<<") merged.push(...this.mapsToMerge(value, offset));
      else if (own.has(key.text))
        this.report(
          offset,
          `${quote(key.text)} is already set on line ${own.get(key.text)?.at?.line}. Keep one of the two.`,
        );
      else own.set(key.text, value);
    }
    // The map's own keys win, then those of the earlier merged map.
    const inherited = merged.toReversed().flatMap((source) => (source.kind === "map" ? [...source.entries] : []));
    return new Map([...inherited, ...own]);
  }

  private mapsToMerge(value: Source, offset: number): readonly Source[] {
    const maps = value.kind === "list" ? value.items : [value];
    if (maps.some(({ kind }) => kind !== "map")) this.report(offset, "<< merges only maps, such as `<<: *defaults`.");
    return maps;
  }
}
