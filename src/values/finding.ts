/** `error`: it will not work. `warning`: it may not. */
export type Severity = "error" | "warning";

export interface Location {
  readonly file?: string;
  /** Counted from 1, as is `column`. */
  readonly line?: number;
  readonly column?: number;
  /** A Terraform address, a CloudFormation logical id, an ARN or a path of keys in a spec. */
  readonly address?: string;
  /** The path of the CDK construct that made the resource. */
  readonly construct?: string;
  /** Which of a spec's environments this holds for. */
  readonly environment?: string;
}

export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly subject: string;
  readonly message: string;
  readonly fix: string;
  readonly location?: Location;
}

/** A check that lacked its inputs. */
export interface Undecided {
  readonly rule: string;
  readonly subject: string;
  readonly reason: string;
}

export interface Report {
  readonly findings: readonly Finding[];
  readonly undecided: readonly Undecided[];
  readonly passed: number;
}

/** The same for one fault in two looks at a cluster, whatever its message says by then. */
export function findingKey({ rule, subject }: Finding): string {
  return `${rule} ${subject}`;
}

export function hasError(report: Report): boolean {
  return report.findings.some((finding) => finding.severity === "error");
}
