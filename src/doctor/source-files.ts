import { readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Language, Parser } from "web-tree-sitter";
import { readText } from "../project/read-text.ts";
import { recordOf, recordsOf } from "../readers/json.ts";
import type { SourceAccess } from "../readers/terraform/source/module-code.ts";
import { HawserError } from "../values/failure.ts";

const MAX_FILE_BYTES = 5_000_000;

let loading: Promise<Parser> | undefined;

async function loadParser(): Promise<Parser> {
  // Optimizing the parser's code takes longer than all the parsing that follows.
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  // V8 takes cached code only under the flags that it was saved with, and the command saves its own as it exits.
  process.prependOnceListener("exit", () => setFlagsFromString("--wasm-dynamic-tiering --wasm-tier-up"));
  const bytesOf = (name: string): Buffer => readFileSync(createRequire(import.meta.url).resolve(name));
  await Parser.init({ wasmBinary: bytesOf("#tree-sitter") });
  return new Parser().setLanguage(await Language.load(bytesOf("#hcl-grammar")));
}

/** Opens a Terraform root for reading. `dataFolder` is where its `init` put the modules. */
export async function openSource(root: string, dataFolder = ".terraform"): Promise<SourceAccess> {
  loading ??= loadParser();
  return {
    parser: await loading,
    root,
    installed: installedModules(root, resolve(root, dataFolder, "modules", "modules.json")),
    namesIn: (folder) => (statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : []),
    read,
  };
}

function read(file: string): string | undefined {
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readText(file, MAX_FILE_BYTES) : undefined;
}

function installedModules(root: string, manifest: string): Map<string, string> {
  const text = read(manifest) ?? "{}";
  try {
    const modules = recordsOf(recordOf(JSON.parse(text)).Modules);
    return new Map(
      modules.map(({ Key, Dir }) => [String(Key), String(Dir).startsWith("/") ? String(Dir) : join(root, String(Dir))]),
    );
  } catch {
    throw new HawserError("input", `${manifest} is not valid JSON. Run \`tofu get\` to write it again.`);
  }
}
