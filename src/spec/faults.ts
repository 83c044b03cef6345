import { HawserError } from "../values/failure.ts";
import type { Location } from "../values/finding.ts";
import type { Path } from "./source.ts";

/** A fault that is not yet tied to a place in a file. */
export interface Problem {
  readonly path: Path;
  readonly message: string;
}

export interface SpecFault {
  /** Names the value and the cure. */
  readonly message: string;
  readonly location: Location;
}

const MOST_FAULTS_SHOWN = 100;

export function formatPlace({ file, line, column }: Location): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

export function formatFault({ location, message }: SpecFault): string {
  return [formatPlace(location), location.address, message].filter(Boolean).join(": ");
}

function formatFaults(faults: readonly SpecFault[]): string {
  const lines = faults.slice(0, MOST_FAULTS_SHOWN).map(formatFault);
  if (faults.length > 1) lines.push(`${faults.length} faults. Nothing was changed.`);
  return lines.join("\n");
}

/** A file that does not parse or fit the schema, with all of its faults. */
export class SpecError extends HawserError {
  override readonly name: string = "SpecError";
  readonly faults: readonly SpecFault[];

  constructor(faults: readonly SpecFault[]) {
    const inOrder = faults.toSorted((a, b) => (a.location.line ?? 0) - (b.location.line ?? 0));
    super("input", formatFaults(inOrder));
    this.faults = inOrder;
  }
}

/** A value as a message quotes it: short, on one line, and with no password. */
export function quote(value: unknown): string {
  const text = (JSON.stringify(value) ?? String(value)).replace(/[^\s:/"]+:(?!\/\/)[^\s"]*@/g, "***@");
  return text.length > 110 ? `${text.slice(0, 100)}…` : text;
}
