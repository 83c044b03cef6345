import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { installExtraPrograms, type Sandbox, startSandbox, stopSandbox } from "../src/sandbox/index.ts";
import { folderWith, hawser } from "../test/support/cli.ts";
import { getModules } from "./modules.ts";

export interface PlanFiles {
  plan: string;
  source: string;
}

async function planOf(root: string, { engine, env }: Sandbox, more: object = {}) {
  const options = { cwd: root, env: { ...env, ...more } };
  await execa(engine, ["plan", "-out=first.tfplan"], options);
  const { stdout } = await execa(engine, ["show", "-json", "first.tfplan"], options);
  const plan = join(folderWith(), "plan.json");
  writeFileSync(plan, stdout);
  return plan;
}

async function ofReference(cwd: string, sandbox: Sandbox): Promise<PlanFiles> {
  const planned = await hawser(["plan", "--sandbox"], { cwd });
  if (planned.failed) throw new Error(planned.all);
  const root = join(cwd, ".hawser/sandbox/specs/hawser/terraform");
  const source = folderWith();
  cpSync(root, source, { recursive: true, filter: (path) => !path.endsWith(".terraform") });
  return { plan: await planOf(root, sandbox, { TF_VAR_hawser_command: '["hawser"]' }), source };
}

async function ofModule(sandbox: Sandbox): Promise<PlanFiles> {
  const source = folderWith({ "main.tf": readFileSync("bench/peers/terraform-aws-eks.tf") });
  await getModules(sandbox.engine, source);
  await execa(sandbox.engine, ["init"], { cwd: source, env: sandbox.env });
  return { plan: await planOf(source, sandbox), source };
}

/** First plans of the reference spec in `cwd` and of terraform-aws-eks. BENCH_PLAN names one to take for the second. */
export async function makePlans(cwd: string) {
  const named = process.env.BENCH_PLAN && resolve(process.env.BENCH_PLAN);
  await installExtraPrograms();
  const sandbox = await startSandbox({ directory: cwd });
  try {
    const reference = await ofReference(cwd, sandbox);
    return { reference, module: named ? { plan: named, source: dirname(named) } : await ofModule(sandbox) };
  } finally {
    await stopSandbox(cwd);
  }
}
