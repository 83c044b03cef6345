import { readFileSync } from "node:fs";
import { table } from "./markdown.ts";
import { EFFECTS, type Effect, keysOf } from "./outcomes.ts";

const MARK = "<!-- `npm run docs` writes the rest of this page. -->";

function rowOf(effect: Effect): string[] {
  const [first = "", ...others] = keysOf(effect).map((key) => key.replaceAll(".[]", "[]"));
  const names = [first, ...others.map((key) => key.replace(/.*\./, ""))];
  return [names.map((name) => `\`${name}\``).join(", "), effect.outcomes.join(", or "), effect.note];
}

export function dayTwoPage(): string {
  const [prose] = readFileSync("docs/day-two.md", "utf8").split(MARK);
  return `${prose}${MARK}\n\n${table(["Key", "Outcome", "Notes"], EFFECTS.map(rowOf))}\n`;
}
