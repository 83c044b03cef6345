import { type Fact, type Listing, type Thing, Unknown } from "../facts/index.ts";
import type { Location, Severity } from "../values/finding.ts";
import type { CheckContext } from "./context.ts";

export interface Rule {
  readonly id: string;
  /** One line that names the fault. */
  readonly summary: string;
  /** What people see. */
  readonly symptom: string;
  readonly cause: string;
  readonly fix: string;
  /** Rules whose findings are only echoes of this one's errors, where both concern the same thing. */
  readonly hides?: readonly string[];
  /** One verdict for each thing that the rule applies to. */
  check(scene: CheckContext): Iterable<Verdict>;
}

export interface Subject {
  readonly name: string;
  readonly location?: Location | undefined;
  /** Other subjects that the same cause would be reported under. */
  readonly concerns?: readonly string[];
}

export type Verdict = { readonly subject: Subject } & (
  | { readonly outcome: "passed" }
  | { readonly outcome: "undecided"; readonly reason: string }
  | { readonly outcome: Severity; readonly message: string; readonly fix: string }
);

export function passed(subject: Subject): Verdict {
  return { subject, outcome: "passed" };
}

export function error(subject: Subject, message: string, fix: string): Verdict {
  return { subject, outcome: "error", message, fix };
}

export function warning(subject: Subject, message: string, fix: string): Verdict {
  return { subject, outcome: "warning", message, fix };
}

export function undecided(subject: Subject, why: Unknown | string): Verdict {
  return { subject, outcome: "undecided", reason: why instanceof Unknown ? why.reason : why };
}

/** The one verdict that stands for several: the first error, else the first warning, else the first doubt. */
export function worstOf(subject: Subject, verdicts: readonly Verdict[]): Verdict {
  const first = (outcome: Verdict["outcome"]): Verdict | undefined => verdicts.find((each) => each.outcome === outcome);
  return first("error") ?? first("warning") ?? first("undecided") ?? passed(subject);
}

/** Why a fact is not known: the reader's reason, or else that the input does not show `what`. */
export function lacking(fact: Fact<unknown>, what: string): Unknown {
  return fact instanceof Unknown ? fact : new Unknown(`The input does not show ${what}.`);
}

/** Why a listing may hold more than it shows. */
export function gapIn(listing: Listing<unknown> | undefined, what: string): Unknown {
  return lacking(listing?.complete, what);
}

/** A thing as a subject. `name` is how findings, and waivers, call it. */
export function subjectOf(thing: Pick<Thing, "location">, name: string, concerns?: readonly string[]): Subject {
  return { name, location: thing.location, ...(concerns && { concerns }) };
}
