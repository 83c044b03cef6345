// Measures Hawser beside each peer, and prints the tables of docs/benchmarks.md.
// Usage: npm run bench -- [offline] [sandbox] [platform] [charts] [scale]
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import ts from "typescript";
import { parse, stringify } from "yaml";
import { installExtraPrograms, installPrograms, startSandbox, stopSandbox } from "../src/sandbox/index.ts";
import { CLI, folderWith } from "../test/support/cli.ts";
import { examplePath } from "../test/support/examples.ts";
import { judge } from "../test/support/judges.ts";
import { withCharts } from "./charts.ts";
import { type Command, race, row, type Sample, show, timed, times } from "./measure.ts";
import { makePlans, type PlanFiles } from "./plans.ts";
import { platform } from "./platform.ts";
import { withRateLimits } from "./rate-limits.ts";

const QUICK_RUNS = 7;
const SLOW_RUNS = 3;

const cwd = folderWith();
const keys = {
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_EC2_METADATA_DISABLED: "true",
};
// Where this is set, every start of Node parses the system's certificates, which is no work of either contender.
const offline = { cwd, env: { ...keys, NODE_EXTRA_CA_CERTS: undefined } };
const hawser = (...args: string[]): Command => [process.execPath, CLI, ...args];
const faster = (work: string, ours: Sample, peer: string, theirs: Sample) =>
  row(work, show(ours), peer, show(theirs), `${times(theirs.seconds, ours.seconds)} faster`);

/** Compiled ahead, as Hawser is, so that the peer is not charged for a TypeScript loader. */
function compiledCdkApp() {
  const app = resolve("reports/reference-in-cdk.cjs");
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
  mkdirSync("reports", { recursive: true });
  writeFileSync(
    app,
    ts.transpileModule(readFileSync("bench/peers/reference-in-cdk.ts", "utf8"), { compilerOptions }).outputText,
  );
  return app;
}

async function ofSpec(node: string) {
  const app = compiledCdkApp();
  const uncached = { cwd, env: { ...offline.env, NODE_DISABLE_COMPILE_CACHE: "1" } };
  const [check, build, cold, bare, synth] = await race(
    QUICK_RUNS,
    () => timed([node, CLI, "check"], offline),
    () => timed([node, CLI, "build", "--out", "built"], offline),
    () => timed([node, CLI, "check"], uncached),
    () => timed([node, "-e", "0"], offline),
    () => timed([node, app], offline),
  );
  const on = `on Node ${Number.parseInt(execFileSync(node, ["-p", "process.versions.node"], { encoding: "utf8" }), 10)}`;
  for (const [work, ours] of Object.entries({ "`check` of the spec": check!, "`build`": build! })) {
    faster(`${work}, ${on}`, ours, "CDK synth", synth!);
    row("", "", "A bare start", show(bare!), `${times(ours.seconds, bare!.seconds)} its time`);
  }
  faster(`\`check\` with no cached code, ${on}`, cold!, "CDK synth", synth!);
}

async function ofPlan(what: string, { plan, source }: PlanFiles) {
  const checkov = await judge("checkov=3.2.489", "checkov");
  const [alone, withSource, theirs] = await race(
    QUICK_RUNS,
    () => timed(hawser("check", plan, "--no-source"), offline, [0, 1]),
    () => timed(hawser("check", plan, "--source", source), offline, [0, 1]),
    () =>
      timed([checkov, "--file", plan, "--framework", "terraform_plan", "--skip-download", "--quiet"], offline, [0, 1]),
  );
  faster(`\`check\` of ${what}`, alone!, "checkov", theirs!);
  faster("The same, with its source", withSource!, "checkov", theirs!);
}

async function withoutSandbox() {
  await ofSpec(process.execPath);
  await ofSpec(await judge("nodejs=24.16.0", "node"));
  const plans = await makePlans(cwd);
  await ofPlan("the spec's plan", plans.reference);
  await ofPlan("a plan of terraform-aws-eks", plans.module);

  await installExtraPrograms();
  const aws = join((await installPrograms()).bin, "aws");
  const [token, getToken] = await race(
    QUICK_RUNS,
    () => timed(hawser("token", "--cluster", "reference", "--region", "us-west-2"), offline),
    () => timed([aws, "eks", "get-token", "--cluster-name", "reference", "--region", "us-west-2"], offline),
  );
  faster("`token`", token!, "`aws eks get-token`", getToken!);
}

/** A new sandbox in which the reference spec has been planned once, so that its root is initialized. */
async function plannedSandbox() {
  await stopSandbox(cwd);
  const sandbox = await startSandbox({ directory: cwd });
  await timed(hawser("plan", "--sandbox"), { cwd });
  const env = { ...sandbox.env, TF_VAR_hawser_command: JSON.stringify(hawser()) };
  const tofu = (...args: string[]) =>
    timed([sandbox.engine, ...args], { cwd: join(cwd, ".hawser/sandbox/specs/hawser/terraform"), env });
  return { tofu };
}

async function inSandbox() {
  let engine: Awaited<ReturnType<typeof plannedSandbox>>;
  const [bare, apply] = await race(
    SLOW_RUNS,
    async () => {
      const { tofu } = await plannedSandbox();
      const [plan, applied] = [await tofu("plan", "-out=bare.tfplan"), await tofu("apply", "bare.tfplan")];
      return { seconds: plan.seconds + applied.seconds, megabytes: Math.max(plan.megabytes, applied.megabytes) };
    },
    async () => {
      engine = await plannedSandbox();
      return timed(hawser("apply", "--sandbox", "--yes"), { cwd });
    },
  );
  row(
    "`apply`",
    show(apply!),
    "`tofu plan`, then `tofu apply`",
    show(bare!),
    `${times(apply!.seconds, bare!.seconds)} its time`,
  );
  const [plan, doctor, output, status, barePlan] = await race(
    5,
    () => timed(hawser("plan", "--sandbox", "--detailed-exitcode"), { cwd }),
    () => timed(hawser("doctor", "--sandbox"), { cwd }),
    () => timed(hawser("output", "--sandbox"), { cwd }),
    () => timed(hawser("status", "--sandbox"), { cwd }),
    () => engine.tofu("plan", "-out=bare.tfplan"),
  );
  row(
    "`plan` with no change",
    show(plan!),
    "`tofu plan`",
    show(barePlan!),
    `${times(plan!.seconds, barePlan!.seconds)} its time`,
  );
  faster("`doctor`", doctor!, "`tofu plan`", barePlan!);
  faster("`output`", output!, "`plan` with no change", plan!);
  faster("`status`", status!, "`doctor`", doctor!);
  await timed(hawser("release", "--sandbox", "--yes"), { cwd });
  const { name, region } = parse(readFileSync(join(cwd, "hawser.yaml"), "utf8"));
  const target = ["--cluster", name, "--region", region, "--sandbox"];
  const [imported, diagnosed] = await race(
    5,
    () => {
      rmSync(join(cwd, "imported.yaml"), { force: true });
      return timed(hawser("import", ...target, "--out", "imported.yaml"), { cwd });
    },
    () => timed(hawser("doctor", ...target), { cwd }),
  );
  faster("`import`", imported!, "`doctor`", diagnosed!);
}

/** One group has a node. The others are empty, since a sandbox cannot run hundreds on two cores. */
function specOfSize(groups: number) {
  const named = (count: number, entry: (index: number) => [string, object]) =>
    Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
  const statements = [{ Effect: "Allow", Action: "s3:GetObject", Resource: "arn:aws:s3:::bucket/*" }];
  return stringify(
    {
      name: "large",
      region: "us-west-2",
      nodes: named(groups, (index) => [
        `g${index}`,
        { type: index % 4 === 0 ? "managed" : "self-managed", size: { min: index === 0 ? 1 : 0, max: 2 } },
      ]),
      identities: named(groups * 5, (index) => [`team${index % groups}/app${index}`, { statements }]),
    },
    { aliasDuplicateObjects: false },
  );
}

async function atSize(groups: number) {
  writeFileSync(join(cwd, "large.yaml"), specOfSize(groups));
  await stopSandbox(cwd);
  const [check, build] = await race(
    QUICK_RUNS,
    () => timed(hawser("check", "large.yaml"), offline),
    () => timed(hawser("build", "large.yaml", "--out", "large"), offline),
  );
  await timed(hawser("apply", "large.yaml", "--sandbox", "--yes"), { cwd });
  const { env, endpoint, countCalls } = await startSandbox({ directory: cwd });
  const doctor = hawser("doctor", "--cluster", "large", "--region", "us-west-2");
  const callsSoFar = async () => Object.values(await countCalls()).reduce((sum, calls) => sum + calls, 0);
  const before = await callsSoFar();
  const [diagnosed] = await race(SLOW_RUNS, () => timed(doctor, { cwd, env }));
  const calls = Math.round(((await callsSoFar()) - before) / SLOW_RUNS);
  const limited = await withRateLimits(endpoint, (AWS_ENDPOINT_URL) =>
    timed(doctor, { cwd, env: { ...env, AWS_ENDPOINT_URL } }),
  );
  return { samples: { check: check!, build: build!, doctor: diagnosed! }, calls, limited };
}

async function scale() {
  const [small, large] = [await atSize(10), await atSize(100)];
  console.log();
  row("Work", "10 groups, 50 identities", "100 groups, 500 identities", "Growth");
  row("---", "---", "---", "---");
  for (const name of ["check", "build", "doctor"] as const) {
    const [a, b] = [small.samples[name], large.samples[name]];
    row(
      `\`${name}\``,
      show(a),
      show(b),
      `${times(b.seconds, a.seconds)} time, ${times(b.megabytes, a.megabytes)} memory`,
    );
  }
  row("`doctor`'s AWS calls", String(small.calls), String(large.calls), times(large.calls, small.calls));
  const limited = [small, large].map(
    ({ limited: { result, refused } }) => `${show(result)}, refused ${JSON.stringify(refused)}`,
  );
  row("`doctor` under rate limits", ...limited, "");
}

const parts = { offline: withoutSandbox, sandbox: inSandbox, platform, charts: () => withCharts(cwd), scale };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
copyFileSync(examplePath("reference"), join(cwd, "hawser.yaml"));
row("Work", "Hawser", "Peer", "Its figures", "Ratio");
row("---", "---", "---", "---", "---");
try {
  for (const name of chosen) await parts[name as keyof typeof parts]();
} finally {
  await stopSandbox(cwd);
}
