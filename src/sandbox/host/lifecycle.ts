import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, open, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { lock } from "proper-lockfile";
import { HawserError } from "../../values/failure.ts";
import {
  type ClusterSummary,
  type Conditions,
  type DaemonRecord,
  daemonTitle,
  type HabitSettings,
  type RegionConditions,
  type WantedStandIns,
} from "../protocol.ts";
import { callDaemon, readRecord } from "./control-client.ts";
import { type Environment, sandboxEnvironment, writeToolConfigs } from "./environment.ts";
import { type SandboxFiles, sandboxFiles } from "./files.ts";
import { installPrograms, type OnProgress, type Programs } from "./programs.ts";

export interface Sandbox {
  /** The working directory that it belongs to. Its files are in `.hawser/sandbox/` there. */
  readonly directory: string;
  /** The URL of every AWS API. */
  readonly endpoint: string;
  /** The path of `tofu`. */
  readonly engine: string;
  readonly kubectl: string;
  readonly kubeconfig: string;
  /** Points the AWS SDKs, the AWS CLI, the engine and kubectl at the sandbox. `undefined` means unset. */
  readonly env: Environment;
  /** Makes a healthy thing under each id that names nothing yet, and returns the ids of those it made. */
  makeStandIns(wanted: WantedStandIns): Promise<string[]>;
  setConditions(conditions: Conditions): Promise<void>;
  setRegionConditions(region: string, conditions: RegionConditions): Promise<void>;
  /** Discards all that it holds, so that it can be used anew. */
  emptyRegion(region: string): Promise<void>;
  /** How often each `service:Action` was called so far. */
  countCalls(): Promise<Record<string, number>>;
  /** How often each was refused for its rate. */
  countThrottled(): Promise<Record<string, number>>;
}

export interface SandboxOptions {
  readonly directory: string;
  /** @default those of the sandbox that runs or has died there, or else none */
  readonly habits?: HabitSettings;
  readonly onProgress?: OnProgress;
}

export type SandboxStatus =
  | { readonly state: "stopped" | "dead" }
  | {
      readonly state: "running";
      readonly endpoint: string;
      readonly pid: number;
      readonly clusters: readonly ClusterSummary[];
      readonly habits?: HabitSettings;
      /** How often each `service:Action` was refused for its rate. */
      readonly throttled: Readonly<Record<string, number>>;
    };

const ANSWER_TIMEOUT_MS = 30_000;

/** Starts the directory's sandbox unless it is running. It stays up after this process ends. */
export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const directory = resolve(options.directory);
  const files = sandboxFiles(directory);
  const programs = await installPrograms(options.onProgress);
  const daemon = await exclusively(files, async () => {
    const record = await readRecord(files);
    if (record && (await clustersOf(record))) return requireHabits(record, options.habits);
    options.onProgress?.(record ? "The sandbox had died. Starting an empty one." : "Starting the sandbox.");
    await discard(files);
    return launch(directory, files, programs, options.habits ?? record?.habits);
  });
  return {
    directory,
    endpoint: daemon.endpoint,
    engine: join(programs.bin, "tofu"),
    kubectl: join(programs.bin, "kubectl"),
    kubeconfig: files.kubeconfig,
    env: sandboxEnvironment(daemon, files, programs),
    makeStandIns: (wanted) => callDaemon(daemon, "stand-ins", wanted),
    setConditions: (conditions) => callDaemon(daemon, "conditions", conditions),
    setRegionConditions: (region, conditions) => callDaemon(daemon, "region-conditions", { region, ...conditions }),
    emptyRegion: (region) => callDaemon(daemon, "empty-region", { region }),
    countCalls: () => callDaemon(daemon, "calls", {}),
    countThrottled: () => callDaemon(daemon, "throttled", {}),
  };
}

function requireHabits(running: DaemonRecord, wanted: HabitSettings | undefined): DaemonRecord {
  const { habits } = running;
  if (!wanted || (wanted.seed === habits?.seed && wanted.scale === habits.scale)) return running;
  const has = habits ? `with seed ${habits.seed} and scale ${habits.scale}` : "without AWS's habits";
  throw new HawserError("input", `The sandbox is already running ${has}. Discard it first with: hawser sandbox down`);
}

/** Stops the directory's sandbox and discards its files. Returns whether there was one. */
export async function stopSandbox(directory: string): Promise<boolean> {
  const files = sandboxFiles(directory);
  if (!existsSync(files.root)) return false;
  await exclusively(files, () => discard(files));
  return true;
}

export async function sandboxStatus(directory: string): Promise<SandboxStatus> {
  const record = await readRecord(sandboxFiles(directory));
  if (!record) return { state: "stopped" };
  const clusters = await clustersOf(record);
  if (!clusters) return { state: "dead" };
  const { endpoint, pid, habits } = record;
  const throttled = habits ? await callDaemon<Record<string, number>>(record, "throttled", {}) : {};
  return { state: "running", endpoint, pid, clusters, habits, throttled };
}

function clustersOf(daemon: DaemonRecord): Promise<ClusterSummary[] | undefined> {
  return callDaemon<ClusterSummary[]>(daemon, "status", {}, ANSWER_TIMEOUT_MS).catch(() => undefined);
}

async function exclusively<T>(files: SandboxFiles, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(files.root), { recursive: true });
  const retries = { retries: 1200, factor: 1, minTimeout: 100 };
  const release = await lock(files.root, { realpath: false, stale: 20_000, retries });
  try {
    return await work();
  } finally {
    await release();
  }
}

async function launch(
  directory: string,
  files: SandboxFiles,
  programs: Programs,
  habits: HabitSettings | undefined,
): Promise<DaemonRecord> {
  await mkdir(files.root, { recursive: true, mode: 0o700 });
  await writeFile(join(files.root, ".gitignore"), "*\n");
  await writeToolConfigs(files);
  const log = await open(files.log, "a");
  const daemon = createRequire(import.meta.url).resolve("#sandbox-daemon");
  // It leads a process group of its own, and gets nothing of the user's environment, least of all their keys.
  const child = spawn(process.execPath, [daemon, programs.internal, habits ? JSON.stringify(habits) : ""], {
    cwd: directory,
    detached: true,
    env: {},
    stdio: ["ignore", log.fd, log.fd],
  });
  child.unref();
  await log.close();
  while (child.exitCode === null && child.signalCode === null) {
    const record = await readRecord(files);
    if (record) return record;
    await sleep(50);
  }
  const lastLines = (await readFile(files.log, "utf8")).trim().split("\n").slice(-15).join("\n");
  throw new HawserError("operation", `The sandbox did not start. ${files.log} ends:\n${lastLines}`);
}

async function discard(files: SandboxFiles): Promise<void> {
  const record = await readRecord(files);
  if (record && (await isStillDaemon(record))) await endGroup(record.pid);
  await rm(files.root, { recursive: true, force: true, maxRetries: 5 });
}

/** A process id may have passed to another program, or another sandbox, since it was recorded. */
async function isStillDaemon(record: DaemonRecord): Promise<boolean> {
  if (await clustersOf(record)) return true;
  const { stdout } = await execa("ps", ["-o", "args=", "-p", String(record.pid)], { reject: false });
  return stdout?.trim() === daemonTitle(record.secret);
}

async function endGroup(leader: number): Promise<void> {
  // Nothing in a sandbox is worth a graceful stop. The wait is bounded because nobody may be reaping the dead.
  for (let attempt = 0; attempt < 20; attempt++) {
    try {
      process.kill(-leader, "SIGKILL");
    } catch {
      return;
    }
    await sleep(50);
  }
}
