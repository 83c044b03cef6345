import { HawserError, messageOf } from "../values/failure.ts";
import { listOf, type Policy, type PolicyDocument, type Principal, type Statement } from "./policy.ts";

const LISTS = ["Action", "NotAction", "Resource", "NotResource"];
const PRINCIPALS = ["Principal", "NotPrincipal"];
const ELEMENTS = new Set(["Sid", "Effect", "Condition", ...LISTS, ...PRINCIPALS]);

/** Reads a document from an object, from JSON, or from the URL-encoded JSON that IAM returns. Throws if malformed. */
export function parsePolicy(source: unknown): PolicyDocument {
  const document = objectIn(typeof source === "string" ? decode(source) : source, "the policy");
  if (document.Statement === undefined) refuse("the policy has no Statement");
  const statements = listOf(document.Statement).map((entry, index) => statementIn(entry, `statement ${index + 1}`));
  // YAML 1.1 reads an unquoted 2012-10-17 as a date.
  const version = document.Version instanceof Date ? document.Version.toISOString().slice(0, 10) : document.Version;
  return { ...(typeof version === "string" && { Version: version }), Statement: statements };
}

/** As `parsePolicy`, but a malformed document becomes an unreadable policy. */
export function readPolicy(name: string, source: unknown): Policy {
  try {
    return { name, document: parsePolicy(source) };
  } catch (error) {
    return { name, unreadable: messageOf(error) };
  }
}

function refuse(problem: string): never {
  throw new HawserError("input", problem);
}

function decode(source: string): unknown {
  const text = source.trim();
  try {
    return JSON.parse(text.startsWith("%") ? decodeURIComponent(text) : text);
  } catch {
    // The parser's own message quotes the text, which may come from a plan that holds secrets.
    return refuse("the policy is not valid JSON");
  }
}

function objectIn(value: unknown, what: string): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Array.isArray(value)) refuse(`${what} must be an object`);
  // Terraform's jsonencode writes an omitted element as null.
  return Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null && entry !== undefined));
}

function requireAll(value: unknown, types: readonly string[], what: string): void {
  if (!listOf(value).every((entry) => types.includes(typeof entry)))
    refuse(`${what} must be a string or a list of them`);
}

function statementIn(value: unknown, where: string): Statement {
  const statement = objectIn(value, where);
  const stranger = Object.keys(statement).find((key) => !ELEMENTS.has(key));
  if (stranger) refuse(`${where} has the unknown element ${stranger}`);
  if (statement.Effect !== "Allow" && statement.Effect !== "Deny") refuse(`${where} needs an Effect of Allow or Deny`);
  if (!("Action" in statement || "NotAction" in statement)) refuse(`${where} needs an Action or a NotAction`);
  for (const key of ["Action", "Resource", "Principal"]) {
    if (key in statement && `Not${key}` in statement) refuse(`${where} has both ${key} and Not${key}`);
  }
  for (const key of LISTS) requireAll(statement[key], ["string"], `${key} in ${where}`);
  for (const key of PRINCIPALS) {
    if (key in statement) statement[key] = principalIn(statement[key], `${key} in ${where}`);
  }
  if ("Condition" in statement) statement.Condition = conditionIn(statement.Condition, where);
  return statement as unknown as Statement;
}

function conditionIn(value: unknown, where: string): Record<string, unknown> {
  const operators = Object.entries(objectIn(value, `Condition in ${where}`)).map(([operator, given]) => {
    const keys = objectIn(given, `${operator} in ${where}`);
    for (const [key, values] of Object.entries(keys))
      requireAll(values, ["string", "number", "boolean"], `${key} in ${where}`);
    return [operator, keys];
  });
  return Object.fromEntries(operators);
}

function principalIn(value: unknown, what: string): Principal {
  if (value === "*") return value;
  const entries = Object.entries(objectIn(value, what)).map(([kind, names]) => {
    requireAll(names, ["string", "number"], what);
    // An account that was typed as a number has lost its leading zeros.
    return [kind, listOf(names).map((name) => (typeof name === "number" ? String(name).padStart(12, "0") : name))];
  });
  return Object.fromEntries(entries);
}
