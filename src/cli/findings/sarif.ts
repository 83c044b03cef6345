import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../../package.json" with { type: "json" };
import { RULES, type Rule } from "../../checks/index.ts";
import type { Finding, Location, Report } from "../../values/finding.ts";

/** SARIF 2.1.0. Undecided checks are notifications, so that code scanning raises no alert for them. */
export function sarifOf(report: Report): object {
  const notifications = report.undecided.map(({ rule, subject, reason }) => ({
    level: "note",
    message: { text: `${subject}: ${reason}` },
    associatedRule: { id: rule },
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "hawser", version: manifest.version, rules: RULES.map(descriptorOf) } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
        results: report.findings.map(resultOf),
        properties: { passed: report.passed },
      },
    ],
  };
}

function descriptorOf(rule: Rule): object {
  return {
    id: rule.id,
    shortDescription: { text: rule.summary },
    fullDescription: { text: rule.cause },
    help: { text: `Symptom: ${rule.symptom}\nFix: ${rule.fix}` },
  };
}

function resultOf(finding: Finding): object {
  return {
    ruleId: finding.rule,
    level: finding.severity,
    message: { text: `${finding.subject}: ${finding.message} Fix: ${finding.fix}` },
    locations: [locationOf(finding.location ?? {}, finding.subject)],
  };
}

function locationOf({ file, line, column, address }: Location, subject: string): object {
  const logicalLocations = [{ name: subject, fullyQualifiedName: address ?? subject }];
  if (!file) return { logicalLocations };
  const uri = isAbsolute(file) ? pathToFileURL(file).href : file.split(sep).map(encodeURIComponent).join("/");
  // GitHub's code scanning wants a line in every result.
  const region = { startLine: line ?? 1, startColumn: column };
  return { physicalLocation: { artifactLocation: { uri }, region }, logicalLocations };
}
