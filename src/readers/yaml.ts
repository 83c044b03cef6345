import { type Document, parseAllDocuments } from "yaml";

// The parser's messages and warnings quote the text, which may hold secrets, so none of them gets out.

export const YAML_OPTIONS = { uniqueKeys: false, merge: true, logLevel: "silent" } as const;

/** A document's value, unless an alias has no anchor, holds itself or expands beyond reason. */
export function valueOfDocument(document: Document): { value: unknown } | undefined {
  try {
    const value: unknown = document.toJS();
    JSON.stringify(value);
    return { value };
  } catch {
    return undefined;
  }
}

/** The documents in YAML or JSON, unless one does not parse. */
export function yamlDocuments(text: string): unknown[] | undefined {
  const read = parseAllDocuments(text, YAML_OPTIONS).map((document) =>
    document.errors.length === 0 ? valueOfDocument(document) : undefined,
  );
  return read.every((each) => each !== undefined) ? read.map(({ value }) => value) : undefined;
}
