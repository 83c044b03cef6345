import { type Fact, type Listing, type Thing, Unknown, Unreadable, unreadIn } from "../facts/index.ts";
import type { Location, Severity } from "../values/finding.ts";
import type { Collection } from "./collections.ts";
import type { CheckContext } from "./context.ts";

export interface Rule {
  readonly id: string;
  /** One line that names the fault. */
  readonly summary: string;
  /** What people see. */
  readonly symptom: string;
  readonly cause: string;
  readonly fix: string;
  /**
   * What its errors keep from becoming healthy. An apply stops waiting only for an error that can be the cause.
   *
   * - `anything`: nodes or add-ons, whichever thing the error is about.
   * - `its subject`: only the thing that the error is about.
   */
  readonly delays: "anything" | "its subject" | "nothing";
  /** Where it finds the things that it applies to. Each that could not be read is an undecided check. */
  readonly judges: readonly Collection[];
  /** Rules whose findings are only echoes of this one's errors, where both concern the same thing. */
  readonly hides?: readonly string[];
  /** It tells symptoms, so its findings are left out beside any error that may be their cause. */
  readonly isLastResort?: true;
  /** One verdict for each thing that the rule applies to. */
  check(context: CheckContext): Iterable<Verdict>;
}

export interface Subject {
  /** Such as `node group` or `ServiceAccount`. Left out where the name says it all. */
  readonly kind?: string;
  /** With its namespace, if it has one: `kube-system/coredns`. */
  readonly name: string;
  readonly location?: Location | undefined;
  /** The labels of other subjects that the same cause would be reported under. */
  readonly concerns?: readonly string[];
}

export type Verdict = { readonly subject: Subject } & (
  | { readonly outcome: "passed" }
  | { readonly outcome: "undecided"; readonly reason: string; readonly isUnread: boolean }
  | { readonly outcome: Severity; readonly message: string; readonly fix: string }
);

export function passed(subject: Subject): Verdict {
  return { subject, outcome: "passed" };
}

/** A pass that rests on finding nothing wrong in these facts or listings, and so needs them read. */
export function passedIfRead(subject: Subject, ...sources: readonly unknown[]): Verdict {
  const gap = unreadIn(...sources);
  return gap ? undecided(subject, gap) : passed(subject);
}

export function error(subject: Subject, message: string, fix: string): Verdict {
  return { subject, outcome: "error", message, fix };
}

export function warning(subject: Subject, message: string, fix: string): Verdict {
  return { subject, outcome: "warning", message, fix };
}

export function undecided(subject: Subject, why: Unknown | string): Verdict {
  return {
    subject,
    outcome: "undecided",
    reason: why instanceof Unknown ? why.reason : why,
    isUnread: why instanceof Unreadable,
  };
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

export function subjectOf(
  thing: Pick<Thing, "location">,
  kind: string,
  name: string,
  concerns?: readonly string[],
): Subject {
  return { kind, name, location: thing.location, ...(concerns && { concerns }) };
}

/** How findings, and waivers, call a subject. */
export function labelOf({ kind, name }: Subject): string {
  return kind === undefined ? name : `${kind} ${name}`;
}
