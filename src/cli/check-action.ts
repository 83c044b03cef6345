import { joinReports, runChecks } from "../checks/index.ts";
import { today } from "../clients/today.ts";
import { factsOfInputs, type Input, readInputs } from "../doctor/check-inputs.ts";
import { known } from "../facts/index.ts";
import { requireKnownWaivers } from "../project/waivers.ts";
import type { SourceReading } from "../readers/terraform/source/index.ts";
import { HawserError } from "../values/failure.ts";
import { hasError, type Report } from "../values/finding.ts";
import type { AwsOptions } from "./aws-options.ts";
import { formatReport } from "./findings/index.ts";
import type { FindingsOptions } from "./findings/options.ts";
import { note, print } from "./terminal.ts";

export async function runCheck(paths: readonly string[], options: CheckCommandOptions): Promise<void> {
  requireKnownWaivers(options.ignore);
  const inputs: Input[] = [];
  for (const path of new Set(paths)) inputs.push(...(await readInputs(path)));
  const reports = [await checkOthers(inputs, options)];
  for (const { kind, file } of inputs) if (kind === "spec") reports.push(await checkSpec(file, options));
  const report = joinReports(reports);
  if (report.passed + report.findings.length + report.undecided.length === 0) {
    note(`No rule applies to anything in ${paths.join(", ")}.`);
  }
  print(
    formatReport(report, options.format, { sourceOf: (file) => quotableText(inputs, file), verbose: options.verbose }),
  );
  if (hasError(report)) process.exitCode = 1;
}

async function checkOthers(inputs: readonly Input[], options: CheckCommandOptions): Promise<Report> {
  const other = inputs.find(({ kind }) => kind !== "spec");
  if (other && (options.live || options.sandbox)) {
    throw new HawserError(
      "input",
      `${options.live ? "--live" : "--sandbox"} takes only specs, and ${other.file} is not one. For a running cluster, use \`hawser doctor --cluster NAME\`.`,
    );
  }
  if (options.env !== undefined && !inputs.some(({ kind }) => kind === "spec"))
    throw new HawserError("input", "--env names one of a spec's environments, and no spec is given. Leave it out.");
  if (options.source && !inputs.some((input) => input.kind === "terraform" && "configuration" in input.document))
    throw new HawserError("input", "--source names the code of a Terraform plan, and no plan is given. Leave it out.");
  const sources: SourceReading[] = [];
  const facts = await factsOfInputs(inputs, options.region, {
    choice: options.source,
    dataFolder: process.env.TF_DATA_DIR,
    onRead: (reading) => sources.push(reading),
  });
  for (const text of sources.flatMap(({ notes }) => notes)) note(text);
  const placed = facts.map((each) => ({ ...each, region: known(each.region) ?? options.region ?? each.region }));
  return sources.reduce(locatedInSource, runChecks(placed, { ignore: options.ignore, today: today() }));
}

function locatedInSource(report: Report, { locate }: SourceReading): Report {
  const findings = report.findings.map((each) => (each.location ? { ...each, location: locate(each.location) } : each));
  return { ...report, findings };
}

async function checkSpec(file: string, options: CheckCommandOptions): Promise<Report> {
  const [{ openTarget, openEveryEnvironment }, { checkProject, checkProjects, needsOneEnvironment }] =
    await Promise.all([import("./open-project.ts"), import("../doctor/check-spec.ts")]);
  if (!needsOneEnvironment(options)) {
    const projects = await openEveryEnvironment(file, options);
    const names = projects.flatMap(({ environment }) => environment ?? []);
    if (names.length > 0) note(`Checking ${names.join(", ")} in ${file}.`);
    return checkProjects(projects, (project) => checkProject(project, { ignore: options.ignore }));
  }
  const target = await openTarget(file, options);
  const live = options.live || options.sandbox;
  return checkProject(target.project, { live, profile: target.options.profile, ignore: options.ignore });
}

/** Plans and templates hold secrets, so their lines are never quoted. */
function quotableText(inputs: readonly Input[], file: string): string | undefined {
  const input = inputs.find((each) => each.file === file);
  return input?.kind === "spec" || input?.kind === "manifest" ? input.text : undefined;
}

export interface CheckCommandOptions extends AwsOptions, FindingsOptions {
  readonly live?: boolean;
  readonly env?: string;
  readonly source?: string | false;
}
