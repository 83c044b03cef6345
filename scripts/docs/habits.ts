import { RATES, SPANS, type Span } from "../../src/sandbox/habits/figures.ts";
import { afterProse, table } from "./markdown.ts";

function spanRow({ what, seconds, isUnscaled, source }: Span): string[] {
  return [what, [...new Set(seconds)].join(" to "), isUnscaled ? "No" : "Yes", source];
}

/** Services that have the same limit share a row. */
function rateRows(): string[][] {
  const services = new Map<string, string[]>();
  for (const { service, what, burst, perSecond, source } of RATES) {
    const cells = [what, burst, perSecond, source].join("\n");
    services.set(cells, [...(services.get(cells) ?? []), `\`${service}\``]);
  }
  return [...services].map(([cells, names]) => [names.join(", "), ...cells.split("\n")]);
}

export function habitsPage(): string {
  const parts = [
    "## Times",
    "Each is drawn evenly from its range. None was measured by Hawser's makers.",
    table(["Until", "Seconds on AWS", "Scaled", "Source"], Object.values(SPANS).map(spanRow)),
    "## Rates",
    "Each action has a token bucket in each region. Those of IAM and Route 53 are the account's. Other services are not throttled.",
    table(["Service", "Actions", "Bucket", "Refill a second", "Source"], rateRows()),
  ];
  return afterProse("docs/habits.md", parts.join("\n\n"));
}
