import type { Path } from "../../spec/source.ts";
import type { Workloads } from "./workloads.ts";

/** Something that goes, and that workloads may depend on. With no dependents it is no loss. */
export interface Threat {
  /** The key of the spec behind it. Written out, it is the name by which the user consents. */
  readonly path: Path;
  /** Completes "This plan would …". */
  readonly action: string;
  /** Follows the list of dependents. */
  readonly harm: string;
  readonly wayForward: string;
  /** It follows from another threat, as when a thing goes with its last user, so dependents that another threat names do not count. */
  readonly isKnockOn?: boolean;
  dependents(workloads: Workloads): string[];
}
