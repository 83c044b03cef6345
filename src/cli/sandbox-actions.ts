import { installExtraPrograms, sandboxStatus, startSandbox, stopSandbox } from "../sandbox/index.ts";
import { shellWord } from "./shell-word.ts";
import { note, print, printCode } from "./terminal.ts";

export async function up(): Promise<void> {
  const sandbox = await startSandbox({ directory: process.cwd(), onProgress: note });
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
  if (found.clusters.length === 0) print("It has no clusters.");
  for (const cluster of found.clusters) {
    print(`  ${cluster.name}  ${cluster.region}  ${cluster.version}  ${cluster.status}`);
    for (const trouble of cluster.troubles) print(`    ${trouble}`);
    if (cluster.unmodelled.length > 0) print(`    Not modelled: ${cluster.unmodelled.join(", ")}`);
  }
}

export async function env(): Promise<void> {
  const sandbox = await startSandbox({ directory: process.cwd(), onProgress: note });
  await installExtraPrograms(note);
  for (const [name, value] of Object.entries(sandbox.env)) {
    printCode(value === undefined ? `unset ${shellWord(name)}\n` : `export ${name}=${shellWord(value)}\n`);
  }
}
