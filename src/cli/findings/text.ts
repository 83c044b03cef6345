import { findRule } from "../../checks/index.ts";
import { formatAddress } from "../../spec/faults.ts";
import type { Finding, Location, Report, Undecided } from "../../values/finding.ts";
import { type Colors, colorsFor } from "../terminal.ts";
import { visibleLine } from "../visible.ts";
import { widthOf, wrap } from "./wrap.ts";

export interface TextOptions {
  /** By default, those of stdout. */
  readonly colors?: Colors;
  /** Gives the text of a file whose lines may be quoted. Never give a plan's, since plans hold secrets. */
  readonly sourceOf?: (file: string) => string | undefined;
  /** Lists every undecided check, rather than the first few reasons. */
  readonly verbose?: boolean;
}

const REASONS_SHOWN = 5;
const LONGEST_QUOTE = 160;

export function formatText(report: Report, options: TextOptions): string {
  const colors = options.colors ?? colorsFor(process.stdout);
  return [
    ...report.findings.map((finding) => formatFinding(finding, options)),
    ...(report.undecided.length > 0 ? [formatUndecided(report.undecided, colors, options.verbose)] : []),
    `${colors.dim("Rights are judged without service control policies, which Hawser cannot see.")}\n${counts(report)}`,
  ].join("\n\n");
}

export function formatFinding(finding: Finding, options: TextOptions = {}): string {
  const colors = options.colors ?? colorsFor(process.stdout);
  const paint = finding.severity === "error" ? colors.red : colors.yellow;
  const symptom = findRule(finding.rule)?.symptom;
  const paragraph = (text: string): string => wrap(visibleLine(text), widthOf(process.stdout), "  ");
  return [
    `${paint(colors.bold(finding.severity))} ${colors.bold(visibleLine(finding.subject))} ${colors.dim(`[${finding.rule}]`)}`,
    ...placeOf(finding.location, options).map((line) => colors.dim(`  ${visibleLine(line)}`)),
    paragraph(finding.message),
    ...(symptom && finding.severity === "error" ? [paragraph(`Symptom: ${symptom}`)] : []),
    paragraph(`Fix: ${finding.fix}`),
  ].join("\n");
}

function placeOf(location: Location = {}, options: TextOptions): string[] {
  const { file, line, column } = location;
  const position = file && [file, line, line && column].filter(Boolean).join(":");
  const place = [position, location.construct ?? formatAddress(location)].filter(Boolean).join("  ");
  const quoted = file && line ? options.sourceOf?.(file)?.split(/\r?\n/)[line - 1]?.trim() : undefined;
  return [
    ...(place ? [place] : []),
    ...(quoted && quoted.length <= LONGEST_QUOTE ? [`${line} | ${withoutPassword(quoted)}`] : []),
  ];
}

function withoutPassword(line: string): string {
  return line.replaceAll(/\/\/\S*@/g, "//***@");
}

function formatUndecided(undecided: readonly Undecided[], colors: Colors, verbose = false): string {
  const byReason = new Map<string, string[]>();
  for (const { rule, subject, reason } of undecided) {
    byReason.set(reason, [...(byReason.get(reason) ?? []), verbose ? `${subject} [${rule}]` : rule]);
  }
  const shown = [...byReason].slice(0, verbose ? undefined : REASONS_SHOWN);
  const lines = shown.flatMap(([reason, checks]) =>
    verbose ? [reason, ...checks.map((check) => `  ${check}`)] : [`${reason} [${[...new Set(checks)].join(", ")}]`],
  );
  if (byReason.size > shown.length) lines.push(`And ${byReason.size - shown.length} more: --verbose lists them all.`);
  const width = widthOf(process.stdout);
  const body = lines.map((line) => colors.dim(wrap(visibleLine(line), width, "  ")));
  return [colors.bold("undecided"), ...body].join("\n");
}

function counts({ findings, undecided, passed }: Report): string {
  const failed = findings.filter((finding) => finding.severity === "error").length;
  const warnings = findings.length - failed;
  const warned = warnings > 0 ? `, ${warnings} ${warnings === 1 ? "warning" : "warnings"}` : "";
  return `${passed} passed, ${failed} failed${warned}, ${undecided.length} undecided.`;
}
