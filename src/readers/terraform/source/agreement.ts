import { at, isRecord, type Json, recordOf, recordsOf, textsOf } from "../../json.ts";
import { stepsOf } from "../expressions.ts";
import type { Module } from "../resource.ts";
import type { Block, Place } from "./blocks.ts";
import { META } from "./bodies.ts";
import type { Expression } from "./expression.ts";
import type { Instance } from "./instance.ts";
import type { ModuleCode } from "./module-code.ts";
import { isMarked } from "./values.ts";

export interface Difference {
  /** A block's address in its module, and perhaps an attribute. */
  readonly what: string;
  readonly place?: Place | undefined;
}

const NOT_INPUTS = [...META, "source", "version", "providers"];

/** Where a module's code is not what the plan was made from, by the blocks, constants and references that it records. */
export function differenceInCode(code: ModuleCode, { config, blocks, children }: Module): Difference | undefined {
  const recorded = new Map<string, Json>([
    ...recordsOf(config.resources).map((each) => [String(each.address), each] as const),
    ...Object.entries(recordOf(config.module_calls)).map(([name, call]) => [`module.${name}`, recordOf(call)] as const),
  ]);
  for (const [address, block] of code.blocks) {
    if (["resource", "data", "module"].includes(block.type) && !recorded.has(address))
      return { what: address, place: block.place };
  }
  for (const [address, { expressions, mode }] of recorded) {
    const block = code.blocks.get(address);
    // A data source of a `check` block is recorded beside the others.
    if (!block && (mode === "data" ? [...code.blocks.keys()].some((key) => key.startsWith("check.")) : false)) continue;
    if (!block) return { what: address };
    const isUsed = blocks.has(address) || children.has(address.replace(/^module\./, ""));
    const attribute = isUsed ? differingAttribute(block, recordOf(expressions), NOT_INPUTS) : undefined;
    if (attribute) return { what: `${attribute} of ${address}`, place: block.place };
  }
  return undefined;
}

function differingAttribute(block: Block, expressions: Json, skipped: readonly string[] = []): string | undefined {
  const nested = (name: string): Block[] =>
    block.blocks.filter(({ type, labels }) => type === name || labels[0] === name);
  return [...new Set([...block.names, ...Object.keys(expressions)])].find((name) => {
    if (skipped.includes(name)) return false;
    const [written, recorded, blocks] = [block.attribute(name), expressions[name], nested(name)];
    if (written) return !isRecord(recorded) || !agrees(written, recorded);
    // A plan records nothing of a dynamic block.
    if (blocks.some(({ type }) => type === "dynamic")) return false;
    if (!Array.isArray(recorded)) return blocks.length === 0;
    return (
      blocks.length !== recorded.length ||
      blocks.some((each, index) => differingAttribute(each, recordOf(recorded[index])))
    );
  });
}

function agrees(written: Expression, recorded: Json): boolean {
  const constant = recorded.constant_value;
  if (written.kind === "literal" && constant !== undefined && isWord(written.value))
    return String(constant) === String(written.value);
  const references = textsOf(recorded.references).map((text) => stepsOf(text).slice(0, 2).join("."));
  const own = referencesIn(written);
  const isShared = (reference: string): boolean => /^(var|local|module|data|aws_\w+)\./.test(reference);
  return (
    references.filter(isShared).every((each) => own.has(each)) &&
    [...own].filter(isShared).every((each) => references.includes(each) || isLoopName(written, each))
  );
}

function partsOf(node: unknown, found: Json[] = []): Json[] {
  if (typeof node !== "object" || node === null) return found;
  if (isRecord(node)) found.push(node);
  for (const inner of Object.values(node)) partsOf(inner, found);
  return found;
}

/** The first two steps of each reference, such as `var.name`. */
function referencesIn(expression: Expression): Set<string> {
  const found = partsOf(expression).filter((part) => at(part, "from", "kind") === "name");
  return new Set(found.map((part) => `${at(part, "from", "name")}.${at(part, "steps", 0, "key", "value")}`));
}

function isLoopName(expression: Expression, reference: string): boolean {
  return partsOf(expression).some(({ keyName, valueName }) => [keyName, valueName].includes(reference.split(".")[0]));
}

/** Longer text may differ in its line ends or its layout, and mean the same. */
function isWord(value: unknown): boolean {
  return typeof value === "string"
    ? /^[\w.:/@-]+$/.test(value)
    : typeof value === "number" || typeof value === "boolean";
}

/** Attributes that providers store in another form than they are given in. */
const REWRITTEN = /protocol$|^(user_data|url|content|.*_port)$/;

/** An attribute of a new resource that the code gives another value than the plan. A changed local shows only so. */
export function differingValue({ resource, written }: Instance): string | undefined {
  if (!written || !resource.isPlanned) return undefined;
  return Object.keys(written).find((name) => {
    const planned = resource.get(name);
    if (!isWord(planned) || REWRITTEN.test(name)) return false;
    const value = written[name];
    const plain = (word: unknown): string => String(word).toLowerCase().replace(/\.$/, "");
    return isWord(value) && !isMarked(value) && plain(value) !== plain(planned) && Number(value) !== Number(planned);
  });
}
