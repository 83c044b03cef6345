import { join } from "node:path";
import type { Parser } from "web-tree-sitter";
import type { Json } from "../../json.ts";
import { type Block, parseFile } from "./blocks.ts";
import { jsonBlocks } from "./json-syntax.ts";
import { blocksOnDemand } from "./outline.ts";

/** What reading source needs of the world. */
export interface SourceAccess {
  readonly parser: Parser;
  /** The root module's folder. */
  readonly root: string;
  /** Where `init` put each module, by its key, such as `eks.kms`. */
  readonly installed: ReadonlyMap<string, string>;
  namesIn(folder: string): readonly string[];
  /** Nothing if there is no such file. */
  read(file: string): string | undefined;
}

/** The code in one module's folder. */
export interface ModuleCode {
  readonly folder: string;
  /** By address: `aws_vpc.main`, `data.aws_region.this`, `module.eks`, `variable.name`, `output.id`. */
  readonly blocks: ReadonlyMap<string, Block>;
  /** The `locals` block that holds each local. */
  readonly locals: ReadonlyMap<string, Block>;
}

/** The files that make up a module, overrides last. OpenTofu takes `x.tofu` in the place of `x.tf`. */
export function codeFilesAmong(names: readonly string[]): string[] {
  const isShadowed = (name: string): boolean =>
    /\.tf(\.json)?$/.test(name) && names.includes(name.replace(/\.tf(\.json)?$/, ".tofu$1"));
  const files = names.filter((name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name) && !isShadowed(name)).sort();
  return [...files.filter((name) => !isOverride(name)), ...files.filter(isOverride)];
}

function isOverride(name: string): boolean {
  return /(^|_)override\.(tf|tofu)(\.json)?$/.test(name);
}

function blocksIn(access: SourceAccess, folder: string, name: string, config: Json): readonly Block[] {
  const file = join(folder, name);
  const text = access.read(file) ?? "";
  if (name.endsWith(".json")) return jsonBlocks(access.parser, file, text, config);
  // Nearly all of a root is used, and a fault anywhere in it shows that it was edited after the plan.
  return folder === access.root
    ? parseFile(access.parser, file, text).blocks
    : blocksOnDemand(access.parser, file, text);
}

/** `config` is what the plan records of the module. */
export function readModuleCode(access: SourceAccess, folder: string, config: Json): ModuleCode | undefined {
  const names = codeFilesAmong(access.namesIn(folder));
  const blocks = new Map<string, Block>();
  const locals = new Map<string, Block>();
  for (const name of names) {
    for (const block of blocksIn(access, folder, name, config)) {
      const address = [...(block.type === "resource" ? [] : [block.type]), ...block.labels].join(".");
      if (block.type === "locals") for (const local of block.names) locals.set(local, block);
      else if (isOverride(name) && blocks.has(address)) blocks.get(address)?.override(block);
      else blocks.set(address, block);
    }
  }
  return names.length > 0 ? { folder, blocks, locals } : undefined;
}
