import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import pLimit from "p-limit";
import which from "which";
import type { Environment } from "../../values/environment.ts";
import { HawserError } from "../../values/failure.ts";
import type { JsonObject } from "../../values/json.ts";

const OLDEST_MAJOR = 4;
const INSTALL = `Install Helm ${OLDEST_MAJOR} (https://helm.sh/docs/intro/install/).`;

/** These would choose another cluster, caller or store than Hawser reads, or print the values. */
const OVERRULED = /^HELM_(KUBE|NAMESPACE$|DRIVER|DEBUG$)/;

/** On a signal Helm records the release as failed, which takes one call to the cluster. */
const MS_TO_STOP = 15_000;

/** Each takes some 100 MB. */
const AT_ONCE = 8;

export interface HelmCall {
  /** They go to its standard input, so that no secret is on a command line or in a file. */
  readonly values?: JsonObject;
  readonly env?: Environment;
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
}

/** Helm ran, and failed. The message is its own. */
export class HelmError extends HawserError {
  override readonly name = "HelmError";
}

/** The `helm` program. It is looked for at the first call, which a run with nothing to change never makes. */
export class Helm {
  readonly #env: Environment;
  readonly #inTurn = pLimit(AT_ONCE);
  #program: Promise<string> | undefined;

  constructor(env: Environment) {
    this.#env = Object.fromEntries(Object.entries(env).filter(([name]) => !OVERRULED.test(name)));
  }

  /** Its path. Throws if it is missing or too old. */
  find(): Promise<string> {
    this.#program ??= findHelm(this.#env);
    return this.#program;
  }

  /** Returns what it printed. */
  async run(args: readonly string[], { values, env, signal, timeoutMs }: HelmCall = {}): Promise<string> {
    const program = await this.find();
    const result = await this.#inTurn(() =>
      execa(program, [...args, ...(values ? ["--values", "-"] : [])], {
        env: { ...this.#env, ...env },
        extendEnv: false,
        input: values ? asYaml(values) : "",
        cancelSignal: signal,
        timeout: timeoutMs,
        forceKillAfterDelay: MS_TO_STOP,
        reject: false,
      }),
    );
    signal?.throwIfAborted();
    if (!result.failed) return result.stdout;
    const said = result.timedOut ? "No answer came in time" : complaintIn(result.stderr);
    throw new HelmError("operation", said || `helm ${args[0]} ended with ${result.signal ?? result.exitCode}`);
  }
}

async function findHelm(env: Environment): Promise<string> {
  const program = await which("helm", { nothrow: true, path: env.PATH ?? "" });
  if (!program) throw new HawserError("operation", `Charts need helm, which is not on PATH. ${INSTALL}`);
  const { stdout } = await execa(program, ["version", "--short"], { env, extendEnv: false, reject: false });
  const [version, major] = /v(\d+)\.\d+\.\d+/.exec(stdout ?? "") ?? [];
  if (Number(major) >= OLDEST_MAJOR) return program;
  const found = version ? `is ${version}` : "does not tell its version";
  throw new HawserError("operation", `Charts need Helm ${OLDEST_MAJOR} or later, and ${program} ${found}. ${INSTALL}`);
}

/** JSON is YAML, but for some characters that YAML refuses or takes for a line's end. */
function asYaml(values: JsonObject): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(values).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

/** Warnings come before the error, and advice on Helm's own flags after it. */
function complaintIn(errors: string): string {
  return errors
    .slice(Math.max(errors.search(/^Error: /m), 0))
    .replace(/^Error: ((INSTALLATION|UPGRADE) FAILED: )?/, "")
    .replace(/\s*Use --debug flag.*/s, "")
    .trim()
    .replace(/\.$/, "");
}

/** A folder that only this user can read, for as long as the work lasts. */
export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "hawser-helm-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
