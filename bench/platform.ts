// The README's platform from nothing to serving, beside the same job on terraform-aws-eks and the Helm provider.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse, stringify } from "yaml";
import { openAws } from "../src/clients/aws/session.ts";
import { installExtraPrograms, type Sandbox, startSandbox, stopSandbox } from "../src/sandbox/index.ts";
import { CLI, folderWith } from "../test/support/cli.ts";
import { withLocalCharts, writeLocalCharts } from "../test/support/local-charts.ts";
import { race, row, type Sample, show, timed, times } from "./measure.ts";
import { getModules } from "./modules.ts";

const [REGION, ZONE] = ["us-west-2", "shop.example.com"];
const RUNS = Number(process.env.BENCH_RUNS ?? 3);
const SECONDS_FOR_RECORD = 120;

type Contender = (cwd: string, sandbox: Sandbox) => Promise<Sample>;

const withHawser: Contender = (cwd) => {
  const spec = parse(readFileSync("examples/platform/hawser.yaml", "utf8"));
  writeFileSync(join(cwd, "hawser.yaml"), stringify(withLocalCharts(spec)));
  return timed([process.execPath, CLI, "apply", "--sandbox", "--yes"], { cwd });
};

const withModules: Contender = async (cwd, { engine, env }) => {
  cpSync("bench/peers/platform", cwd, { recursive: true });
  await getModules(engine, cwd);
  const init = await timed([engine, "init"], { cwd, env });
  const apply = await timed([engine, "apply", "-auto-approve"], { cwd, env });
  return { ...apply, seconds: init.seconds + apply.seconds };
};

/** Both wait for the app's pods, which need their secret and certificate. The record comes last, after the balancer. */
async function secondsUntilRecord({ env }: Sandbox) {
  const started = performance.now();
  const seconds = () => (performance.now() - started) / 1000;
  const route53 = await (await openAws({ region: REGION, env })).route53();
  const HostedZoneId = (await route53.listHostedZones({})).HostedZones?.[0]?.Id;
  while (seconds() < SECONDS_FOR_RECORD) {
    const { ResourceRecordSets: records = [] } = await route53.listResourceRecordSets({ HostedZoneId });
    if (records.some(({ Name, Type }) => Name === `${ZONE}.` && Type === "A")) return seconds();
    await sleep(500);
  }
  throw new Error(`${ZONE} got no record.`);
}

async function untilServing(contender: Contender, seed: number): Promise<Sample> {
  const cwd = folderWith();
  cpSync("examples/platform/web", join(cwd, "web"), { recursive: true });
  writeLocalCharts(cwd);
  const sandbox = await startSandbox({ directory: cwd, habits: { seed, scale: 30 } });
  try {
    const things = [{ kind: "hosted-zone", id: ZONE } as const, { kind: "secret", id: "shop/web" } as const];
    await sandbox.makeStandIns({ region: REGION, things });
    const applied = await contender(cwd, sandbox);
    return { ...applied, seconds: applied.seconds + (await secondsUntilRecord(sandbox)) };
  } finally {
    await stopSandbox(cwd);
  }
}

export async function platform() {
  await installExtraPrograms();
  const overSeeds = (contender: Contender) => {
    let seed = 0;
    return () => untilServing(contender, ++seed);
  };
  const [theirs, ours] = await race(RUNS, overSeeds(withModules), overSeeds(withHawser));
  const ratio = `${times(theirs!.seconds, ours!.seconds)} faster`;
  row("The platform, from nothing to serving", show(ours!), "terraform-aws-eks and Helm", show(theirs!), ratio);
}
