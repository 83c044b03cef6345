import { cpSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

/** Fetches a peer's modules. BENCH_MODULES names a `.terraform/modules` of an earlier `tofu get`, which spares the registry. */
export async function getModules(engine: string, root: string) {
  const kept = process.env.BENCH_MODULES;
  if (kept) cpSync(kept, join(root, ".terraform/modules"), { recursive: true });
  // With the runner's own environment, which may name a proxy or another host for the registry.
  await execa(engine, ["get"], { cwd: root });
}
