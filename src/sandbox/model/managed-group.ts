import type { Nodegroup, Update } from "@aws-sdk/client-eks";
import type { Size } from "../account/view.ts";

export interface Roll {
  readonly update: Update;
  readonly outdated: readonly string[];
  /** The size to return to. */
  readonly size: Size;
  readonly force: boolean;
  /** The group as it was, for a roll that fails. */
  readonly before: Nodegroup;
}

export interface ManagedGroup {
  description: Nodegroup;
  /** Of its Auto Scaling group, and of the template and instance profile that EKS makes. */
  readonly ownName: string;
  /** When its last change began. */
  since: number;
  /** Labels and taints that its nodes must lose. */
  readonly removed: { readonly labels: Set<string>; readonly taints: Set<string> };
  roll?: Roll;
}
