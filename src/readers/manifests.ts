import { type Document, isScalar, LineCounter, type Node, Scalar } from "yaml";
import type { Facts } from "../facts/index.ts";
import { HawserError } from "../values/failure.ts";
import type { Location } from "../values/finding.ts";
import { isSlipFor } from "../values/spelling.ts";
import { explainSyntaxError, withPlainLineEnds } from "../values/yaml-syntax.ts";
import { isMeantAsAwsAuth } from "./aws-auth.ts";
import { arrayOf, at, type Json, recordOf } from "./json.ts";
import { readKubernetesObjects, type SourcedObject } from "./kubernetes-objects.ts";
import { parseYaml, TOO_DEEP, valueOfDocument } from "./yaml.ts";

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
  const plain = withPlainLineEnds(text);
  const { documents, tooDeepAt } = parseYaml(plain, lineCounter);
  if (tooDeepAt !== undefined) refuse(placeOf(tooDeepAt), `Here ${TOO_DEEP}.`);
  const [problem] = documents.flatMap(({ errors }) => errors);
  if (problem) {
    const place = placeOf(problem.pos[0]);
    refuse(place, explainSyntaxError(problem, plain, place.line));
  }
  return readKubernetesObjects(documents.flatMap((document) => objectsIn(document, placeOf)));
}

function refuse({ file, line, column }: Location, problem: string): never {
  throw new HawserError("input", `${file}:${line}:${column}: ${problem}`);
}

function objectsIn(document: Document.Parsed, placeOf: (offset?: number) => Location): SourcedObject[] {
  const nodeAt = (path: Path): Node | undefined => document.getIn(path, true) as Node | undefined;
  const read = valueOfDocument(document);
  if ("problem" in read) refuse(placeOf(document.range[0]), `In this document, ${read.problem}.`);
  const content = read.value;
  if (content === null) return [];
  const isList = String(at(content, "kind")).endsWith("List");
  const paths: Path[] = isList ? arrayOf(at(content, "items")).map((_, index) => ["items", index]) : [[]];
  return paths.map((path) => {
    const object = recordOf(at(content, ...path));
    const offset = nodeAt(path)?.range?.[0];
    if (typeof object.kind !== "string") refuse(placeOf(offset), "This Kubernetes object has no kind.");
    if (at(object, "metadata", "name") === "aws-auth" && isSlipFor(object.kind, "ConfigMap")) {
      refuse(
        placeOf(nodeAt([...path, "kind"])?.range?.[0] ?? offset),
        "Kubernetes knows no such kind. Write ConfigMap.",
      );
    }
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

/** With no namespace in the file, it is applied with `-n kube-system`. */
function withAwsAuthNamespace(object: Json): Json {
  if (!isMeantAsAwsAuth(object)) return object;
  return { ...object, metadata: { namespace: "kube-system", ...recordOf(object.metadata) } };
}
