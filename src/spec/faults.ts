import { withVariableNames } from "../values/environment.ts";
import { HawserError } from "../values/failure.ts";
import type { Location } from "../values/finding.ts";
import { isJsonObject } from "../values/json.ts";
import { withoutPassword } from "./passwords.ts";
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
  return [formatPlace(location), formatAddress(location), message].filter(Boolean).join(": ");
}

export function formatAddress({ address, environment }: Location): string {
  return [address, environment && `(in ${environment})`].filter(Boolean).join(" ");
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
    const inOrder = [...new Set(faults.map(({ location }) => location.file))].flatMap((file) =>
      faults
        .filter(({ location }) => location.file === file)
        .sort((a, b) => (a.location.line ?? 0) - (b.location.line ?? 0)),
    );
    super("input", formatFaults(inOrder));
    this.faults = inOrder;
  }
}

/** A value as a message quotes it: short, on one line, and with no password. */
export function quote(value: unknown): string {
  const json = JSON.stringify(value, (_, part: unknown) => {
    if (typeof part === "string")
      return withoutPassword(withVariableNames(part)).replace(/(password\s*=).*/is, "$1***");
    if (isJsonObject(part))
      return Object.fromEntries(Object.entries(part).map(([key, item]) => [withoutPassword(key), item]));
    return typeof part === "bigint" ? Number(part) : part;
  });
  const text = typeof value === "number" ? String(value) : (json ?? String(value));
  return text.length > 110 ? `${text.slice(0, 100)}…` : text;
}
