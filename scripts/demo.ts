import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { canInstallPrograms, installPrograms } from "../src/sandbox/index.ts";

const cwd = mkdtempSync(join(tmpdir(), "hawser-demo-"));
const cli = resolve("dist/cli.js");

async function run(shown: string, program: string, args: string[], env = {}) {
  console.log(`\n$ ${[shown, ...args.filter((arg) => arg !== cli)].join(" ")}`);
  await execa(program, args, { cwd, env, stdio: "inherit" });
}

const hawser = (...args: string[]) => run("hawser", process.execPath, [cli, ...args]);

async function applyInSandbox() {
  try {
    await hawser("apply", "--sandbox", "--yes");
    const kubectl = join((await installPrograms()).bin, "kubectl");
    const env = { KUBECONFIG: join(cwd, ".hawser/sandbox/kubeconfig"), KUBECACHEDIR: join(cwd, "cache") };
    await run("kubectl", kubectl, ["get", "nodes"], env);
    await run("kubectl", kubectl, ["get", "pods", "--all-namespaces"], env);
    await hawser("doctor", "--sandbox");
  } finally {
    await hawser("sandbox", "down");
  }
}

async function buildOnly() {
  await hawser("build", "--out", "built");
  console.log(
    "\nThe rest of the demo applies this in a local EKS, whose programs come from conda-forge. None of micromamba," +
      "\nmamba and conda is on PATH. Install one, and run the demo again:" +
      "\nhttps://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
  );
}

// Ctrl-C reaches the running command. This script stays, to stop the sandbox.
process.on("SIGINT", () => {});
try {
  cpSync("examples/01-minimal.yaml", join(cwd, "hawser.yaml"));
  await run("cat", "cat", ["hawser.yaml"]);
  await hawser("check");
  await (canInstallPrograms() ? applyInSandbox() : buildOnly());
} catch (error: any) {
  // A command that failed has said why.
  if (error.exitCode === undefined) console.error(error.message);
  process.exitCode = error.exitCode ?? 1;
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
