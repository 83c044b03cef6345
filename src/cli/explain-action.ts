import { RULES, type Rule } from "../checks/index.ts";
import { requireRule } from "../project/waivers.ts";
import { paragraphs } from "./paragraphs.ts";
import { print } from "./terminal.ts";

export function explain(id: string | undefined): void {
  print(id === undefined ? listOfRules() : paragraphs(explanationOf(requireRule(id)), process.stdout));
}

function listOfRules(): string {
  const width = Math.max(...RULES.map(({ id }) => id.length));
  return RULES.map(({ id, summary }) => `${id.padEnd(width)}  ${summary}`).join("\n");
}

function explanationOf({ id, summary, symptom, cause, fix }: Rule): string {
  return [
    `${id}: ${summary}.`,
    `Symptom: ${symptom}`,
    `Cause: ${cause}`,
    `Fix: ${fix}`,
    `To waive it, pass --ignore ${id}[:SUBJECT], or list it under "ignore" in the spec.`,
  ].join("\n\n");
}
