import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Facts } from "../facts/index.ts";
import { readText, STDIN, takeStdin } from "../project/read-text.ts";
import type { SourceFile } from "../readers/cloudformation/index.ts";
import type { Json } from "../readers/json.ts";
import { terraformDocument } from "../readers/terraform/document.ts";
import type { SourceReading } from "../readers/terraform/source/index.ts";
import { HawserError } from "../values/failure.ts";
import { kindOf, type TextKind } from "./input-kind.ts";
import { addSource, type SourceChoice } from "./plan-source.ts";

/** Parsing takes several times this much memory, and Node's heap holds no more by default. */
const MAX_BYTES = 250_000_000;

export type Input =
  | (SourceFile & { readonly kind: TextKind })
  | { readonly kind: "terraform"; readonly file: string; readonly document: Json };

/** A file that `check` is given, told apart by its content, or the templates of a `cdk.out` folder. `-` is stdin. */
export async function readInputs(given: string): Promise<Input[]> {
  if (given === "-") await takeStdin(MAX_BYTES);
  else if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return templatesIn(given);
  const path = given === "-" ? STDIN : given;
  const text = textOf(path);
  if (/\.[cm]?[jt]s$/.test(path)) return [{ kind: "spec", file: path, text }];
  const document = terraformDocument(text, path);
  return [
    document ? { kind: "terraform", file: path, document } : { kind: await kindOf(path, text), file: path, text },
  ];
}

function textOf(path: string): string {
  const missing = path === "hawser.yaml" ? "Name a file, or run `hawser init`." : "";
  const text = readText(path, MAX_BYTES, missing, (bytes) => {
    // A saved plan is a zip archive.
    if (bytes.toString("latin1", 0, 4) !== "PK\x03\x04") return;
    throw new HawserError("input", `${path} is a binary plan: check what \`tofu show -json ${path}\` prints instead.`);
  });
  if (!/\S/.test(text))
    throw new HawserError("input", `${path} is empty. If a command was to write it, see whether that command failed.`);
  return text;
}

function templatesIn(folder: string): Input[] {
  const names = readdirSync(folder, { withFileTypes: true }).toSorted((a, b) => a.name.localeCompare(b.name));
  if (!names.some(({ name }) => name === "manifest.json")) {
    throw new HawserError("input", `${folder} is a folder, but not one that \`cdk synth\` wrote. Name a file.`);
  }
  return names.flatMap((entry): Input[] => {
    const file = join(folder, entry.name);
    // Each stage has an assembly of its own.
    if (entry.isDirectory()) return entry.name.startsWith("assembly-") ? templatesIn(file) : [];
    const isWanted = entry.name === "manifest.json" || file.endsWith(".template.json");
    return isWanted ? [{ file, text: readText(file, MAX_BYTES), kind: "template" }] : [];
  });
}

export interface SourceOptions {
  readonly choice: SourceChoice;
  /** Where `init` put the modules. @default .terraform */
  readonly dataFolder?: string;
  /** Is told of each plan whose source was found. */
  readonly onRead: (reading: SourceReading) => void;
}

async function factsOfPlan(document: Json, file: string, source?: SourceOptions): Promise<Facts[]> {
  const [{ readStack }, { Stack }] = await Promise.all([
    import("../readers/terraform/index.ts"),
    import("../readers/terraform/stack.ts"),
  ]);
  const stack = new Stack(document, file);
  const reading = source && (await addSource(stack, source.choice, source.dataFolder));
  if (reading) source?.onRead(reading);
  return readStack(stack);
}

/** The facts of each cluster in the inputs other than specs. Only the readers that they need are loaded. */
export async function factsOfInputs(
  inputs: readonly Input[],
  region?: string,
  source?: SourceOptions,
): Promise<Facts[]> {
  const facts: Facts[] = [];
  const templates: SourceFile[] = [];
  for (const input of inputs) {
    if (input.kind === "terraform") {
      facts.push(...(await factsOfPlan(input.document, input.file, source)));
    } else if (input.kind === "manifest") {
      facts.push((await import("../readers/manifests.ts")).readManifests(input.text, input.file));
    } else if (input.kind === "template") templates.push(input);
  }
  if (templates.length === 0) return facts;
  // Templates may refer to each other, so they are read together.
  return [...facts, ...(await import("../readers/cloudformation/index.ts")).readCloudFormation(templates, region)];
}
