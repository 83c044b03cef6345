import { pending } from "../../../../facts/index.ts";
import { MOVED_ISSUER } from "../../identities.ts";
import {
  derived,
  INVALID,
  isList,
  isMarked,
  isSettled,
  listOf,
  MARK,
  numberOf,
  raise,
  settledText,
  textOf,
  UNSURE,
  type Value,
} from "../values.ts";
import type { Functions } from "./collections.ts";

export const TEXT_FUNCTIONS: Functions = {
  basename: (path) => settledText(path).replace(/\/+$/, "").replace(/^.*\//, ""),
  chomp: (text) => textOf(text).replace(/[\r\n]+$/, ""),
  cidrhost: (range, host) =>
    isMarked(range) ? derived("cidrhost", range, numberOf(host)) : addressIn(range, 32, host),
  cidrsubnet,
  endswith: (text, end) => settledText(text).endsWith(settledText(end)),
  format,
  formatlist,
  indent: (spaces, text) => textOf(text).replaceAll("\n", `\n${" ".repeat(numberOf(spaces))}`),
  join: (separator, ...lists) => lists.flatMap(listOf).map(textOf).join(textOf(separator)),
  lower: (text) => withOtherMarks(textOf(text), "lower").toLowerCase(),
  regex: (pattern, text) => matchesOf(pattern, text)[0] ?? raise(INVALID),
  regexall: matchesOf,
  replace,
  split,
  startswith: (text, start) => settledText(text).startsWith(settledText(start)),
  strcontains: (text, part) => settledText(text).includes(settledText(part)),
  substr,
  trimprefix: (text, prefix) => trimmed(textOf(text), settledText(prefix), "start"),
  trimspace: (text) => textOf(text).trim(),
  trimsuffix: (text, suffix) => trimmed(textOf(text), settledText(suffix), "end"),
  upper: (text) => settledText(text).toUpperCase(),
};

/** For text whose unknown words an operation may have changed. */
function withOtherMarks(text: string, operation: string, ...rest: Value[]): string {
  // An issuer's mark stands for what follows the scheme.
  const isSpared = (mark: string): boolean =>
    mark.endsWith(`.${MOVED_ISSUER}»`) || (operation === "https://" && mark.endsWith(".issuer»"));
  return text.replace(MARK, (mark) => (isSpared(mark) ? mark : derived(mark, operation, ...rest)));
}

function trimmed(text: string, part: string, side: "start" | "end"): string {
  if (side === "start" && text.startsWith(part)) return text.slice(part.length);
  if (side === "end" && text.endsWith(part)) return text.slice(0, text.length - part.length);
  const edge = side === "start" ? /^«[^»]*»/ : /«[^»]*»$/;
  return part.trim() === "" ? text : text.replace(edge, (mark) => withOtherMarks(mark, part, side));
}

/** Go's syntax differs from JavaScript's in flags and classes, which are left unevaluated. */
function patternOf(source: string): RegExp {
  if (/\[\[:|\\[AzpPQ]|\(\?[a-zA-OQ-Z]/.test(source)) return raise(UNSURE);
  try {
    return new RegExp(source.replaceAll("(?P<", "(?<"), "g");
  } catch {
    return raise(UNSURE);
  }
}

function matchesOf(pattern: Value, text: Value): Value[] {
  return [...settledText(text).matchAll(patternOf(settledText(pattern)))].map((match): Value => {
    if (match.groups)
      return Object.fromEntries(Object.entries(match.groups).map(([name, part]) => [name, part ?? null]));
    return match.length > 1 ? match.slice(1).map((part) => part ?? null) : match[0];
  });
}

/** While a pattern is applied, each mark is one private character, so that the pattern cannot cut it. */
const FIRST_PRIVATE = 0xe000;
const PRIVATE = /[\uE000-\uF8FF]/g;

/** A pattern that is found in the known parts is taken to be meant for them, as `https://` is in an issuer. */
function replace(value: Value, search: Value, replacement: Value): Value {
  const [text, wanted, given] = [textOf(value), settledText(search), textOf(replacement)];
  if (movesIssuer(text, wanted, given)) return pending(`${derived(text, wanted, given).slice(1, -1)}.${MOVED_ISSUER}`);
  const marks: string[] = [];
  if (text.search(PRIVATE) >= 0) return raise(UNSURE);
  const masked = text.replace(MARK, (mark) => String.fromCharCode(FIRST_PRIVATE + marks.push(mark) - 1));
  const result = /^\/.*\/$/s.test(wanted)
    ? masked.replace(
        patternOf(wanted.slice(1, -1)),
        given
          .replaceAll(/\$\{(\d+)\}/g, "$$$1")
          .replaceAll(/\$\{(\w+)\}/g, "$$<$1>")
          .replaceAll("$0", "$$&"),
      )
    : masked.replaceAll(wanted, () => given);
  if (result === masked) return withOtherMarks(text, wanted, given);
  return result.replace(PRIVATE, (letter) => marks[letter.charCodeAt(0) - FIRST_PRIVATE] ?? letter);
}

/** Issuers that share only what all do. */
const ISSUERS = [
  "oidc.eks.us-east-1.amazonaws.com/id/0123456789ABCDEF0123456789ABCDEF",
  "oidc.eks.ap-south-2.amazonaws.com/id/FEDCBA9876543210FEDCBA9876543210",
];

/** Whether the text is a cluster's issuer, and the replacement gives it another host, whatever its region and id. */
function movesIssuer(text: string, wanted: string, given: string): boolean {
  const scheme = /^(https:\/\/|)«[^»]*\.issuer»$/.exec(text)?.[1];
  return (
    scheme !== undefined &&
    ISSUERS.every((issuer) => {
      const result = textOf(replace(scheme + issuer, wanted, given));
      const [, host, path] = /^(?:https:\/\/)?([a-z][\w.-]+)(\/id\/\w+)$/.exec(result) ?? [];
      return path !== undefined && issuer.endsWith(path) && !issuer.endsWith(`${host}${path}`);
    })
  );
}

/** A mark may hold a single character such as `/`, but hardly a longer separator that the known parts hold. */
function split(separator: Value, value: Value): Value {
  const [by, text] = [settledText(separator), textOf(value)];
  const isSafe = !isMarked(text) || (by.length > 1 && text.includes(by) && !text.match(MARK)?.join().includes(by));
  return isSafe ? text.split(by) : raise(UNSURE);
}

function substr(value: Value, offset: Value, length: Value): Value {
  const rest = [...settledText(value)].slice(numberOf(offset));
  return rest.slice(0, numberOf(length) < 0 ? undefined : numberOf(length)).join("");
}

function format(pattern: Value, ...values: Value[]): Value {
  let next = 0;
  return textOf(pattern).replaceAll(/%(0\d+(?=d))?(.)/g, (_, width: string | undefined, verb: string) => {
    if (verb === "%") return "%";
    const value = values[next++];
    if (verb === "d") return String(numberOf(value)).padStart(Number(width ?? 0), "0");
    if (!"svq".includes(verb) || (typeof value === "object" && verb === "v")) return raise(UNSURE);
    return verb === "q" ? JSON.stringify(textOf(value)) : textOf(value);
  });
}

function formatlist(pattern: Value, ...values: Value[]): Value {
  const list = values.find(isList);
  if (!list) return isSettled(values) ? [format(pattern, ...values)] : raise(UNSURE);
  return list.map((_, index) =>
    format(pattern, ...values.map((value) => (isList(value) ? (value[index] ?? null) : value))),
  );
}

function cidrsubnet(range: Value, bits: Value, index: Value): Value {
  if (isMarked(range)) return derived("cidrsubnet", range, numberOf(bits), numberOf(index));
  const length = Number(settledText(range).split("/")[1]) + numberOf(bits);
  return `${addressIn(range, length, index)}/${length}`;
}

/** The first address of the `index`th block with this prefix length. IPv4 only. */
function addressIn(range: Value, length: number, index: Value): string {
  const text = settledText(range);
  if (text.includes(":") || numberOf(index) < 0) return raise(UNSURE);
  const parts = /^(\d+)\.(\d+)\.(\d+)\.(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? raise(INVALID);
  const size = 2 ** (32 - (parts.pop() ?? 0));
  const offset = numberOf(index) * 2 ** (32 - length);
  if (length > 32 || offset >= size) return raise(INVALID);
  const address = Math.floor(parts.reduce((sum, part) => sum * 256 + part) / size) * size + offset;
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join(".");
}
