import { writeFile } from "node:fs/promises";
import { delimiter } from "node:path";
import { type DaemonRecord, OPERATOR } from "../protocol.ts";
import type { SandboxFiles } from "./files.ts";
import { programs as installed, OWN_PROVIDERS, type Programs, REGISTRIES } from "./programs.ts";

/** A value of `undefined` means that the variable must be unset. */
export type Environment = Record<string, string | undefined>;

const ALWAYS_UNSET = [
  "AWS_PROFILE",
  "AWS_SESSION_TOKEN",
  // A plugin cache would keep the sandbox's build of a provider for later runs against AWS.
  "TF_PLUGIN_CACHE_DIR",
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
];

/** Any of these could send a call, or the user's own keys, somewhere other than the sandbox. */
function leadsElsewhere(name: string): boolean {
  return /^(TF_)?AWS_|^KUBE_/.test(name) && !/^AWS_(DEFAULT_)?REGION$/.test(name);
}

export function sandboxEnvironment(
  { endpoint, habits }: DaemonRecord,
  files: SandboxFiles,
  programs: Programs,
): Environment {
  const unset = [...ALWAYS_UNSET, ...Object.keys(process.env).filter(leadsElsewhere)];
  const otherFolders = (process.env.PATH ?? "").split(delimiter).filter((folder) => folder !== programs.bin);
  return {
    ...Object.fromEntries(unset.map((name) => [name, undefined])),
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: OPERATOR.accessKeyId,
    AWS_SECRET_ACCESS_KEY: OPERATOR.secret,
    AWS_CONFIG_FILE: files.awsConfig,
    AWS_SHARED_CREDENTIALS_FILE: files.awsConfig,
    AWS_EC2_METADATA_DISABLED: "true",
    TF_CLI_CONFIG_FILE: files.engineConfig,
    CHECKPOINT_DISABLE: "1",
    // The AWS provider's own test switch, which turns off the sleeps in its waiters. With AWS's habits they stay on:
    // without them it would spend its retries in an instant, and call far more often than it does on AWS.
    VCR_MODE: habits ? undefined : "REPLAY_ONLY",
    VCR_PATH: habits ? undefined : files.root,
    HAWSER_SANDBOX_AUTHORITY: files.authority,
    KUBECONFIG: files.kubeconfig,
    PATH: [programs.bin, ...otherFolders].join(delimiter),
  };
}

/** A method of the engine's `provider_installation`. */
export interface ProviderSource {
  readonly method: string;
  /** Such as `path` or `url`. */
  readonly place?: Readonly<Record<string, string>>;
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
}

/** Has the engine take the sandbox's own providers from its mirror, but for those named, and any other from `others`. */
export function engineConfig(
  fromRegistry: readonly string[] = [],
  others: readonly ProviderSource[] = [{ method: "direct" }],
): string {
  const path = installed().providers.replace(/([$%])\{/g, "$1$1{");
  const names = OWN_PROVIDERS.filter((name) => !fromRegistry.includes(name));
  const own = REGISTRIES.flatMap((host) => names.map((name) => `${host}/hashicorp/${name}`));
  const sources: ProviderSource[] = [
    { method: "filesystem_mirror", place: { path }, include: own },
    ...others.map((source) => ({ ...source, exclude: [...(source.exclude ?? []), ...own] })),
  ];
  return `provider_installation {\n${sources.map(sourceText).join("")}}\n`;
}

function sourceText({ method, place, include = [], exclude = [] }: ProviderSource): string {
  const settings = Object.entries({ ...place, include, exclude }).filter(([, value]) => value.length > 0);
  return `  ${method} {\n${settings.map(([name, value]) => `    ${name} = ${JSON.stringify(value)}\n`).join("")}  }\n`;
}

/** Writes the files that the environment names. */
export async function writeToolConfigs(files: SandboxFiles): Promise<void> {
  await writeFile(files.engineConfig, engineConfig());
  await writeFile(files.awsConfig, "[default]\nregion = us-west-2\n");
}
