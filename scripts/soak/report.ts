import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";

export interface StepResult {
  readonly step: string;
  /** `ok`, `refused (why)`, `failed` or `out of time`. */
  readonly outcome: string;
  /** How it was cut short before it ran again, if it was. */
  readonly interrupt?: string;
  readonly seconds: number;
}

/** A line of the report. */
export interface SpecResult {
  /** The options that decide what a spec's number stands for. */
  readonly series: string;
  readonly index: number;
  /** One that ran out of time has neither passed nor failed. */
  readonly outcome: "passed" | "failed" | "unfinished";
  readonly steps: readonly StepResult[];
  /** The folder with its spec and all that its commands printed. */
  readonly kept?: string;
}

export function append(report: string, result: SpecResult) {
  mkdirSync(dirname(report), { recursive: true });
  appendFileSync(report, `${JSON.stringify(result)}\n`);
}

/** Each spec's latest result, by its number. */
export function latestIn(report: string, series: string): Map<number, SpecResult> {
  const lines = existsSync(report) ? readFileSync(report, "utf8").split("\n").filter(Boolean) : [];
  const results = lines.map((line): SpecResult => JSON.parse(line)).filter((one) => one.series === series);
  return new Map(results.map((result) => [result.index, result]));
}

export function summaryOf(results: readonly SpecResult[]): string {
  const ending = (outcome: string) => results.filter((one) => one.outcome === outcome);
  const steps = ending("passed").flatMap((result) => result.steps);
  const counts = ["first apply", "edit", "lost state", "release", "take-over", "destroy"].map((kind) => {
    const some = steps.filter(({ step }) => step.startsWith(kind));
    const refused = some.filter(({ outcome }) => outcome !== "ok").length;
    return `  ${kind}: ${some.length}, ${some.filter(({ interrupt }) => interrupt).length} interrupted, ${refused} refused`;
  });
  const others = [...ending("failed"), ...ending("unfinished")].map(
    ({ index, outcome, steps, kept }) => `Spec ${index} ${outcome} at ${steps.at(-1)?.step}: see ${kept}`,
  );
  return [`${ending("passed").length} of ${results.length} specs have passed, with:`, ...counts, ...others].join("\n");
}
