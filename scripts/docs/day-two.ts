import { afterProse, table } from "./markdown.ts";
import { EFFECTS, type Effect, keysOf } from "./outcomes.ts";

function rowOf(effect: Effect): string[] {
  const [first = "", ...others] = keysOf(effect).map((key) => key.replaceAll(".[]", "[]"));
  const names = [first, ...others.map((key) => key.replace(/.*\./, ""))];
  return [names.map((name) => `\`${name}\``).join(", "), effect.outcomes.join(", or "), effect.note];
}

export function dayTwoPage(): string {
  return afterProse("docs/day-two.md", table(["Key", "Outcome", "Notes"], EFFECTS.map(rowOf)));
}
