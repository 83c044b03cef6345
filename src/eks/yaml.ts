import { Document, Scalar, stringify, visit } from "yaml";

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
      if (String(scalar.value).match(OPENERS)) scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString(OPTIONS).replace(OPENERS, (opener) => `\\x${opener.charCodeAt(0).toString(16)}`);
}
