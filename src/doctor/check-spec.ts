import type { Aws } from "../clients/aws/session.ts";
import type { Design } from "../design/design.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import { waiversOf } from "../project/waivers.ts";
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
  const report = await checkDesign(design, { locate: project.locate, ignore, aws: options.aws, today: new Date() });
  const open = unrendered.map(({ name, reason }) => ({ rule: "resource-missing", subject: `chart ${name}`, reason }));
  return { ...report, undecided: [...open, ...report.undecided] };
}
