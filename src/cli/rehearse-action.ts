import { existsSync } from "node:fs";
import { joinReports } from "../checks/index.ts";
import { requireKnownWaivers } from "../project/waivers.ts";
import { rehearse } from "../rehearse/index.ts";
import { HawserError } from "../values/failure.ts";
import { hasError } from "../values/finding.ts";
import { attend } from "./deploy/attend.ts";
import { formatReport } from "./findings/index.ts";
import type { FindingsOptions } from "./findings/options.ts";
import { note, print } from "./terminal.ts";

export async function runRehearse(directory: string, options: RehearseOptions): Promise<void> {
  requireKnownWaivers(options.ignore);
  if (options.var?.some((each) => !/^[\w-]+=/.test(each))) throw new HawserError("input", "--var takes NAME=VALUE.");
  const missing = options.varFile?.find((file) => !existsSync(file));
  if (missing) throw new HawserError("input", `--var-file: ${missing} does not exist.`);
  const { failures, clusters } = await attend((run) => rehearse(directory, { ...options, ...run, env: process.env }));
  if (failures.length > 0) note(`\n${["The root did not apply:", ...failures].join("\n  ")}\n`);
  if (clusters.length === 0) throw new HawserError("operation", "No EKS cluster was made, so none was examined.");
  for (const { name, unmodelled, diagnosis } of clusters) {
    if (unmodelled.length > 0) note(`In ${name}, nothing stands in for the programs of: ${unmodelled.join(", ")}.`);
    if (diagnosis.unseen.length > 0)
      note([`Not everything of ${name} could be read:`, ...diagnosis.unseen].join("\n  "));
  }
  const report = joinReports(clusters.map(({ diagnosis }) => diagnosis));
  const json = (): string =>
    JSON.stringify({ ...report, failures, clusters: clusters.map(({ name }) => name) }, null, 2);
  print(options.format === "json" ? json() : formatReport(report, options.format, { verbose: options.verbose }));
  if (failures.length > 0) note("The rehearsal failed, since the root did not apply.");
  if (failures.length > 0 || hasError(report)) process.exitCode = 1;
}

export interface RehearseOptions extends FindingsOptions {
  readonly allow?: readonly string[];
  readonly var?: readonly string[];
  readonly varFile?: readonly string[];
}
