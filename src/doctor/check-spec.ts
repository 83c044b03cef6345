import { joinReports } from "../checks/index.ts";
import type { Aws } from "../clients/aws/session.ts";
import { today } from "../clients/today.ts";
import type { Design } from "../design/design.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import { waiversOf } from "../project/waivers.ts";
import { foldShared, gathered } from "../spec/environments.ts";
import type { Report } from "../values/finding.ts";
import { isChart } from "../values/install.ts";
import { checkDesign } from "./check-design.ts";

export interface CheckOptions {
  /** Also read what the spec brings from the account. */
  readonly live?: boolean;
  readonly profile?: string;
  /** Findings to waive, besides the spec's own, as `RULE` or `RULE:SUBJECT`. */
  readonly ignore?: readonly string[];
}

export async function checkProject(project: Project, options: CheckOptions = {}): Promise<Report> {
  const design = designProject(project);
  if (!options.live) return checkInProject(project, design, options);
  const { connectAccount } = await import("../project/account.ts");
  return checkInProject(project, design, { ...options, aws: await connectAccount(project, options.profile) });
}

export async function checkInProject(
  project: Project,
  designed: Design,
  options: { ignore?: readonly string[]; aws?: Aws; render?: boolean },
): Promise<Report> {
  const ignore = waiversOf(project, options.ignore);
  const { design, unrendered } =
    options.render !== false && designed.installs.some(isChart)
      ? await (await import("../charts/rendered.ts")).renderCharts(project, designed)
      : { design: designed, unrendered: [] };
  const report = await checkDesign(design, { locate: project.locate, ignore, aws: options.aws, today: today() });
  const open = unrendered.map(({ name, reason }) => ({ rule: "resource-missing", subject: `chart ${name}`, reason }));
  return { ...report, undecided: [...open, ...report.undecided] };
}

export function needsOneEnvironment(options: { env?: string; live?: boolean; sandbox?: boolean }): boolean {
  return options.env !== undefined || Boolean(options.live || options.sandbox);
}

/** One report on all of a spec's environments. What holds for each of them is told once. */
export async function checkProjects(
  projects: readonly Project[],
  check: (project: Project) => Promise<Report>,
): Promise<Report> {
  gathered(projects, (project) => [designProject(project), waiversOf(project)]);
  const reports: Report[] = [];
  for (const project of projects) reports.push(inEnvironment(await check(project), project));
  const findings = foldShared(reports.map((report) => report.findings));
  return joinReports([{ ...joinReports(reports), findings }]);
}

function inEnvironment(report: Report, { environment }: Project): Report {
  if (environment === undefined) return report;
  return {
    ...report,
    findings: report.findings.map((finding) => ({ ...finding, location: { ...finding.location, environment } })),
    undecided: report.undecided.map((one) => ({ ...one, subject: `${one.subject} (in ${environment})` })),
  };
}
