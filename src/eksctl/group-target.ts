import type { Field } from "./field.ts";
import type { Target } from "./identities.ts";
import type { Vpc } from "./network.ts";

export interface GroupTarget extends Target {
  /** Where the group stands in the spec. */
  readonly keys: readonly string[];
  readonly vpc?: Vpc;
  /** The cluster's own. */
  readonly zones: Field;
  /** The cluster is fully private, and so are its groups. */
  readonly isPrivate: boolean;
  readonly managed: boolean;
}
