import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import which from "which";
import { HawserError } from "../../values/failure.ts";
import type { JsonObject } from "../../values/json.ts";
import { type Diagnostic, engineFailure, type Message, parseMessage, type ResourceName } from "./messages.ts";
import { State } from "./state.ts";

export type Action = "create" | "update" | "replace" | "delete" | "adopt" | "forget";

export interface PlannedChange {
  readonly address: string;
  readonly type: string;
  readonly label: string;
  readonly action: Action;
}

export interface EnginePlan {
  readonly changes: readonly PlannedChange[];
  /** True also where only outputs change. */
  readonly needsApply: boolean;
}

export interface PlanRequest {
  readonly targets?: readonly string[];
  readonly destroy?: boolean;
  /** Addresses to replace, though the provider would change them in place. */
  readonly replace?: readonly string[];
}

export interface EngineSettings {
  readonly program: string;
  readonly directory: string;
  readonly env: NodeJS.ProcessEnv;
  /** Arguments of the backend that stand in no file of the root. */
  readonly backendArguments?: Readonly<Record<string, string>>;
  /** A file that is planned in place of the backend's state. The root must then name no backend. */
  readonly stateFile?: string;
  /** Its plans are never applied, so they take no lock, and a caller who may only read can make them. */
  readonly onlyReads?: boolean;
  /** Told the id of the process that lives as long as the engine does. */
  readonly onStart?: (pid: number) => void;
}

interface InitOptions {
  readonly upgrade?: boolean;
  /** False for a backend that `backendArguments` are not meant for. */
  readonly withArguments: boolean;
  readonly signal?: AbortSignal;
}

interface Run {
  readonly env?: NodeJS.ProcessEnv;
  readonly signal?: AbortSignal;
  readonly kill?: AbortSignal;
  readonly onMessage?: (message: Message) => void;
}

const PLAN_FILE = "hawser.tfplan";
const CHANGES_FOUND = 2;

/** OpenTofu calls `forget` what Terraform calls `remove`. */
const ACTIONS: Readonly<Record<string, Action>> = {
  create: "create",
  update: "update",
  replace: "replace",
  delete: "delete",
  import: "adopt",
  remove: "forget",
  forget: "forget",
};

export async function findEngine(path: string | undefined, searchPath?: string): Promise<string> {
  const found = await Promise.all(
    (path ? [path] : ["tofu", "terraform"]).map((name) => which(name, { nothrow: true, path: searchPath })),
  );
  const program = found.find((one) => one !== null);
  if (program) return resolve(program);
  if (path)
    throw new HawserError(
      "input",
      `--engine ${path} is no program that can be run: give the path of tofu or terraform.`,
    );
  throw new HawserError(
    "operation",
    "Neither tofu nor terraform is on PATH: install OpenTofu (https://opentofu.org/docs/intro/install/), or pass --engine PATH.",
  );
}

/** OpenTofu or Terraform, on one root. Each start of the provider costs seconds, so callers call it sparingly. */
export class Engine {
  private readonly settings: EngineSettings;

  constructor(settings: EngineSettings) {
    this.settings = settings;
  }

  /** What a user types to run the engine on this root. */
  get command(): string {
    return `${basename(this.settings.program)} -chdir=${this.settings.directory}`;
  }

  /** The same engine and root, on another state. */
  onStateFile(stateFile: string): Engine {
    return new Engine({ ...this.settings, stateFile });
  }

  /** The backend's arguments go through the environment, since any user of the machine can read a command line. */
  async init({ upgrade, withArguments, signal }: InitOptions): Promise<void> {
    const { env, backendArguments = {} } = this.settings;
    const flags = Object.entries(withArguments ? backendArguments : {}).map(
      ([name, value]) => `'${`-backend-config=${name}=${value}`.replaceAll("'", `'"'"'`)}'`,
    );
    await this.run(["init", "-input=false", "-no-color", "-reconfigure", ...(upgrade ? ["-upgrade"] : [])], {
      signal,
      env: { TF_CLI_ARGS_init: [env.TF_CLI_ARGS_init ?? [], flags].flat().join(" ") },
    });
  }

  async pullState(): Promise<State> {
    return new State((await this.run(["state", "pull"])).output);
  }

  async pushState(file: string): Promise<void> {
    await this.run(["state", "push", file]);
  }

  /** Reads every resource of the state anew. It changes nothing in AWS. */
  async refresh(signal?: AbortSignal): Promise<void> {
    const args = ["apply", "-refresh-only", "-auto-approve", "-json", "-input=false", ...this.stateFlags()];
    await this.run([...args, "-backup=-"], { signal, onMessage: () => {} });
  }

  /**
   * Saves a plan, for `show` and `apply`. On `signal` the engine takes seconds to stop. `kill` ends it at once, and would
   * leave a backend's lock behind.
   */
  async plan(request: PlanRequest, signal?: AbortSignal, kill?: AbortSignal): Promise<EnginePlan> {
    const changes: PlannedChange[] = [];
    const onMessage = ({ type, change }: Message): void => {
      const action =
        type === "planned_change" &&
        change &&
        (change.importing && change.action !== "replace" ? "adopt" : ACTIONS[change.action]);
      if (action) changes.push({ ...named(change.resource), action });
    };
    const flags = [
      ...this.stateFlags(),
      ...(this.settings.onlyReads ? ["-lock=false"] : []),
      ...(request.destroy ? ["-destroy"] : []),
      ...(request.targets ?? []).map((target) => `-target=${target}`),
      ...(request.replace ?? []).map((address) => `-replace=${address}`),
    ];
    const { code } = await this.run(
      ["plan", "-json", "-input=false", "-detailed-exitcode", `-out=${PLAN_FILE}`, ...flags],
      { signal, kill, onMessage },
    );
    return {
      changes: changes.toSorted((a, b) => (a.address < b.address ? -1 : 1)),
      needsApply: code === CHANGES_FOUND,
    };
  }

  /** The saved plan, as `show -json` prints it. It holds secrets. */
  async show(signal?: AbortSignal): Promise<JsonObject> {
    return JSON.parse((await this.run(["show", "-json", PLAN_FILE], { signal })).output);
  }

  /** On the signal the engine stops starting things, and saves its state before this throws. */
  async apply(onMessage: (message: Message) => void, signal?: AbortSignal): Promise<void> {
    await this.run(["apply", "-json", "-input=false", PLAN_FILE], { signal, onMessage });
  }

  /** A saved plan holds the values of sensitive variables, and the backend's arguments, in clear. */
  discardPlan(): void {
    rmSync(join(this.settings.directory, PLAN_FILE), { force: true });
  }

  private stateFlags(): string[] {
    return this.settings.stateFile ? [`-state=${this.settings.stateFile}`] : [];
  }

  private async run(
    args: readonly string[],
    { signal, kill, onMessage, env: extra }: Run = {},
  ): Promise<{ code: number; output: string }> {
    signal?.throwIfAborted();
    const { program, directory, onStart } = this.settings;
    const env = { ...this.settings.env, ...extra };
    const keeper = createRequire(import.meta.url).resolve("#engine-keeper");
    // In a process group of its own, so that a Ctrl-C in the terminal does not reach the engine a second time.
    const child = spawn(process.execPath, [keeper, program, ...args], { cwd: directory, env, detached: true });
    if (child.pid) onStart?.(child.pid);
    const stop = (): void => void child.stdin.end();
    const end = (): void => killGroup(child);
    signal?.addEventListener("abort", stop);
    kill?.addEventListener("abort", end);
    const diagnostics: Diagnostic[] = [];
    const lines: string[] = [];
    createInterface({ input: child.stdout }).on("line", (line) => {
      const message = onMessage && parseMessage(line);
      if (message?.diagnostic) diagnostics.push(message.diagnostic);
      if (message) onMessage(message);
      else lines.push(line);
    });
    const [errors, [code]] = await Promise.all([text(child.stderr), once(child, "close")]);
    signal?.removeEventListener("abort", stop);
    kill?.removeEventListener("abort", end);
    if (code === 0 || (code === CHANGES_FOUND && args.includes("-detailed-exitcode") && !errors.includes("panic"))) {
      return { code, output: lines.join("\n") };
    }
    signal?.throwIfAborted();
    throw engineFailure(this.command, diagnostics, stripVTControlCharacters(errors));
  }
}

/** Ends the keeper, the engine and its providers. */
function killGroup({ pid, stdin }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // They have just ended, or this system has no process groups.
    stdin?.end();
  }
}

/** What is in a module is never Hawser's, so its type is given with the module's address, and matches none of Hawser's. */
export function named(resource: ResourceName): Omit<PlannedChange, "action"> {
  const type = [resource.module, resource.resource_type].filter(Boolean).join(".");
  return { address: resource.addr, type, label: resource.resource_name };
}
