import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isNode, isSeq, Pair, parseDocument, Scalar, stringify, YAMLMap, YAMLSeq } from "yaml";
import { HawserError, messageOf } from "../../values/failure.ts";

export const AUTH_LISTS = ["mapRoles", "mapUsers", "mapAccounts"] as const;
export type AuthList = (typeof AUTH_LISTS)[number];
export type AuthData = Readonly<Record<string, string>>;

export interface Login {
  readonly username: string;
  readonly groups: readonly string[];
}

export interface Row extends Login {
  /** An ARN or, with an empty login, an account's id. */
  readonly principal: string;
}

const ARN_KEYS = { mapRoles: "rolearn", mapUsers: "userarn" } as const;
/** With the failsafe schema every scalar stays the text that it was, so an account keeps its leading zero. */
const READING: Parameters<typeof parseDocument>[1] = {
  schema: "failsafe",
  customTags: ["null"],
  merge: true,
  uniqueKeys: false,
  logLevel: "error",
};

export function rowsIn(data: AuthData, list: AuthList): Row[] {
  return parse(data, list).rows;
}

/** The row that counts: the authenticator ignores letter case, and takes the last of several. */
export function indexOfRow(rows: readonly Row[], principal: string): number {
  return rows.findLastIndex((row) => row.principal.toLowerCase() === principal.toLowerCase());
}

/** Gives the principal's row this login, in place, or adds one at the end. */
export function withRow(data: AuthData, list: AuthList, row: Row): AuthData {
  const { document, items, rows } = parse(data, list);
  const index = indexOfRow(rows, row.principal);
  // A list that another tool wrote as JSON stays JSON.
  const text = (value: string): Scalar => scalar(value, items.flow === true);
  const current = items.items[index];
  if (list === "mapAccounts") {
    if (index < 0) items.add(scalar(row.principal, true));
  } else {
    const node = isMap(current) ? current : new YAMLMap();
    if (node !== current) node.add(new Pair(text(ARN_KEYS[list]), text(row.principal)));
    const groups = new YAMLSeq();
    groups.items = row.groups.map(text);
    setField(node, text("username"), row.username ? text(row.username) : undefined);
    setField(node, text("groups"), row.groups.length > 0 ? groups : undefined);
    items.items[index < 0 ? rows.length : index] = node;
  }
  const principal = isMap(current) ? (rows[index]?.principal ?? row.principal) : row.principal;
  const expected = { principal, username: row.username, groups: row.groups };
  return written(data, list, document, index < 0 ? [...rows, expected] : rows.with(index, expected));
}

export function withoutRows(data: AuthData, list: AuthList, goes: (row: Row, index: number) => boolean): AuthData {
  const { document, items, rows } = parse(data, list);
  const gone = rows.map(goes);
  if (!gone.includes(true)) return data;
  // A comment above a row may be about the rows that follow, so it moves on to the next.
  for (const [index, item] of items.items.entries()) {
    if (!gone[index] || !isNode(item) || !item.commentBefore) continue;
    const next = items.items[index + 1];
    if (isNode(next)) next.commentBefore = joined(item.commentBefore, next.commentBefore);
    else items.comment = joined(item.commentBefore, items.comment);
  }
  items.items = items.items.filter((_, index) => !gone[index]);
  const staying = rows.filter((_, index) => !gone[index]);
  return written(data, list, document, staying);
}

function parse(data: AuthData, list: AuthList): { document: Document; items: YAMLSeq; rows: Row[] } {
  const document: Document = parseDocument(data[list]?.replace(/^\uFEFF/, "") ?? "", READING);
  let value: unknown;
  try {
    if (document.errors[0]) throw document.errors[0];
    value = document.toJS();
  } catch (error) {
    throw broken(list, messageOf(error).split(/:?\n/)[0] ?? "");
  }
  if (value !== null && !Array.isArray(value)) throw broken(list, "it is not a list");
  const items = isSeq(document.contents) ? document.contents : new YAMLSeq();
  if (items.items.length === 0) items.flow = false;
  document.contents = items;
  const entries: unknown[] = Array.isArray(value) ? value : [];
  return { document, items, rows: entries.map((entry, index) => rowOf(list, entry, index + 1)) };
}

function rowOf(list: AuthList, entry: unknown, position: number): Row {
  if (entry === null) return { principal: "", username: "", groups: [] };
  if (list === "mapAccounts") {
    if (typeof entry !== "string") throw broken(list, `item ${position} is not an account's id`);
    return { principal: entry, username: "", groups: [] };
  }
  if (typeof entry !== "object" || Array.isArray(entry)) throw broken(list, `item ${position} has no fields`);
  // The authenticator reads `roleARN` as `rolearn`.
  const fields = Object.entries(entry ?? {}).filter(([, value]) => value !== null);
  const named = Object.fromEntries(fields.map(([key, value]) => [key.toLowerCase(), value]));
  const { [ARN_KEYS[list]]: principal = "", username = "", groups = [] } = named;
  if (!Array.isArray(groups)) throw broken(list, `the groups of item ${position} are not a list`);
  if ([principal, username, ...groups].every((text) => typeof text === "string"))
    return { principal, username, groups };
  throw broken(list, `item ${position} has a list or a map where text belongs; quote a value that starts with {{`);
}

function written(data: AuthData, list: AuthList, document: Document, expected: readonly Row[]): AuthData {
  const { [list]: before = "", ...others } = data;
  try {
    const indentSeq = /^( +)groups:\r?\n\1 +- /m.test(before);
    const text = document.toString({ lineWidth: 0, indentSeq, flowCollectionPadding: false });
    const next = text === "[]\n" ? others : { ...others, [list]: text };
    if (isDeepStrictEqual(rowsIn(next, list), expected)) return next;
  } catch {
    // An alias has lost its anchor, which is reported below.
  }
  throw new HawserError(
    "operation",
    `${list} in aws-auth ties rows together with YAML anchors, so this row cannot be changed alone. Write them out in full with \`kubectl -n kube-system edit configmap aws-auth\`.`,
  );
}

function setField(node: YAMLMap, key: Scalar, value: unknown): void {
  const pair = node.items.find((item) => String(item.key).toLowerCase() === key.value);
  if (value === undefined) node.items = node.items.filter((item) => item !== pair);
  else if (!pair) node.add(new Pair(key, value));
  else if (JSON.stringify(pair.value) !== JSON.stringify(value)) pair.value = value;
}

/** Quoted wherever the authenticator's YAML 1.1 would read anything but this text. */
function scalar(value: string, quoted: boolean): Scalar {
  const node = new Scalar(value);
  const plain = !quoted && stringify(value, { version: "1.1", lineWidth: 0 }) === `${value}\n`;
  node.type = plain ? Scalar.PLAIN : Scalar.QUOTE_DOUBLE;
  return node;
}

function joined(first: string, second: string | null | undefined): string {
  return second ? `${first}\n${second}` : first;
}

function broken(list: AuthList, reason: string): HawserError {
  return new HawserError(
    "operation",
    `${list} in aws-auth does not parse (${reason}), so EKS ignores all its rows and Hawser will not write over it. Mend it with \`kubectl -n kube-system edit configmap aws-auth\`.`,
  );
}
