import type { WantedState } from "./wanted-state.ts";

/** The CloudFormation resource through which the CDK constructs apply Kubernetes objects. */
export const OBJECTS_RESOURCE_TYPE = "Custom::HawserObjects";

/** The owner is left out: it is the resource itself. */
export type OwnedState = Omit<WantedState, "owner">;

/** Deployed stacks hold these, and hand them to later releases of the handler. Only ever add to them. */
export interface ObjectsProperties {
  readonly ClusterName: string;
  /** An `OwnedState`, in JSON. */
  readonly State: string;
  /** PEM certificates of a proxy that opens TLS. They may be too long for the function's environment. */
  readonly CaBundle?: string;
}
