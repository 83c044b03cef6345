// Draws random valid specs, and takes each through its life in a sandbox with AWS's habits: see docs/benchmarks.md.
// Each result is added to the report, and a spec that has one there is skipped, so the same command goes on where it stopped.
// Usage: npm run soak -- [--seed N] [--from N] [--count SPECS] [--only N,N] [--retry] [--edits EACH] [--scale TIMES]
//                        [--together SPECS] [--batch SPECS] [--batches N] [--minutes EACH_SPEC] [--report FILE]
import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startSandbox, stopSandbox } from "../src/sandbox/index.ts";
import { folderWith } from "../test/support/cli.ts";
import { writeLocalCharts } from "../test/support/local-charts.ts";
import { takeTurn } from "../test/support/turns.ts";
import { drawFates, type Fate, inTurns } from "./soak/fates.ts";
import { Life } from "./soak/life.ts";
import { append, latestIn, summaryOf } from "./soak/report.ts";

const NUMBERS = {
  seed: 1,
  from: 0,
  count: 150,
  edits: 1,
  scale: 20,
  together: 5,
  batch: 25,
  batches: Infinity,
  minutes: 25,
};

const { values } = parseArgs({
  options: {
    ...Object.fromEntries(Object.keys(NUMBERS).map((name) => [name, { type: "string" } as const])),
    only: { type: "string" },
    retry: { type: "boolean" },
    report: { type: "string", default: ".hawser/soak.jsonl" },
  },
});
const given = Object.entries(NUMBERS).map(([name, fallback]) => [name, Number(values[name] ?? fallback)]);
const { seed, from, count, edits, scale, together, batch, batches, minutes }: typeof NUMBERS =
  Object.fromEntries(given);
const series = `seed ${seed}, edits ${edits}, scale ${scale}`;

/** Returns the batch's folder, unless a spec's result refers to it. */
async function runBatch(fates: readonly Fate[]) {
  const directory = folderWith();
  writeLocalCharts(directory);
  // Another seed for each batch, or every one would meet the same delays and shortages.
  const sandbox = await startSandbox({ directory, habits: { seed: seed * 10_000 + fates[0]!.index, scale } });
  let isKept = false;
  const live = async (fate: Fate) => {
    const result = await new Life(sandbox, fate, AbortSignal.timeout(minutes * 60_000)).live();
    const kept = result.outcome === "passed" ? undefined : directory;
    isKept ||= kept !== undefined;
    append(values.report, { series, index: fate.index, ...result, kept });
    await sandbox.emptyRegion(fate.spec.region);
  };
  try {
    await inTurns(fates, together, live);
    console.log(`Throttled in this batch: ${JSON.stringify(await sandbox.countThrottled())}`);
    return isKept ? undefined : directory;
  } finally {
    copyFileSync(join(directory, ".hawser/sandbox/daemon.log"), join(directory, "daemon.log"));
    await stopSandbox(directory);
  }
}

function isDue({ index }: Fate) {
  if (values.only) return values.only.split(",").map(Number).includes(index);
  const outcome = latestIn(values.report, series).get(index)?.outcome;
  return index >= from && (values.retry ? outcome !== "passed" : !outcome);
}

const waiting = drawFates(seed, from + count, edits).filter(isDue);
for (let done = 0; done < batches && waiting.length > 0; done++) {
  const endTurn = await takeTurn();
  const spent = await runBatch(waiting.splice(0, batch)).finally(endTurn);
  if (spent) rmSync(spent, { recursive: true });
  // Long enough for a test that waits for the sandbox to get its turn.
  await sleep(3000);
}
const results = [...latestIn(values.report, series).values()];
console.log(summaryOf(results));
process.exitCode = results.every(({ outcome }) => outcome === "passed") ? 0 : 1;
