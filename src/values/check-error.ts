import { HawserError } from "./failure.ts";
import type { Finding } from "./finding.ts";

/** The checks found an error, so nothing was changed. */
export class CheckError extends HawserError {
  override readonly name: string = "CheckError";
  readonly findings: readonly Finding[];

  constructor(findings: readonly Finding[]) {
    const errors = findings.filter(({ severity }) => severity === "error");
    super("operation", `Stopped by ${[...new Set(errors.map(({ rule }) => rule))].join(", ")}. Nothing was changed.`);
    this.findings = findings;
  }
}

export function stopOnError(findings: readonly Finding[]): void {
  if (findings.some(({ severity }) => severity === "error")) throw new CheckError(findings);
}
