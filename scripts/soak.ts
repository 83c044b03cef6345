// Draws random valid specs, and puts each through apply, an empty plan and a quiet doctor in the sandbox.
// Usage: npm run soak -- [--seed N] [--count N] [--from N]
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import fc from "fast-check";
import { stringify } from "yaml";
import { arbitrarySpec } from "../test/support/arbitrary-spec.ts";
import { folderWith, hawser } from "../test/support/cli.ts";

const number = (fallback: string) => ({ type: "string", default: fallback }) as const;
const { values } = parseArgs({ options: { seed: number("1"), count: number("30"), from: number("0") } });
const [seed, count, from] = [values.seed, values.count, values.from].map(Number) as [number, number, number];

const STEPS = [
  ["apply", "--yes"],
  ["plan", "--detailed-exitcode"],
];

/** Quiet means that it saw everything, and says nothing but the warnings that `check` gave of the spec itself. */
async function doctorsComplaint(cwd: string) {
  const foreseen = JSON.parse((await hawser(["check", "--format", "json"], { cwd })).stdout).findings;
  const { exitCode, stdout, all } = await hawser(["doctor", "--format", "json", "--sandbox"], { cwd });
  if (exitCode !== 0) return `doctor exited with ${exitCode}:\n${all}`;
  const { findings, unseen } = JSON.parse(stdout);
  const news = [...findings.filter(({ rule }: any) => !foreseen.some((one: any) => one.rule === rule)), ...unseen];
  return news.length > 0 ? `doctor is not quiet:\n${JSON.stringify(news, null, 2)}` : undefined;
}

/** Each spec gets a sandbox of its own, since drawn specs bring things under the same ids. */
async function firstFailure(cwd: string) {
  try {
    for (const step of STEPS) {
      const { exitCode, all } = await hawser([...step, "--sandbox"], { cwd });
      if (exitCode !== 0) return `${step[0]} exited with ${exitCode}:\n${all}`;
    }
    return await doctorsComplaint(cwd);
  } finally {
    await hawser(["sandbox", "down"], { cwd });
  }
}

let failed = 0;
const specs = fc.sample(arbitrarySpec, { seed, numRuns: from + count, unbiased: true }).slice(from);
for (const [index, spec] of specs.entries()) {
  const cwd = folderWith({ "hawser.yaml": stringify(spec) });
  const failure = await firstFailure(cwd);
  if (failure) writeFileSync(join(cwd, "failure.log"), failure);
  else rmSync(cwd, { recursive: true });
  console.log(`seed ${seed}, spec ${from + index}: ${failure ? `FAILED, see ${cwd}` : "ok"}`);
  failed += Number(failure !== undefined);
}
console.log(`${specs.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
