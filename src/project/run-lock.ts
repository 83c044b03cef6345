import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { waitFor } from "../clients/wait.ts";
import { HawserError } from "../values/failure.ts";
import { writeIfChanged } from "./write-files.ts";

/** An engine saves its state in seconds. Its id can outlive it: another process gets it, or a container reaps nothing. */
const MINUTES_FOR_ENGINE = 5;

interface Holder {
  readonly command: string;
  readonly user: string;
  readonly host: string;
  readonly pid: number;
  readonly since: string;
  readonly enginePid?: number;
}

export interface RunLock {
  /** Records the engine, which outlives a killed Hawser by as long as it takes to save its state. */
  noteEngine(pid: number): void;
  release(): void;
}

/** One run at a time in a work directory. The engine's own lock does not cover the prompt or the Kubernetes half. */
export async function takeRunLock(
  directory: string,
  command: string,
  onWait: () => void,
  signal?: AbortSignal,
): Promise<RunLock> {
  const file = join(directory, "run.json");
  const me: Holder = {
    command,
    user: userInfo().username,
    host: hostname(),
    pid: process.pid,
    since: new Date().toISOString(),
  };
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  while (!create(file, me)) await clearIfDead(file, onWait, signal);
  return {
    noteEngine: (enginePid) => writeIfChanged(file, JSON.stringify({ ...me, enginePid })),
    release: () => rmSync(file, { force: true }),
  };
}

function create(file: string, holder: Holder): boolean {
  try {
    writeFileSync(file, JSON.stringify(holder), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

async function clearIfDead(file: string, onWait: () => void, signal: AbortSignal | undefined): Promise<void> {
  // A holder that has only just made the file has not written to it yet.
  const holder = readHolder(file) ?? (await sleep(200, undefined, { signal }).then(() => readHolder(file)));
  if (holder && (holder.host !== hostname() || isRunning(holder.pid))) {
    const who = `${holder.user}@${holder.host} has been running \`hawser ${holder.command}\` (process ${holder.pid}) since ${holder.since}`;
    throw new HawserError(
      "operation",
      `Another run holds the lock: ${who}. Wait for it or, if it has died, delete ${file}.`,
    );
  }
  if (isRunning(holder?.enginePid)) {
    onWait();
    await awaitEngine(file, holder?.enginePid, signal);
  }
  if (readHolder(file)?.pid === holder?.pid) rmSync(file, { force: true });
}

async function awaitEngine(file: string, pid: number | undefined, signal: AbortSignal | undefined): Promise<void> {
  if (await waitFor(async () => !isRunning(pid), MINUTES_FOR_ENGINE, signal)) return;
  throw new HawserError(
    "operation",
    `The engine of the last run was process ${pid}, which is still there after ${MINUTES_FOR_ENGINE} minutes. Wait for it or, if that process is defunct or no engine, delete ${file}.`,
  );
}

function readHolder(file: string): Holder | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined;
  }
}

function isRunning(pid: number | undefined): boolean {
  try {
    return pid !== undefined && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
