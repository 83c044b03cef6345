import { Document, Scalar, stringify, visit } from "yaml";
import { hasPlaceholder, splitPlaceholders } from "../values/placeholder.ts";

/** Kubernetes, nodeadm and cloud-init read YAML 1.1, in which an unquoted `on` or `no` is no string. */
const OPTIONS = { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false } as const;

/** What starts a variable for `envsubst` or `templatefile`. */
const OPENERS = /\$|%(?=\{)/g;

export function toYaml(value: unknown): string {
  return stringify(value, OPTIONS);
}

/** The same value, spelt so that a tool that fills in variables finds none in its texts. */
export function toTemplateYaml(value: unknown): string {
  const document = new Document(value, OPTIONS);
  visit(document, {
    Scalar(_, scalar) {
      const text = String(scalar.value);
      // An account's id would be read as a number once it is filled in.
      const isVariable = hasPlaceholder(text) && splitPlaceholders(text).length === 1;
      if (isVariable || text.match(OPENERS)) scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString(OPTIONS).replace(OPENERS, (opener) => `\\x${opener.charCodeAt(0).toString(16)}`);
}
