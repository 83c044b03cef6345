import ipaddr from "ipaddr.js";
import { hasHidden } from "./hidden.ts";
import { matches } from "./pattern.ts";
import { every, type Truth, truthOf } from "./truth.ts";
import { patternOf, type Scope } from "./variables.ts";

/** Compares one value of a policy with one value of a request. */
type Comparison = (wanted: string, actual: string, scope: Scope) => Truth;

export interface Operator {
  readonly compare: Comparison;
  /** Holds when no value of the policy compares true. */
  readonly negated: boolean;
}

function text(wildcards: boolean, compare: (pattern: string, actual: string) => Truth): Comparison {
  return (wanted, actual, scope) => {
    const pattern = patternOf(wanted, scope, wildcards);
    return pattern === undefined ? "no" : compare(pattern, actual);
  };
}

function whenKnown(compare: (wanted: string, actual: string) => boolean): Comparison {
  return (wanted, actual) => (hasHidden(wanted + actual) ? "maybe" : truthOf(compare(wanted, actual)));
}

/** The six parts of an ARN are matched one by one, so a wildcard does not run over a colon. */
function matchesArn(pattern: string, arn: string): Truth {
  const [wanted, actual] = [arnParts(pattern), arnParts(arn)];
  if (!wanted || !actual) return matches(pattern, arn);
  return every([...wanted.entries()], ([index, part]) => matches(part, actual[index] ?? ""));
}

function arnParts(arn: string): string[] | undefined {
  const parts = arn.split(":");
  return parts.length < 6 ? undefined : [...parts.slice(0, 5), parts.slice(5).join(":")];
}

function inRange(range: string, address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  const cidr = range.includes("/") ? range : `${range}/${range.includes(":") ? 128 : 32}`;
  if (!ipaddr.isValidCIDR(cidr)) return false;
  const [network, prefix] = ipaddr.parseCIDR(cidr);
  return network.kind() === parsed.kind() && parsed.match(network, prefix);
}

function numberIn(value: string): number {
  return value.trim() === "" ? Number.NaN : Number(value);
}

/** ISO 8601, or seconds since the epoch. A time with no zone is UTC, not this machine's. */
function instantIn(value: string): number {
  if (/^\d{5,}$/.test(value)) return Number(value) * 1000;
  return Date.parse(/T[\d:.]+$/.test(value) ? `${value}Z` : value);
}

function pair(positive: string, negative: string, compare: Comparison): [string, Operator][] {
  return [
    [positive, { compare, negated: false }],
    [negative, { compare, negated: true }],
  ];
}

function ordered(family: string, read: (value: string) => number): [string, Operator][] {
  const by = (holds: (difference: number) => boolean): Comparison =>
    whenKnown((wanted, actual) => holds(read(actual) - read(wanted)));
  const isZero = by((difference) => difference === 0);
  return [
    ...pair(`${family}Equals`, `${family}NotEquals`, isZero),
    [`${family}LessThan`, { compare: by((difference) => difference < 0), negated: false }],
    [`${family}LessThanEquals`, { compare: by((difference) => difference <= 0), negated: false }],
    [`${family}GreaterThan`, { compare: by((difference) => difference > 0), negated: false }],
    [`${family}GreaterThanEquals`, { compare: by((difference) => difference >= 0), negated: false }],
  ];
}

const ignoringCase = text(false, (pattern, actual) => matches(pattern.toLowerCase(), actual.toLowerCase()));

export const OPERATORS: ReadonlyMap<string, Operator> = new Map([
  ...pair("StringEquals", "StringNotEquals", text(false, matches)),
  ...pair("StringEqualsIgnoreCase", "StringNotEqualsIgnoreCase", ignoringCase),
  ...pair("StringLike", "StringNotLike", text(true, matches)),
  // ArnEquals takes wildcards too: AWS documents the two as identical.
  ...pair("ArnEquals", "ArnNotEquals", text(true, matchesArn)),
  ...pair("ArnLike", "ArnNotLike", text(true, matchesArn)),
  ...pair("IpAddress", "NotIpAddress", whenKnown(inRange)),
  ...ordered("Numeric", numberIn),
  ...ordered("Date", instantIn),
  ["Bool", { compare: ignoringCase, negated: false }],
  ["BinaryEquals", { compare: whenKnown((wanted, actual) => wanted === actual), negated: false }],
]);
