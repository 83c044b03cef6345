// Applies one cluster with storage, the README's platform and Karpenter, proves each, and destroys it all: see docs/contributing.md.
// Usage: npm run smoke -- --account 123456789012 --zone example.com [--region us-west-2] [--only storage,platform,karpenter]
//        npm run smoke -- --sandbox [--habits]
import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import which from "which";
import { stringify } from "yaml";
import { openAws } from "../src/clients/aws/session.ts";
import { startSandbox, stopSandbox } from "../src/sandbox/index.ts";
import { messageOf } from "../src/values/failure.ts";
import { CLI, folderWith } from "../test/support/cli.ts";
import { withLocalCharts, writeLocalCharts } from "../test/support/local-charts.ts";
import { karpenter } from "./smoke/karpenter.ts";
import type { Part, Trial } from "./smoke/part.ts";
import { platform } from "./smoke/platform.ts";
import { storage } from "./smoke/storage.ts";
import { recordNamesIn } from "./smoke/zones.ts";

/** The control plane, two t3.large, a NAT gateway, disks and addresses, at us-east-1's list prices. */
const CLUSTER_DOLLARS_AN_HOUR = 0.35;

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values } = parseArgs({
  options: {
    sandbox: { type: "boolean" },
    habits: { type: "boolean" },
    account: { type: "string" },
    region: { type: "string", default: "us-west-2" },
    zone: { type: "string" },
    only: { type: "string", default: "storage,platform,karpenter" },
  },
});
const { account, region } = values;
const isReal = !values.sandbox;
if (isReal !== Boolean(account))
  refuse("Give either --sandbox, or --account with the id of the AWS account that may be billed for this.");

const name = `smoke-${randomBytes(3).toString("hex")}`;
const zone = values.zone?.replace(/\.$/, "") ?? "example.com";
const PARTS: Record<string, Part> = { storage, platform: platform(name, zone), karpenter };
const chosen = values.only.split(",");
const parts = chosen.map((one) => PARTS[one] ?? refuse(`--only takes ${Object.keys(PARTS).join(", ")}, not "${one}".`));

/** Whatever is missing is told before anything is billed. */
async function requireNeeds() {
  const hasPlatform = chosen.includes("platform");
  if (hasPlatform && !values.zone)
    refuse("Give --zone with a public hosted zone of the account, or leave the platform out: --only storage,karpenter");
  for (const names of [["tofu", "terraform"], ["helm"], ["kubectl"]])
    if (!names.some((one) => which.sync(one, { nothrow: true }))) refuse(`This needs ${names.join(" or ")} on PATH.`);
  const aws = await openAws({ region });
  const caller = await aws.caller();
  if (caller.account !== account) refuse(`Your credentials are for the account ${caller.account}, not ${account}.`);
  if (hasPlatform) await recordNamesIn(aws, zone);
  const dollars = parts.reduce((sum, part) => sum + part.dollarsAnHour, CLUSTER_DOLLARS_AN_HOUR);
  console.log(`This bills ${account} about $${dollars.toFixed(2)} an hour, and should take about an hour.`);
}
if (isReal) await requireNeeds().catch((error) => refuse(messageOf(error)));

const spec = {
  ...{ name, region, account, network: { zones: 2 } },
  nodes: {
    managed: { instanceTypes: ["t3.large"], size: 1 },
    own: { type: "self-managed", instanceTypes: ["t3.large"], size: 1 },
  },
  ...Object.assign({}, ...parts.map(({ keys }) => keys)),
};
const cwd = folderWith({
  "hawser.yaml": stringify(isReal ? spec : withLocalCharts(spec)),
  ...Object.assign({}, ...parts.map(({ files }) => files)),
});
if (!isReal) writeLocalCharts(cwd);
const habits = values.habits ? { seed: 1, scale: 60 } : undefined;
const sandbox = isReal ? undefined : await startSandbox({ directory: cwd, habits, onProgress: console.log });

/** The trial ends at an interrupt. The clean-up, which is in a process group of its own, goes on. */
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
  process.on(signal, () => {
    console.error("Stopping. All that was made is destroyed first.");
    stop.abort(new Error("It was interrupted."));
  });

const env = { ...sandbox?.env, KUBECONFIG: join(cwd, "kubeconfig"), KUBECACHEDIR: join(cwd, ".kube") };
const target = isReal ? [] : ["--sandbox"];
const run = execa({ cwd, env, detached: true, stderr: "inherit" });
const stoppable = run({ cancelSignal: stop.signal, forceKillAfterDelay: false });
const hawser = (...args: string[]) => stoppable(process.execPath, [CLI, ...args, ...target], { stdout: "inherit" });

const trial: Trial = {
  isReal,
  kubectl: async (args, input = "") => (await stoppable(sandbox?.kubectl ?? "kubectl", args, { input })).stdout,
  recordsIn: async (zone) => recordNamesIn(await openAws({ region, env: { ...process.env, ...env } }), zone),
};

async function applyAndProve() {
  await hawser("apply", "--yes");
  writeFileSync(env.KUBECONFIG, (await run(process.execPath, [CLI, "kubeconfig", "--print", ...target])).stdout);
  for (const [index, part] of parts.entries()) {
    await part.prove(trial);
    console.log(`Proved: ${chosen[index]}.`);
  }
  await hawser("plan", "--detailed-exitcode");
  await hawser("doctor");
}

async function cleanUp() {
  const destroy = () =>
    run(process.execPath, [CLI, "destroy", "--yes", "--delete-data", ...target], { stdout: "inherit" });
  // What held the first may have let go since, and a cluster that is left is billed.
  await destroy().catch(destroy);
  for (const part of parts) await part.proveGone?.(trial);
}

const byHand = `cd ${cwd} && node ${CLI} destroy --delete-data ${target}`;
console.log(`If this is killed, clean up with: ${byHand}`);
const failure = await applyAndProve().catch(messageOf);
const leftover = await cleanUp().catch(messageOf);
if (sandbox) await stopSandbox(cwd);
if (failure) console.error(`The smoke test failed: ${failure}`);
if (leftover) console.error(`The clean-up failed, so some things may still be billed: ${leftover}\nRun: ${byHand}`);
if (failure || leftover) process.exit(1);
rmSync(cwd, { recursive: true });
console.log("The smoke test passed.");
