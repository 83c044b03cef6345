import type { Aws } from "../clients/aws/session.ts";
import type { Design } from "../design/design.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import { waiversOf } from "../project/waivers.ts";
import type { Report } from "../values/finding.ts";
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

export function checkInProject(
  project: Project,
  design: Design,
  options: { ignore?: readonly string[]; aws?: Aws },
): Promise<Report> {
  const ignore = waiversOf(project, options.ignore);
  return checkDesign(design, { locate: project.locate, ignore, aws: options.aws, today: new Date() });
}
