import { stringify } from "yaml";
import type { Aws } from "../clients/aws/session.ts";
import { type Diagnosis, diagnose, diagnoseOnceSettled } from "../doctor/diagnose.ts";
import { planRepairs, type Repair, type RepairOptions } from "../doctor/repairs/index.ts";
import { connectAccount } from "../project/account.ts";
import { requireKnownWaivers, waiversOf } from "../project/waivers.ts";
import { readOnlyPolicy, readOnlyRole } from "../readers/live/policy.ts";
import { HawserError } from "../values/failure.ts";
import { hasError } from "../values/finding.ts";
import type { AwsOptions } from "./aws-options.ts";
import { formatFinding, formatReport } from "./findings/index.ts";
import type { FindingsOptions } from "./findings/options.ts";
import { openClusterTarget } from "./open-project.ts";
import { colorsFor, confirm, note, print, requireAnswerable } from "./terminal.ts";

export function printNeeds({ printRbac }: DoctorOptions): void {
  const manifests = (): string =>
    readOnlyRole()
      .map((object) => stringify(object))
      .join("---\n");
  print(printRbac ? manifests().trimEnd() : JSON.stringify(readOnlyPolicy(), null, 2));
}

export async function runDoctor(file: string | undefined, options: DoctorOptions): Promise<void> {
  requireKnownWaivers(options.ignore);
  if (options.yes && !options.fix)
    throw new HawserError("input", "--yes answers the question of --fix. Pass both, or neither.");
  if (options.fix) requireAnswerable(options);
  const target = await openClusterTarget(file, options);
  const { name, storage = {} } = target.project.spec;
  const ignore = waiversOf(target.project, options.ignore);
  const aws = await connectAccount(target.project, target.options.profile);
  const defaultClass = Object.keys(storage).find((className) => storage[className]?.default);
  const first = await diagnose(aws, name, { ignore });
  const repaired = options.fix && (await repair(aws, first, { ...options, ignore, defaultClass }));
  report(repaired ? await diagnoseOnceSettled(aws, name, { ignore }) : first, options);
}

/** Whether anything was changed. */
async function repair(aws: Aws, diagnosis: Diagnosis, options: DoctorOptions & RepairOptions): Promise<boolean> {
  const repairs = await planRepairs(aws, diagnosis, options);
  if (repairs.length === 0) {
    if (diagnosis.findings.length > 0) note("--fix can repair none of these. Each finding says what to change.\n");
    return false;
  }
  const colors = colorsFor(process.stderr);
  const cured = diagnosis.findings.filter((finding) => repairs.some(({ cures }) => cures.includes(finding)));
  note([...cured.map((finding) => formatFinding(finding, { colors })), ...repairs.map(formatRepair)].join("\n\n"));
  note();
  if (!(await confirm("Make these changes?", options))) {
    note("Nothing was changed.\n");
    return false;
  }
  for (const { subject, make } of repairs) {
    await make();
    note(`Repaired ${subject}.`);
  }
  note();
  return true;
}

function formatRepair({ subject, diff }: Repair): string {
  const colors = colorsFor(process.stderr);
  const paints: Record<string, (text: string) => string> = { "+": colors.green, "-": colors.red };
  // Rows come from a map that others wrote, and must not steer the terminal.
  const lines = diff.map((line) => (paints[line.charAt(0)] ?? colors.yellow)(line.replaceAll(/\p{Cc}/gu, " ")));
  return [colors.bold(subject), ...lines].join("\n  ");
}

function report(diagnosis: Diagnosis, { format, verbose }: DoctorOptions): void {
  const { findings, undecided, passed, unseen } = diagnosis;
  if (unseen.length > 0) note(`${["Not everything could be read:", ...unseen].join("\n  ")}\n`);
  const json = (): string => JSON.stringify({ findings, undecided, passed, unseen }, null, 2);
  print(format === "json" ? json() : formatReport(diagnosis, format, { verbose }));
  if (hasError(diagnosis)) process.exitCode = 1;
}

export interface DoctorOptions extends AwsOptions, FindingsOptions {
  readonly cluster?: string;
  readonly fix?: boolean;
  readonly yes?: boolean;
  readonly printPolicy?: boolean;
  readonly printRbac?: boolean;
}
