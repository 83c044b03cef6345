import { HawserError } from "../../values/failure.ts";
import { type Json, recordOf } from "../json.ts";

const SIGNS = /"(format_version|terraform_version|planned_values|resource_changes|@module)"\s*:/;

/** Tells Terraform's JSON from the other inputs of `check`, even if it does not parse. */
export function isTerraform(text: string): boolean {
  return SIGNS.test(text);
}

/** The parser's own message quotes the text around the fault, which may be a secret. */
export function parseTerraform(text: string, file: string): Json {
  const refuse = (problem: string): never => {
    throw new HawserError("input", `${file} ${problem}: write it again with \`tofu show -json PLAN\`.`);
  };
  if (/^\s*\{\s*"@level"/.test(text)) refuse("is the log of a run, not a plan");
  const document = recordOf(parse(text, refuse));
  if (Number.parseInt(String(document.format_version), 10) > 1) {
    throw new HawserError("input", `${file} is in a format newer than 1, which is the last that Hawser reads.`);
  }
  if (document.errored === true) refuse("is a plan that failed part of the way");
  if ("modules" in document) refuse("is a state of Terraform 0.11 or older");
  return document;
}

function parse(text: string, refuse: (problem: string) => never): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!text.trimStart().startsWith("{")) refuse("has other text before its JSON");
    const position = Number(/at position (\d+)/.exec((error as Error).message)?.[1] ?? Number.NaN);
    if (position >= text.trimEnd().length || /end of JSON/.test((error as Error).message)) refuse("is cut short");
    const line = Number.isNaN(position) ? "" : ` on line ${text.slice(0, position).split("\n").length}`;
    return refuse(`is not valid JSON${line}`);
  }
}
