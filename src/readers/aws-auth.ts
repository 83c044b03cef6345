import { isSeq, LineCounter } from "yaml";
import { type AwsAuthData, type AwsAuthKey, type AwsAuthRow, type Fact, isPending, unknown } from "../facts/index.ts";
import type { Location } from "../values/finding.ts";
import { isSlipFor, misspellings } from "../values/spelling.ts";
import { at, isRecord, type Json, recordOf, textOf, textsOf } from "./json.ts";
import { parseYaml, TOO_DEEP, valueOfDocument } from "./yaml.ts";

const KEYS = ["mapRoles", "mapUsers", "mapAccounts"] as const;

type KeyName = (typeof KEYS)[number];

/** Gives the place of a key's text, or of one of its lines, counted from 1. */
export type LocateInKey = (key: KeyName, line?: number) => Location | undefined;

/** Reads the `data` of aws-auth as the authenticator does. A value may be an `Unknown`, or hold `pending()` marks. */
export function readAwsAuthData(data: Json, locate: LocateInKey = () => undefined): AwsAuthData {
  const read = (key: KeyName): Fact<AwsAuthKey | null> => readKey(key, data[key], (line) => locate(key, line));
  const misspelt = misspellings(Object.keys(data), KEYS);
  return {
    mapRoles: read("mapRoles"),
    mapUsers: read("mapUsers"),
    mapAccounts: read("mapAccounts"),
    ...(misspelt.length > 0 && { misspelt }),
  };
}

/** Whether an object is aws-auth, or would be but for a slip in its name or namespace. */
export function isMeantAsAwsAuth(object: Json): boolean {
  const name = textOf(at(object, "metadata", "name")) ?? "";
  if (object.kind !== "ConfigMap") return false;
  return name === "aws-auth" || (isSlipFor(name, "aws-auth") && KEYS.some((key) => key in recordOf(object.data)));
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
  // The authenticator's parser lets a later key override an earlier one, and reads only the first document.
  const {
    documents: [document],
    tooDeepAt,
  } = parseYaml(text, lineCounter);
  if (tooDeepAt !== undefined) return broken(`its ${TOO_DEEP}`, lineCounter.linePos(tooDeepAt).line);
  if (!document) return { rows: [], location: locate() };
  const [problem] = document.errors;
  if (problem) {
    const { line } = lineCounter.linePos(problem.pos[0]);
    return isPending(text) ? notYet : broken(`its line ${line} is not valid YAML`, line);
  }
  const [list, content] = [document.contents, valueOfDocument(document)];
  if ("problem" in content) return broken(content.problem);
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
  const misspelt = misspellings([...fields.keys()], ["username", "groups"]);
  return {
    ...(arn && { arn }),
    ...(username && { username }),
    groups: textsOf(groups),
    ...(misspelt.length > 0 && { misspelt }),
  };
}
