import type { Report } from "../../values/finding.ts";
import type { Format } from "./options.ts";
import { sarifOf } from "./sarif.ts";
import { formatText, type TextOptions } from "./text.ts";

export { formatFinding, type TextOptions } from "./text.ts";

/** The report as it goes to stdout, without a last line break. */
export function formatReport(report: Report, format: Format = "text", options: TextOptions = {}): string {
  if (format === "text") return formatText(report, options);
  const { findings, undecided, passed } = report;
  return JSON.stringify(format === "sarif" ? sarifOf(report) : { findings, undecided, passed }, null, 2);
}
