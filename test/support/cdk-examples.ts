import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { folderWith } from "./cli.ts";

export const EXAMPLES_FOLDER = fileURLToPath(new URL("../../examples/cdk", import.meta.url));

export const EXAMPLES = readdirSync(EXAMPLES_FOLDER)
  .filter((file) => file.endsWith(".ts"))
  .map((file) => basename(file, ".ts"));

const CDK = join(createRequire(import.meta.url).resolve("aws-cdk-lib"), "..");

/** What `cdk init` writes into cdk.json. One of the flags makes the CDK's own template validator fail a synthesis. */
export const STOCK_CONTEXT = JSON.parse(readFileSync(join(CDK, "recommended-feature-flags.json"), "utf8"));

/** Runs an app as `cdk synth` would, and returns its cloud assembly. */
export async function synthesizeApp(args: string[], cwd?: string, flags = {}) {
  const folder = folderWith();
  const context = { ...STOCK_CONTEXT, "aws:cdk:enable-asset-metadata": true, ...flags };
  const env = { CDK_OUTDIR: folder, CDK_CONTEXT_JSON: JSON.stringify(context) };
  const { all: output } = await execa(process.execPath, args, { cwd, env, all: true });
  const templates = readdirSync(folder).filter((file) => file.endsWith(".template.json"));
  return { folder, output, templates: templates.map((file) => join(folder, file)) };
}

/** The examples hold no type annotations, so Node runs them as they are, against the built `hawser/cdk`. */
export function synthesizeExample(name: string, flags = {}) {
  const source = readFileSync(join(EXAMPLES_FOLDER, `${name}.ts`), "utf8");
  return synthesizeApp(["--input-type=module", "--eval", source], EXAMPLES_FOLDER, flags);
}
