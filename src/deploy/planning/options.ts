import type { RunOptions } from "../run.ts";

export interface PlanOptions extends RunOptions {
  /** Look up the newest images and add-on versions, and the next Kubernetes minor if the spec names none. */
  readonly upgrade?: boolean;
  /** The losses that are accepted, each by the name that its refusal gives. */
  readonly allowReplace?: readonly string[];
  /** Delete the file system of a class, and the claims and CRDs of an install, that leave the spec. @default false */
  readonly deleteData?: boolean;
  /** Findings to waive, besides the spec's own, as `RULE` or `RULE:SUBJECT`. */
  readonly ignore?: readonly string[];
  /** Leave the Kubernetes half out. */
  readonly only?: "aws";
}
