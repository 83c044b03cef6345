import { pending, type Unknown } from "../../facts/index.ts";
import { formatCidr, parseCidr, subnetOf } from "../../values/cidr.ts";
import { arrayOf, textOf } from "../json.ts";
import { Encoded, FROM_OUTSIDE, isFromOutside, outside } from "./values.ts";

/** Far above what any property takes. It stops texts that double at each step. */
const LONGEST_TEXT = 2 ** 20;
const MOST_SUBNETS = 256;

/** `source` names the call, for a result that cannot be known. */
type PureFunction = (argument: unknown, source: string) => unknown;

/** The intrinsic functions that need only their evaluated argument. */
export const PURE_FUNCTIONS: ReadonlyMap<string, PureFunction> = new Map<string, PureFunction>([
  ["Fn::Base64", (value, source) => new Encoded(asText(value, source))],
  ["Fn::Cidr", cidr],
  // Every region has two zones, and nearly all have three. A template that asks for more knows its region.
  ["Fn::GetAZs", () => Array.from({ length: 6 }, (_, index) => pending(`zone.${index}`))],
  ["Fn::Join", join],
  ["Fn::Length", (list, source) => (Array.isArray(list) ? String(list.length) : outside(source))],
  ["Fn::Select", select],
  ["Fn::Split", split],
  ["Fn::ToJsonString", (value, source) => (isFromOutside(value) ? outside(source) : JSON.stringify(value))],
]);

export function asText(value: unknown, source: string): string {
  return textOf(value) ?? outside(source);
}

export function joined(pieces: readonly string[], separator: string, source: string): string {
  const length = pieces.reduce((sum, piece) => sum + piece.length + separator.length, 0);
  return length > LONGEST_TEXT ? outside(source) : pieces.join(separator);
}

function join(argument: unknown, source: string): string {
  const [separator, list] = arrayOf(argument);
  if (!Array.isArray(list)) return outside(source);
  return joined(
    list.map((item, index) => asText(item, `${source}.${index}`)),
    textOf(separator) ?? "",
    source,
  );
}

function select(argument: unknown, source: string): unknown {
  const [index, list] = arrayOf(argument);
  return arrayOf(list)[Number(textOf(index))] ?? outside(source);
}

function split(argument: unknown): unknown {
  const [separator, whole] = arrayOf(argument).map(textOf);
  if (!separator || whole === undefined || isFromOutside(whole)) return FROM_OUTSIDE;
  const pieces = whole.split(separator);
  // A cut through a mark would leave halves that pass for known text.
  return pieces.some((piece) => piece.split("«").length !== piece.split("»").length) ? FROM_OUTSIDE : pieces;
}

function cidr(argument: unknown): string[] | Unknown {
  const [block = "", count, hostBits] = arrayOf(argument).map(textOf);
  const range = parseCidr(block);
  const bits = 32 - Number(hostBits) - (range?.prefix ?? 32);
  if (!range || !(bits >= 0 && Number(count) <= MOST_SUBNETS)) return FROM_OUTSIDE;
  return Array.from({ length: Number(count) }, (_, index) => formatCidr(subnetOf(range, bits, index)));
}
