import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { waitFor } from "../../src/clients/wait.ts";
import type { hawser } from "../../test/support/cli.ts";
import type { Interrupt } from "./fates.ts";

type Command = ReturnType<typeof hawser>;

/** AWS ends a killed engine's last call within a second or so. A sandbox with many clusters takes far longer. */
const LAST_CALL_MS = 30_000;

async function processes() {
  const { stdout } = await execa("ps", ["-A", "-o", "pid=,ppid=,stat="]);
  const rows = stdout.split("\n").map((line) => line.trim().split(/\s+/));
  return rows
    .filter(([, , state]) => state?.[0] !== "Z")
    .map(([pid, parent]) => [Number(pid), Number(parent)] as const);
}

/** The engine is in a process group of its own, so it is found by its parents. */
async function descendantsOf(root: number): Promise<number[]> {
  const all = await processes();
  const under = (pid: number): number[] =>
    all.filter(([, parent]) => parent === pid).flatMap(([child]) => [child, ...under(child)]);
  return under(root);
}

function kill(pid: number) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It ended by itself meanwhile.
  }
}

export async function killWithDescendants({ pid }: Command) {
  if (pid) for (const one of [pid, ...(await descendantsOf(pid))]) kill(one);
}

/** Cuts a command short, some time after it has shown its plan. Returns false if it had ended by then. */
export async function cutShort(command: Command, { kind, share }: Interrupt, usualMs: number): Promise<boolean> {
  const moment = once(command.stdout, "data").then(() => sleep(share * usualMs, true, { ref: false }));
  if (!(await Promise.race([moment, command.then(() => false)]))) return false;
  const orphans = kind === "SIGKILL" ? await descendantsOf(command.pid!) : [];
  if (kind === "SIGKILL of all") await killWithDescendants(command);
  else command.kill(kind);
  const { exitCode } = await command;
  // Until the engine has saved its state, the next run is rightly refused.
  await waitFor(async () => !(await processes()).some(([pid]) => orphans.includes(pid)), 3);
  if (kind === "SIGKILL of all") await sleep(LAST_CALL_MS);
  return exitCode !== 0;
}
