import { type Document, isMap, isScalar, LineCounter, type Node, parseDocument, visit, YAMLMap } from "yaml";
import { HawserError, messageOf } from "../../values/failure.ts";
import type { Location } from "../../values/finding.ts";
import { explainSyntaxError, withPlainLineEnds } from "../../values/yaml-syntax.ts";
import { isRecord, type Json, recordOf } from "../json.ts";

export interface SourceFile {
  readonly file: string;
  readonly text: string;
}

/** A template in its long form. Every scalar is text, as it is to CloudFormation, so `1.30` keeps its zero. */
export interface Template {
  readonly file: string;
  readonly body: Json;
  readonly locate: (logicalId: string) => Location;
}

/** CloudFormation itself takes 1 MB. */
const MAX_BYTES = 4 * 2 ** 20;

/** Tells a template from the other inputs of `check`, even if it does not parse. */
export function isTemplate(text: string): boolean {
  const hasResources = /^\uFEFF?["']?Resources["']?\s*:/m.test(text) || /(?<!\\)"Resources"\s*:\s*\{/.test(text);
  const hasType = /(?<!\\)["']?Type["']?\s*:\s*["']?(AWS|Custom)::/.test(text);
  return (
    /(^|[\s{,\uFEFF])["']?AWSTemplateFormatVersion["']?\s*:/.test(text.slice(0, 2000)) || (hasResources && hasType)
  );
}

export function parseTemplate({ file, text }: SourceFile): Template {
  if (text.length > MAX_BYTES) throw new HawserError("input", `${file} is over 4 MB, and CloudFormation takes 1 MB.`);
  const lineCounter = new LineCounter();
  const placeOf = (offset: number): Location => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line, column: col };
  };
  const refuse = ({ line = 1, column = 1 }: Location, problem: string): never => {
    throw new HawserError("input", `${file}:${line}:${column}: ${problem}`);
  };
  const options = { lineCounter, schema: "failsafe", customTags: ["null" as const], merge: true, prettyErrors: false };
  const plain = withPlainLineEnds(text);
  const document = parseDocument(plain, { ...options, logLevel: "silent" });
  const [problem] = document.errors;
  if (problem) {
    const place = placeOf(problem.pos[0]);
    refuse(place, explainSyntaxError(problem, plain, place.line));
  }

  const resources = document.get("Resources");
  const keys = isMap(resources) ? resources.items.map(({ key }) => key).filter(isScalar) : [];
  const places = new Map(keys.map((key) => [String(key.value), placeOf(key.range?.[0] ?? 0)]));
  const locate = (logicalId: string): Location => ({ file, ...places.get(logicalId), address: logicalId });
  const body = longFormOf(document, (reason) => refuse({}, `The template cannot be read: ${reason}.`));
  if (!isRecord(body.Resources ?? {})) refuse({}, "Resources must be a map from logical ids to resources.");
  for (const [id, resource] of Object.entries(recordOf(body.Resources))) {
    if (id.startsWith("Fn::") || typeof recordOf(resource).Type === "string") continue;
    refuse(locate(id), `Resource ${id} has no Type. Check the indentation below it.`);
  }
  return { file, body, locate };
}

function longFormOf(document: Document, refuse: (reason: string) => never): Json {
  try {
    visit(document, { Value: (_, node) => withoutTag(document, node) });
    const body = recordOf(document.toJS());
    // An alias can make a value hold itself, which this refuses.
    JSON.stringify(body);
    return body;
  } catch (error) {
    return refuse(messageOf(error).split("\n")[0] ?? "");
  }
}

/** Turns `!Sub x` into `Fn::Sub: x`. */
function withoutTag(document: Document, node: Node): Node | undefined {
  const name = /^!(\w+)$/.exec(node.tag ?? "")?.[1];
  if (!name) return undefined;
  const call = new YAMLMap();
  call.anchor = node.anchor;
  Object.assign(node, { tag: undefined, anchor: undefined });
  call.items.push(document.createPair(name === "Ref" || name === "Condition" ? name : `Fn::${name}`, node));
  return call;
}
