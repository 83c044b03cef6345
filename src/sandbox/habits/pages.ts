import { randomUUID } from "node:crypto";
import type { HttpAnswer } from "../account/moto.ts";
import type { ParsedCall } from "../gateway/call.ts";
import { PAGINGS, type Paging } from "./figures.ts";

type Asked = Pick<ParsedCall, "service" | "action" | "input">;

interface Cut {
  readonly paging: Paging;
  readonly list: string;
  readonly token: string;
  /** How many of so many items the first page gets. */
  firstOf(count: number): number;
}

/** Longer than any client retries. */
const KEPT_MS = 300_000;

/** Ends a list's page early, and keeps the rest for whoever asks with the token. */
export class Pages {
  private readonly rests = new Map<string, HttpAnswer>();

  restFor(call: Asked): HttpAnswer | undefined {
    return this.rests.get(String(call.input[pagingOf(call)?.asks ?? ""]));
  }

  /** `draw` gives a number from 0 up to 1, which decides where. */
  firstPage(call: Asked, whole: HttpAnswer, draw: () => number): HttpAnswer {
    const paging = pagingOf(call);
    const list = paging?.lists[call.action];
    if (!paging || !list || whole.status !== 200 || namesIds(call)) return whole;
    const [text, token] = [String(whole.body), randomUUID()];
    const cut = { paging, list, token, firstOf: (count: number) => 1 + Math.floor(draw() * (count - 1)) };
    const [first, rest] = text.trimStart().startsWith("<") ? cutXml(text, cut) : cutJson(text, cut);
    if (!first || !rest) return whole;
    const { "content-length": _length, "x-amz-crc32": _sum, ...headers } = whole.headers;
    this.rests.set(token, { status: 200, headers, body: rest });
    setTimeout(() => this.rests.delete(token), KEPT_MS).unref();
    return { status: 200, headers, body: first };
  }
}

function pagingOf({ service, action }: Asked): Paging | undefined {
  return PAGINGS[service]?.find(({ lists }) => action in lists);
}

/** EC2 does not page the things that a call names. */
function namesIds({ service, input }: Asked): boolean {
  return service === "ec2" && Object.keys(input).some((name) => /^\w+(Id|Name)\.1$/.test(name));
}

function cutJson(text: string, { paging, list, token, firstOf }: Cut): string[] {
  const whole: Record<string, unknown> = JSON.parse(text);
  const items = whole[list];
  if (!Array.isArray(items) || items.length < 2) return [];
  const at = firstOf(items.length);
  return [
    JSON.stringify({ ...whole, [list]: items.slice(0, at), [paging.tells]: token }),
    JSON.stringify({ ...whole, [list]: items.slice(at) }),
  ];
}

/** It is cut as text, so that all else stays as it was written. */
function cutXml(text: string, { paging, list, token, firstOf }: Cut): string[] {
  const opening = text.indexOf(`<${list}>`);
  const start = opening + list.length + 2;
  const ends = opening < 0 ? [] : itemEnds(text, start);
  if (ends.length < 2) return [];
  const at = ends[firstOf(ends.length) - 1];
  const own = new RegExp(`<(${paging.tells}|IsTruncated)(/>|>[^<]*</\\1>)`, "g");
  const marks = `${paging.isFlagged ? "<IsTruncated>true</IsTruncated>" : ""}<${paging.tells}>${token}</${paging.tells}>`;
  return [
    text.slice(0, opening).replace(own, "") +
      marks +
      text.slice(opening, at) +
      text.slice(ends.at(-1)).replace(own, ""),
    text.slice(0, start) + text.slice(at),
  ];
}

/** Where each child ends, of the element whose content starts here. */
function itemEnds(text: string, start: number): number[] {
  const ends: number[] = [];
  let depth = 0;
  for (const { 0: tag, index } of text.slice(start).matchAll(/<[^>]+>/g)) {
    if (!tag.endsWith("/>")) depth += tag.startsWith("</") ? -1 : 1;
    if (depth < 0) break;
    if (depth === 0) ends.push(start + index + tag.length);
  }
  return ends;
}
