import { isSeq, LineCounter, parseDocument } from "yaml";
import { type AwsAuthData, type AwsAuthKey, type AwsAuthRow, type Fact, isPending, unknown } from "../facts/index.ts";
import type { Location } from "../values/finding.ts";
import { isRecord, type Json, textsOf } from "./json.ts";
import { valueOfDocument, YAML_OPTIONS } from "./yaml.ts";

type KeyName = "mapRoles" | "mapUsers" | "mapAccounts";

/** Gives the place of a key's text, or of one of its lines, counted from 1. */
export type LocateInKey = (key: KeyName, line?: number) => Location | undefined;

/** Reads the `data` of aws-auth as the authenticator does. A value may be an `Unknown`, or hold `pending()` marks. */
export function readAwsAuthData(data: Json, locate: LocateInKey = () => undefined): AwsAuthData {
  const read = (key: KeyName): Fact<AwsAuthKey | null> => readKey(key, data[key], (line) => locate(key, line));
  return { mapRoles: read("mapRoles"), mapUsers: read("mapUsers"), mapAccounts: read("mapAccounts") };
}

function readKey(
  key: KeyName,
  text: unknown,
  locate: (line?: number) => Location | undefined,
): Fact<AwsAuthKey | null> {
  const broken = (syntaxError: string, line?: number): AwsAuthKey => ({
    rows: [],
    syntaxError,
    location: locate(line),
  });
  const notYet = unknown(`The ${key} of aws-auth is not known until the apply.`);
  if (text === undefined || text === null) return null;
  if (Array.isArray(text) || isRecord(text)) return broken('it must be text that holds a list: put "|" after its name');
  if (typeof text !== "string") return typeof text === "object" ? (text as Fact<null>) : broken("it is not a list");

  const lineCounter = new LineCounter();
  // The authenticator's parser lets a later key override an earlier one.
  const document = parseDocument(text, { ...YAML_OPTIONS, lineCounter });
  const [problem] = document.errors;
  if (problem) {
    const { line } = lineCounter.linePos(problem.pos[0]);
    return isPending(text) ? notYet : broken(`its line ${line} is not valid YAML`, line);
  }
  const [list, content] = [document.contents, valueOfDocument(document)];
  if (!content) return broken("a value starts with *, which makes it a YAML alias: quote it");
  if (content.value === null) return { rows: [], location: locate() };
  if (!isSeq(list)) return isPending(text) ? notYet : broken("it is not a list", 1);
  if (key === "mapAccounts") return { rows: [], location: locate() };

  const rows: AwsAuthRow[] = [];
  for (const [index, value] of (content.value as unknown[]).entries()) {
    const { line } = lineCounter.linePos(list.items[index]?.range[0] ?? 0);
    const row = readRow(value ?? {}, key === "mapRoles" ? "rolearn" : "userarn");
    if (typeof row !== "string") rows.push({ ...row, location: locate(line) });
    else return isPending(JSON.stringify(value)) ? notYet : broken(`row ${index + 1} ${row}`, line);
  }
  return { rows, location: locate() };
}

/** The row, or what is wrong with it. The authenticator decodes rows with Go's JSON, which ignores the case of names. */
function readRow(value: unknown, arnField: string): AwsAuthRow | string {
  if (!isRecord(value)) return "is not a map of fields";
  const fields = new Map(Object.entries(value).map(([name, field]) => [name.toLowerCase(), field ?? undefined]));
  const [arn, username, groups = []] = [arnField, "username", "groups"].map((name) => fields.get(name));
  if (arn !== undefined && typeof arn !== "string") return `has a ${arnField} that is not text`;
  if (username !== undefined && typeof username !== "string") return "has a username that is not text: quote it";
  if (!Array.isArray(groups)) return "has groups that are not a list";
  return { ...(arn && { arn }), ...(username && { username }), groups: textsOf(groups) };
}
