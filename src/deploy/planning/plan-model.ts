import type { Finding } from "../../values/finding.ts";

export interface PlanChange {
  readonly half: "aws" | "kubernetes";
  /** `adopt` starts to manage something that exists. `keep` stops managing something, and leaves it in AWS. */
  readonly action: "create" | "update" | "replace" | "delete" | "adopt" | "keep";
  /** A Terraform address, a Kubernetes object, or a node group. */
  readonly subject: string;
  /** The step of an apply that it belongs to, such as `Network`. */
  readonly step: string;
  readonly details: readonly string[];
}

export interface Charge {
  readonly item: string;
  /** Negative where the change removes some. */
  readonly count: number;
  readonly dollarsPerMonth: number;
}

/** One preview of both halves. */
export interface Plan {
  readonly name: string;
  readonly region: string;
  /** Replacements and deletions come first. */
  readonly changes: readonly PlanChange[];
  /** What an apply does, in order. */
  readonly steps: readonly string[];
  /** Why the Kubernetes half could not be read, if so. `changes` then says nothing of it. */
  readonly unread?: string;
  /** What the change adds to the fixed monthly charges. An estimate, at the list prices of us-east-1. */
  readonly charges: readonly Charge[];
  /** An error among them stops an apply. */
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
}

const ORDER: ReadonlyArray<PlanChange["action"]> = ["replace", "delete", "keep", "adopt", "update", "create"];

export function gravestFirst(changes: readonly PlanChange[]): PlanChange[] {
  return changes.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
}
