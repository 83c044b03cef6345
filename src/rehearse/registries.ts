// The engine's CLI configuration: https://opentofu.org/docs/cli/config/config-file/
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Block, parseFile } from "../readers/terraform/source/blocks.ts";
import type { Expression } from "../readers/terraform/source/expression.ts";
import type { SourceAccess } from "../readers/terraform/source/module-code.ts";
import type { ProviderSource } from "../sandbox/index.ts";

/** Where the user's engine finds modules and providers. Their tokens and helper programs are no part of it. */
export interface Registries {
  /** The `host` blocks, as HCL. */
  readonly hosts: string;
  /** Nothing if the user has left that to the engine. */
  readonly providerSources: readonly ProviderSource[] | undefined;
}

const METHODS = ["direct", "filesystem_mirror", "network_mirror", "oci_mirror"];

export function readRegistries(access: SourceAccess, env: NodeJS.ProcessEnv): Registries {
  const blocks = configFiles(access, env).flatMap(
    (file) => parseFile(access.parser, file, access.read(file) ?? "").blocks,
  );
  const installation = blocks.find(({ type }) => type === "provider_installation");
  return {
    hosts: blocks
      .filter(({ type }) => type === "host")
      .map(hostText)
      .join(""),
    providerSources: installation?.blocks
      .filter(({ type }) => METHODS.includes(type))
      .map((method) => providerSourceOf(method, access.root)),
  };
}

function configFiles({ namesIn }: SourceAccess, env: NodeJS.ProcessEnv): string[] {
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (named) return [named];
  const within = (folder: string | undefined, ...names: string[]): string[] =>
    folder ? names.map((name) => join(folder, name)).filter((path) => existsSync(path)) : [];
  const [main] = [...within(env.HOME, ".tofurc", ".terraformrc"), ...within(env.XDG_CONFIG_HOME, "opentofu/tofurc")];
  const [folder] = [...within(env.HOME, ".terraform.d"), ...within(env.XDG_CONFIG_HOME, "opentofu")];
  const others = folder ? namesIn(folder).filter((name) => name.endsWith(".tfrc")) : [];
  return [...(main ? [main] : []), ...within(folder, ...others.sort())];
}

function textsOf(expression: Expression | undefined): string[] {
  if (expression?.kind === "tuple") return expression.items.flatMap(textsOf);
  return expression?.kind === "literal" ? [String(expression.value)] : [];
}

function hostText(host: Block): string {
  const services = host.attribute("services");
  const lines = (services?.kind === "object" ? services.entries : [])
    .map((entry) => entry.flatMap(textsOf))
    .filter(([name, url]) => url && /^(modules|providers)\./.test(name ?? ""))
    .map((entry) => `    ${entry.map((text) => JSON.stringify(text)).join(" = ")}\n`);
  return `host ${JSON.stringify(host.labels[0] ?? "")} {\n  services = {\n${lines.join("")}  }\n}\n`;
}

function providerSourceOf(method: Block, root: string): ProviderSource {
  const given = (name: string): string[] => textsOf(method.attribute(name));
  const places = ["path", "url", "repository_template"].flatMap((name) =>
    // The engine takes a relative path from the root, and a rehearsal runs in a copy of that.
    given(name).map((value) => [name, name === "path" ? resolve(root, value) : value]),
  );
  return {
    method: method.type,
    place: Object.fromEntries(places),
    include: given("include"),
    exclude: given("exclude"),
  };
}
