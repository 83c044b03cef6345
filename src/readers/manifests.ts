import { type Document, isScalar, LineCounter, type Node, parseAllDocuments, Scalar } from "yaml";
import type { Facts } from "../facts/index.ts";
import { HawserError } from "../values/failure.ts";
import type { Location } from "../values/finding.ts";
import { arrayOf, at, type Json, recordOf } from "./json.ts";
import { readKubernetesObjects, type SourcedObject } from "./kubernetes-objects.ts";
import { valueOfDocument, YAML_OPTIONS } from "./yaml.ts";

/** Kubernetes itself stores no object over 1.5 MB. */
const MAX_BYTES = 5_000_000;

type Path = ReadonlyArray<string | number>;

/** Reads what `kubectl apply -f` takes, or `kubectl get -o yaml` prints: aws-auth, and any other objects. */
export function readManifests(text: string, file: string): Facts {
  if (text.length > MAX_BYTES) {
    throw new HawserError("input", `${file} is over ${MAX_BYTES / 1e6} MB, which is the limit for manifests.`);
  }
  const lineCounter = new LineCounter();
  const placeOf = (offset = 0): Location => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const documents = [...parseAllDocuments(text, { ...YAML_OPTIONS, lineCounter, prettyErrors: false })];
  return readKubernetesObjects(documents.flatMap((document) => objectsIn(document, placeOf)));
}

function objectsIn(document: Document.Parsed, placeOf: (offset?: number) => Location): SourcedObject[] {
  const nodeAt = (path: Path): Node | undefined => document.getIn(path, true) as Node | undefined;
  const refuse = (offset: number | undefined, problem: string): never => {
    const { file, line, column } = placeOf(offset);
    throw new HawserError("input", `${file}:${line}:${column}: ${problem}`);
  };
  const content = contentOf(document, refuse);
  if (content === null) return [];
  const isList = String(at(content, "kind")).endsWith("List");
  const paths: Path[] = isList ? arrayOf(at(content, "items")).map((_, index) => ["items", index]) : [[]];
  return paths.map((path) => {
    const object = recordOf(at(content, ...path));
    const offset = nodeAt(path)?.range?.[0];
    if (typeof object.kind !== "string") refuse(offset, "This Kubernetes object has no kind.");
    return {
      object: withAwsAuthNamespace(object),
      stage: "planned",
      location: placeOf(offset),
      locateInKey: (key, line) => {
        const value = nodeAt([...path, "data", key]);
        const place = placeOf(value?.range?.[0] ?? offset);
        // Only a literal block keeps each line of its text on a line of the file.
        const isLiteral = isScalar(value) && value.type === Scalar.BLOCK_LITERAL;
        return line && isLiteral ? { file: place.file, line: (place.line ?? 0) + line } : place;
      },
    };
  });
}

function contentOf(document: Document.Parsed, refuse: (offset: number, problem: string) => never): unknown {
  const [problem] = document.errors;
  if (problem) refuse(problem.pos[0], `This is not valid YAML or JSON: ${problem.message.split("\n")[0]}.`);
  const content = valueOfDocument(document);
  return content
    ? content.value
    : refuse(document.range[0], "An alias in this document cannot be expanded. If a value starts with *, quote it.");
}

/** With no namespace in the file, it is applied with `-n kube-system`. */
function withAwsAuthNamespace(object: Json): Json {
  if (at(object, "metadata", "name") !== "aws-auth") return object;
  return { ...object, metadata: { namespace: "kube-system", ...recordOf(object.metadata) } };
}
