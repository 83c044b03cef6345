import {
  type HabitSettings,
  installExtraPrograms,
  sandboxStatus,
  startSandbox,
  stopSandbox,
} from "../sandbox/index.ts";
import { HawserError } from "../values/failure.ts";
import { shellWord } from "./shell-word.ts";
import { note, print, printCode } from "./terminal.ts";

interface UpOptions {
  readonly habits?: boolean;
  readonly seed?: string;
  readonly scale?: string;
}

function habitsOf(options: UpOptions): HabitSettings | undefined {
  if ((options.habits ?? options.seed ?? options.scale) === undefined) return undefined;
  const { seed = "1", scale = "30" } = options;
  if (!/^\d{1,15}$/.test(seed)) throw new HawserError("input", `--seed must be a whole number, not "${seed}".`);
  if (!(Number.isFinite(Number(scale)) && Number(scale) >= 1))
    throw new HawserError("input", `--scale must be a number from 1 up, not "${scale}".`);
  return { seed: Number(seed), scale: Number(scale) };
}

export async function up(options: UpOptions): Promise<void> {
  const sandbox = await startSandbox({ directory: process.cwd(), habits: habitsOf(options), onProgress: note });
  print(`The sandbox is running at ${sandbox.endpoint}.`);
}

export async function down(): Promise<void> {
  print(
    (await stopSandbox(process.cwd())) ? "The sandbox is stopped and discarded." : "This directory has no sandbox.",
  );
}

export async function status(): Promise<void> {
  const found = await sandboxStatus(process.cwd());
  if (found.state !== "running") {
    const fact = found.state === "dead" ? "The sandbox has died." : "The sandbox is not running.";
    print(`${fact} Start an empty one with: hawser sandbox up`);
    process.exitCode = 1;
    return;
  }
  print(`The sandbox is running at ${found.endpoint}, as process ${found.pid}.`);
  if (found.habits) printHabits(found.habits, found.throttled);
  if (found.clusters.length === 0) print("It has no clusters.");
  for (const cluster of found.clusters) {
    print(`  ${cluster.name}  ${cluster.region}  ${cluster.version}  ${cluster.status}`);
    for (const trouble of cluster.troubles) print(`    ${trouble}`);
    if (cluster.unmodelled.length > 0) print(`    Not modelled: ${cluster.unmodelled.join(", ")}`);
  }
}

function printHabits({ seed, scale }: HabitSettings, throttled: Readonly<Record<string, number>>): void {
  const counts = Object.entries(throttled).sort(([, a], [, b]) => b - a);
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  print(`It has AWS's habits, with seed ${seed} and scale ${scale}. Calls throttled so far: ${total}.`);
  for (const [action, count] of counts) print(`  ${action}  ${count}`);
}

export async function env(): Promise<void> {
  const sandbox = await startSandbox({ directory: process.cwd(), onProgress: note });
  await installExtraPrograms(note);
  for (const [name, value] of Object.entries(sandbox.env)) {
    printCode(value === undefined ? `unset ${shellWord(name)}\n` : `export ${name}=${shellWord(value)}\n`);
  }
}
