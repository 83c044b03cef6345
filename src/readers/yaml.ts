import { Composer, type CST, type Document, Lexer, LineCounter, Parser } from "yaml";
import { messageOf } from "../values/failure.ts";

// The parser's messages and warnings quote the text, which may hold secrets, so none of them gets out.

const OPTIONS = { uniqueKeys: false, merge: true, logLevel: "silent" } as const;

/** Several times what the schema of a large CRD needs, and far from the end of the call stack. */
const MAX_DEPTH = 256;

export const TOO_DEEP = `values are nested more than ${MAX_DEPTH} deep, which is the limit`;

export interface ParsedYaml {
  readonly documents: readonly Document.Parsed[];
  /** The offset at which parsing stopped, since the text nests too deep. There are then no documents. */
  readonly tooDeepAt?: number;
}

export function parseYaml(text: string, lines = new LineCounter()): ParsedYaml {
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH + 2) return { documents: [], tooDeepAt: parser.offset };
  }
  return { documents: [...new Composer(OPTIONS).compose([...tokens, ...parser.end()])] };
}

/** A document's value, or a clause that says why its aliases cannot be expanded. */
export function valueOfDocument(document: Document): { value: unknown } | { problem: string } {
  try {
    const value: unknown = document.toJS();
    JSON.stringify(value);
    return { value };
  } catch (error) {
    return { problem: aliasProblem(messageOf(error)) };
  }
}

function aliasProblem(message: string): string {
  if (message.startsWith("Unresolved alias")) return "a value starts with *, which makes it a YAML alias: quote it";
  if (message.startsWith("Excessive alias"))
    return "its aliases expand to over 100 copies of one value, which is the limit";
  return message.includes("circular")
    ? "an alias stands inside its own anchor"
    : "an alias or a merge key cannot be expanded";
}

/** The documents in YAML or JSON, unless one does not parse. */
export function yamlDocuments(text: string): unknown[] | undefined {
  const { documents, tooDeepAt } = parseYaml(text);
  if (tooDeepAt !== undefined || documents.some(({ errors }) => errors.length > 0)) return undefined;
  const read = documents.map(valueOfDocument);
  return read.every((each) => "value" in each) ? read.map(({ value }) => value) : undefined;
}
