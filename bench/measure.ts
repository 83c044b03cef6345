import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { folderWith } from "../test/support/cli.ts";
import { judge } from "../test/support/judges.ts";

export interface Sample {
  seconds: number;
  megabytes: number;
}

export type Command = [program: string, ...args: string[]];

const report = join(folderWith(), "time");

/** One run's wall time, and the peak memory of its largest process. Any exit code but `expected` is a failure. */
export async function timed([program, ...args]: Command, options: object = {}, expected = [0]): Promise<Sample> {
  const time = await judge("time=1.10", "time");
  const started = performance.now();
  const result = await execa(time, ["-q", "-f", "%M", "-o", report, program, ...args], {
    reject: false,
    all: true,
    stdin: "ignore",
    ...options,
  });
  const seconds = (performance.now() - started) / 1000;
  if (!expected.includes(result.exitCode ?? -1)) throw new Error(`${program} ${args.join(" ")} failed:\n${result.all}`);
  return { seconds, megabytes: Number(readFileSync(report, "utf8")) / 1024 };
}

function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

/** The medians of each contender. They take turns, so that a busy moment of the machine hits all alike. */
export async function race(runs: number, ...contenders: Array<() => Promise<Sample>>): Promise<Sample[]> {
  const samples = contenders.map((): Sample[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, contender] of contenders.entries()) samples[index]!.push(await contender());
  }
  return samples.map((all) => ({
    seconds: median(all.map((one) => one.seconds)),
    megabytes: median(all.map((one) => one.megabytes)),
  }));
}

export function show({ seconds, megabytes }: Sample) {
  return `${seconds.toFixed(seconds < 0.2 ? 3 : seconds < 10 ? 2 : 1)} s, ${Math.round(megabytes)} MB`;
}

export function row(...cells: string[]) {
  console.log(`| ${cells.join(" | ")} |`);
}

export function times(a: number, b: number) {
  return `${(a / b).toFixed(a / b < 2 ? 2 : 1)}x`;
}
