import { HawserError, messageOf } from "../../values/failure.ts";
import { type Json, recordOf } from "../json.ts";

const SIGNS = ["format_version", "terraform_version", "planned_values", "resource_changes", "@level"];

/** A plan or a state, or nothing if the text is another kind of input. One that is broken is refused. */
export function terraformDocument(text: string, file: string): Json | undefined {
  // In YAML a key starts its line, and JSON that a value holds does not count.
  if (!/^\s*[{[]/.test(text) && /^[\w-]+:\s/m.test(text)) return undefined;
  if (!SIGNS.some((key) => text.includes(`"${key}"`))) return undefined;
  const refuse = (problem: string): never => {
    throw new HawserError("input", `${file} ${problem}: write it again with \`tofu show -json PLAN\`.`);
  };
  if (/^\s*\{\s*"@level"/.test(text)) refuse("is the log of a run, not a plan");
  const document = recordOf(parse(text, refuse));
  // Another kind of file may hold such a key too, further down.
  if (!SIGNS.some((key) => key in document)) return undefined;
  if (Number.parseInt(String(document.format_version), 10) > 1) {
    throw new HawserError("input", `${file} is in a format newer than 1, which is the last that Hawser reads.`);
  }
  if (document.errored === true) refuse("is a plan that failed part of the way");
  if ("modules" in document) refuse("is a state of Terraform 0.11 or older");
  return document;
}

/** The parser's own message quotes the text around the fault, which may be a secret. */
function parse(text: string, refuse: (problem: string) => never): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (!text.trimStart().startsWith("{")) refuse("has other text before its JSON");
    const position = Number(/at position (\d+)/.exec(messageOf(error))?.[1] ?? Number.NaN);
    if (position >= text.trimEnd().length || messageOf(error).includes("end of JSON")) refuse("is cut short");
    const line = Number.isNaN(position) ? "" : ` on line ${text.slice(0, position).split("\n").length}`;
    return refuse(`is not valid JSON${line}`);
  }
}
