import { type CheckOptions, runChecks } from "../checks/index.ts";
import type { Aws } from "../clients/aws/session.ts";
import { today as currentDay } from "../clients/today.ts";
import type { Design } from "../design/design.ts";
import { broughtBy, type DesignOptions, factsOfDesign } from "../readers/design/index.ts";
import { type Finding, findingKey, type Report } from "../values/finding.ts";

export interface DesignCheckOptions extends CheckOptions, Pick<DesignOptions, "locate"> {
  /** With it, the things that the spec brings are read from the account. Without it they are undecided. */
  readonly aws?: Aws;
}

/** Judges the cluster that a design would give, before anything is created. */
export async function checkDesign(design: Design, options: DesignCheckOptions): Promise<Report> {
  const { aws, locate, ignore, today = currentDay() } = options;
  const brought = broughtBy(design);
  const surroundings =
    aws && brought.length > 0
      ? await (await import("../readers/live/index.ts")).readSurroundings(aws, brought)
      : undefined;
  const report = runChecks(factsOfDesign(design, { locate, surroundings }), { ignore, today });
  return surroundings?.facts.cluster ? excusing(report, runChecks(surroundings.facts, { today })) : report;
}

/** A fault that an existing cluster has already, in a thing that the spec does not name, must not block the spec. */
function excusing(report: Report, before: Report): Report {
  const old = new Set(before.findings.map(findingKey));
  const isOld = (finding: Finding): boolean => old.has(findingKey(finding)) && finding.location?.file === undefined;
  const excused = report.findings.filter(isOld).map(
    (finding): Finding => ({
      ...finding,
      severity: "warning",
      message: `${finding.message} It was so before this spec.`,
    }),
  );
  return { ...report, findings: [...report.findings.filter((finding) => !isOld(finding)), ...excused] };
}
