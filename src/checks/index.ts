import type { Facts } from "../facts/index.ts";
import type { Finding, Report, Undecided } from "../values/finding.ts";
import { inWords } from "../values/in-words.ts";
import { CheckContext } from "./context.ts";
import { computeOf, computeSubject } from "./derive/compute.ts";
import { linksOf } from "./derive/links.ts";
import { groupBy } from "./derive/subjects.ts";
import { labelOf, type Rule, type Subject, type Verdict } from "./rule.ts";
import { RULES } from "./rules.ts";
import { unlisted } from "./unread.ts";

export type { Rule, Subject } from "./rule.ts";
export { RULES } from "./rules.ts";

export interface CheckOptions {
  /** Waivers, each `RULE` or `RULE:SUBJECT`. The subject may be given whole, without its kind, or by its address. */
  readonly ignore?: readonly string[];
  /** Without it, the end of a version's support is not judged. */
  readonly today?: Date;
}

export interface Result {
  readonly rule: Rule;
  readonly verdict: Verdict;
}

/** Runs every rule on the facts of one cluster, or of several. Errors come first. */
export function runChecks(facts: Facts | readonly Facts[], options: CheckOptions = {}): Report {
  return reportOn([facts].flat().flatMap((one) => resultsOf(one, options)));
}

/** Every verdict that is neither an echo nor waived. Choose among these: a report folds subjects together. */
export function resultsOf(facts: Facts, { today, ignore }: CheckOptions = {}): Result[] {
  const results = withoutEchoes(judge(new CheckContext(facts, today))).filter(
    ({ rule, verdict: { outcome, subject } }) =>
      outcome === "passed" ||
      !isWaived({ rule: rule.id, subject: labelOf(subject), location: subject.location }, ignore),
  );
  const hasCause = results.some(({ rule, verdict }) => verdict.outcome === "error" && rule.delays !== "nothing");
  return hasCause ? results.filter(({ rule, verdict }) => !(rule.isLastResort && mayEcho(verdict))) : results;
}

/**
 * The results on one piece of compute and on all that its nodes rest on, such as their role and their controller.
 * `kind` is `node pool`, `node group`, `Fargate profile`, `hybrid nodes` or `Auto Mode`, which stands for all its pools.
 * Empty if the facts do not hold it.
 */
export function resultsAbout(facts: Facts, results: readonly Result[], about: Subject): Result[] {
  const context = new CheckContext(facts);
  const isIt = (subject: Subject): boolean => labelOf(subject) === labelOf(about);
  const links = computeOf(context)
    .filter((compute) => (about.kind === "Auto Mode" ? compute.type === "auto-mode" : isIt(computeSubject(compute))))
    .map((compute) => linksOf(context, compute));
  return results.filter(({ verdict: { subject } }) => isIt(subject) || links.some((isLink) => isLink(subject)));
}

export function reportOn(results: readonly Result[]): Report {
  // Clusters that share a network or a role would each report its faults.
  const distinct = [...new Map(results.map((result) => [keyOf(result), result])).values()];
  return joinReports(foldRepeats(distinct).map(reportOf));
}

export function joinReports(reports: readonly Report[]): Report {
  const findings = reports.flatMap((report) => report.findings);
  return {
    findings: findings.toSorted((a, b) => Number(a.severity !== "error") - Number(b.severity !== "error")),
    undecided: reports.flatMap((report) => report.undecided),
    passed: reports.reduce((sum, report) => sum + report.passed, 0),
  };
}

export function findRule(id: string): Rule | undefined {
  return RULES.find((rule) => rule.id === id);
}

function judge(context: CheckContext): Result[] {
  return RULES.flatMap((rule) =>
    [...rule.check(context), ...unlisted(rule, context.facts)].map((verdict) => ({ rule, verdict })),
  );
}

function withoutEchoes(results: readonly Result[]): Result[] {
  const keys = (rule: string, subject: Subject): string[] =>
    [labelOf(subject), ...(subject.concerns ?? [])].map((name) => `${rule} ${name}`);
  const hidden = new Set(
    results
      .filter(({ verdict }) => verdict.outcome === "error")
      .flatMap(({ rule, verdict }) => rule.hides?.flatMap((echo) => keys(echo, verdict.subject)) ?? []),
  );
  return results.filter(
    ({ rule, verdict }) => !mayEcho(verdict) || !keys(rule.id, verdict.subject).some((k) => hidden.has(k)),
  );
}

/** A read that failed has a cause of its own. */
function mayEcho(verdict: Verdict): boolean {
  return verdict.outcome === "undecided" ? !verdict.isUnread : verdict.outcome !== "passed";
}

/** One cause that strikes several subjects alike, such as a subnet with no way out, is one finding. */
function foldRepeats(results: readonly Result[]): Result[] {
  const causeOf = ({ rule, verdict }: Result): string =>
    "message" in verdict ? `${rule.id} ${verdict.outcome} ${verdict.message}` : "";
  return [...groupBy(results, causeOf).values()].flatMap((alike) => {
    const [first, ...rest] = alike;
    const others = rest.map(({ verdict }) => labelOf(verdict.subject));
    if (
      !first ||
      !("message" in first.verdict) ||
      others.length === 0 ||
      others.includes(labelOf(first.verdict.subject))
    ) {
      return alike;
    }
    const message = `${first.verdict.message} The same holds for ${inWords(others)}.`;
    return { ...first, verdict: { ...first.verdict, message } };
  });
}

export function isWaived(
  { rule, subject, location }: Pick<Finding, "rule" | "subject" | "location">,
  waivers: readonly string[] = [],
): boolean {
  const isNamedBy = (words: string): boolean =>
    ` ${subject}`.endsWith(` ${words}`) || [location?.address, location?.construct].includes(words);
  return waivers.some(
    (waiver) => waiver === rule || (waiver.startsWith(`${rule}:`) && isNamedBy(waiver.slice(rule.length + 1))),
  );
}

function keyOf({ rule, verdict: { subject, ...verdict } }: Result): string {
  return JSON.stringify([rule.id, labelOf(subject), subject.location, verdict]);
}

function reportOf({ rule, verdict }: Result): Report {
  const [subject, { location }] = [labelOf(verdict.subject), verdict.subject];
  if (verdict.outcome === "passed") return { findings: [], undecided: [], passed: 1 };
  if (verdict.outcome === "undecided") {
    const open: Undecided = { rule: rule.id, subject, reason: verdict.reason };
    return { findings: [], undecided: [open], passed: 0 };
  }
  const { outcome: severity, message, fix } = verdict;
  const finding: Finding = { rule: rule.id, severity, subject, message, fix, ...(location && { location }) };
  return { findings: [finding], undecided: [], passed: 0 };
}
