import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Facts } from "../facts/index.ts";
import type { SourceFile } from "../readers/cloudformation/index.ts";
import { isTerraform, parseTerraform } from "../readers/terraform/document.ts";
import { HawserError } from "../values/failure.ts";
import { decodeText, readBytes, readText } from "./project/read-text.ts";

/** Parsing takes several times this much memory, and Node's heap holds no more by default. */
const MAX_BYTES = 250_000_000;

export interface Input extends SourceFile {
  readonly kind: "spec" | "terraform" | "template" | "manifest";
}

/** A file that `check` is given, told apart by its content, or the templates of a `cdk.out` folder. */
export async function readInputs(path: string): Promise<Input[]> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return templatesIn(path);
  const bytes = readBytes(path, MAX_BYTES, path === "hawser.yaml" ? "Name a file, or run `hawser init`." : "");
  // A saved plan is a zip archive.
  if (bytes.toString("latin1", 0, 4) === "PK\x03\x04") {
    throw new HawserError("input", `${path} is a binary plan: check what \`tofu show -json ${path}\` prints instead.`);
  }
  const text = decodeText(bytes, path);
  return [{ file: path, text, kind: await kindOf(path, text) }];
}

async function kindOf(file: string, text: string): Promise<Input["kind"]> {
  if (/\.[cm]?[jt]s$/.test(file)) return "spec";
  if (isTerraform(text)) return "terraform";
  const refuse = (sentence: string): never => {
    throw new HawserError("input", `${file} ${sentence}`);
  };
  if (/\.(tf|tofu)$/.test(file)) refuse("is Terraform code: check what `tofu show -json PLAN` prints for its plan.");
  if (/^["']?apiVersion["']?\s*:\s*["']?eksctl\.io\//m.test(text))
    refuse(`is an eksctl config: check what \`hawser convert ${file}\` prints instead.`);
  if (/^(["']?apiVersion["']?\s*:|\s*\{\s*"(apiVersion|kind|data|metadata)"\s*:)/m.test(text) && !isSpec(text))
    return (await isTemplate(text)) ? "template" : "manifest";
  return !isSpec(text) && (await isTemplate(text)) ? "template" : "spec";
}

function isSpec(text: string): boolean {
  return /^region\s*:/m.test(text);
}

async function isTemplate(text: string): Promise<boolean> {
  return (await import("../readers/cloudformation/template.ts")).isTemplate(text);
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
    const isWanted = basename(file) === "manifest.json" || file.endsWith(".template.json");
    return isWanted ? [{ file, text: readText(file, MAX_BYTES), kind: "template" }] : [];
  });
}

/** The facts of each cluster in the inputs other than specs. Only the readers that they need are loaded. */
export async function factsOfInputs(inputs: readonly Input[], region?: string): Promise<Facts[]> {
  const [plans, templates, manifests] = (["terraform", "template", "manifest"] as const).map((kind) =>
    inputs.filter((input) => input.kind === kind),
  ) as [Input[], Input[], Input[]];
  const facts: Facts[] = [];
  for (const { file, text } of plans) {
    const { readTerraform } = await import("../readers/terraform/index.ts");
    facts.push(...readTerraform(parseTerraform(text, file), file));
  }
  // Templates may refer to each other, so they are read together.
  if (templates.length > 0)
    facts.push(...(await import("../readers/cloudformation/index.ts")).readCloudFormation(templates, region));
  for (const { file, text } of manifests)
    facts.push((await import("../readers/manifests.ts")).readManifests(text, file));
  return facts;
}
