import { createRequire } from "node:module";
import { basename, dirname, extname, isAbsolute, join, resolve } from "node:path";
import type { Destination } from "../spec/clashes.ts";
import { destinationOf } from "../spec/clashes.ts";
import type { Variant } from "../spec/environments.ts";
import { chooseVariant, gathered, idOf, parseVariant, variantsOf } from "../spec/environments.ts";
import { SpecError } from "../spec/faults.ts";
import type { Lock } from "../spec/lock.ts";
import { sourceOfObject } from "../spec/object-source.ts";
import type { ParsedSpec } from "../spec/parse.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import type { SpecWithEnvironments } from "../spec/schema/environments.ts";
import { LIMITS, type Source } from "../spec/source.ts";
import { readYaml } from "../spec/yaml.ts";
import type { Environment } from "../values/environment.ts";
import { HawserError, messageOf } from "../values/failure.ts";
import { withIncludedFiles } from "./included.ts";
import type { OwnModule } from "./own-module.ts";
import { withOwnModule } from "./own-module.ts";
import { readText } from "./read-text.ts";
import { readVariables, type Variables } from "./secrets.ts";

export const DEFAULT_SPEC = "hawser.yaml";
export const LOCK_FILE = "hawser.lock.json";

/** A valid spec, and the places of what belongs to it. */
export interface Project extends ParsedSpec {
  /**
   * Tells this spec from others in its folder. It is the file's name, so that a change of `name` is seen as one, and
   * `name~environment` for an environment.
   */
  readonly id: string;
  /** Absent for a spec that has no `environments`. */
  readonly environment?: string;
  /** The spec's other environments. */
  readonly siblings: readonly Destination[];
  /** The spec's folder, from which its charts are named. */
  readonly directory: string;
  readonly lockFile: string;
  /** Holds the Terraform root and, unless the spec names a backend, the state. */
  readonly workDirectory: string;
  /** What AWS clients, the engine and all other programs are run with. It decides where the spec is applied. */
  readonly env: Environment;
  readonly variables: Variables;
  /** During a run with a managed state, the account that holds it. */
  readonly stateAccount?: string;
  readonly module?: OwnModule;
  /** What a saved plan looked up. It stands in for the lock's entry. */
  readonly plannedLock?: Lock;
}

export async function openProject(file: string, environment?: string): Promise<Project> {
  const written = await readSpec(file);
  return projectOf(written, chooseVariant(written.variants, environment));
}

/** A spec that a program computed. With no file, its cluster's name stands in for the file's. */
export function projectOfObject(spec: SpecObject, directory: string, environment?: string): Project {
  const written = writtenOf(sourceOfObject(spec), undefined, directory);
  return projectOf(written, chooseVariant(written.variants, environment));
}

/** The project that this file will be, once a spec is written to it. */
export function projectAt(file: string, spec: ClusterSpec): Project {
  const written = writtenOf(sourceOfObject(spec), file, dirname(file));
  return projectOf(written, chooseVariant(written.variants, undefined));
}

/** A project for each environment, or the one project of a spec that has none. The faults of all are told together. */
export async function openEveryProject(spec: string | SpecObject): Promise<Project[]> {
  const written = typeof spec === "string" ? await readSpec(spec) : writtenOf(sourceOfObject(spec), undefined, ".");
  return gathered(written.variants, (variant) => projectOf(written, variant));
}

export type SpecObject = ClusterSpec | SpecWithEnvironments;

interface Written {
  readonly directory: string;
  readonly variants: readonly Variant[];
}

async function readSpec(file: string): Promise<Written> {
  const text = readText(
    file,
    LIMITS.bytes,
    file === DEFAULT_SPEC ? "Name a spec, or write one with `hawser init`." : "",
  );
  return writtenOf(isProgram(file) ? await runProgram(file, text) : readYaml(text, file), file, dirname(file));
}

function isProgram(file: string): boolean {
  return /^\.[cm]?[jt]s$/.test(extname(file));
}

function writtenOf(source: Source, specFile: string | undefined, folder: string): Written {
  const variants = variantsOf(source, specFile, (path) => {
    const file = isAbsolute(path) ? path : join(folder, path);
    if (isProgram(file))
      throw new HawserError(
        "input",
        `${file} is a program. Name a YAML or JSON file, or import it in a TypeScript spec.`,
      );
    const missing = "An environment is a map of settings, or the path of a file from the spec's folder.";
    return { file, source: readYaml(readText(file, LIMITS.bytes, missing), file) };
  });
  return { directory: resolve(folder), variants };
}

function projectOf({ directory, variants }: Written, variant: Variant): Project {
  const { file, environment } = variant;
  const parsed = withOwnModule(withIncludedFiles(parseVariant(variant), directory), directory);
  const stem = file === undefined ? `${parsed.spec.name}.${parsed.spec.region}` : basename(file, extname(file));
  const id = idOf(stem, environment);
  const env = { ...process.env };
  return {
    ...parsed,
    spec: withCaBundle(parsed, directory),
    id,
    environment,
    siblings: variants.filter((other) => other !== variant).map(destinationOf),
    directory,
    env,
    variables: readVariables(parsed, env),
    lockFile: join(directory, LOCK_FILE),
    workDirectory: join(directory, ".hawser", "specs", id),
  };
}

async function runProgram(file: string, text: string): Promise<Source> {
  const { createJiti } = await import("jiti/static");
  // The alias lets a spec import "hawser" where only the command is installed.
  const alias = { hawser: createRequire(import.meta.url).resolve("#library") };
  const jiti = createJiti(import.meta.url, { alias, moduleCache: false, fsCache: false, interopDefault: false });
  const exported = await jiti.import<{ default?: unknown }>(resolve(file)).catch((error: unknown) => {
    const trace = `${messageOf(error)}\n${error instanceof Error ? error.stack : ""}`;
    const line = Number.parseInt(trace.split(`${resolve(file)}:`)[1] ?? "", 10) || undefined;
    throw new SpecError([
      { location: { file, line }, message: `Running it failed: ${messageOf(error).split("\n")[0]?.trim()}` },
    ]);
  });
  if (exported.default === undefined) {
    throw new SpecError([
      { location: { file }, message: "It has no default export. Write `export default defineCluster({ ... })`." },
    ]);
  }
  return sourceOfObject(exported.default, { file, text });
}

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----/g;

/** Keeps only the certificates of a bundle: its comments cost room in the user data, and a key must not get there. */
function withCaBundle({ spec, locate }: ParsedSpec, directory: string): ClusterSpec {
  const proxy = spec.network?.proxy;
  if (proxy?.caBundle === undefined) return spec;
  try {
    const text = /\n|-----/.test(proxy.caBundle)
      ? proxy.caBundle
      : readText(resolve(directory, proxy.caBundle), LIMITS.bytes);
    const caBundle = text.match(CERTIFICATE)?.join("\n").replaceAll("\r", "");
    if (!caBundle)
      throw new HawserError("input", "This holds no certificate. Give PEM text, or the path of a PEM file.");
    return { ...spec, network: { ...spec.network, proxy: { ...proxy, caBundle } } };
  } catch (error) {
    throw new SpecError([{ location: locate(["network", "proxy", "caBundle"]), message: messageOf(error) }]);
  }
}
