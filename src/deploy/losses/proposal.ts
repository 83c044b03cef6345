import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { AttributeChange } from "../../clients/engine/plan-details.ts";
import type { State } from "../../clients/engine/state.ts";
import type { Design } from "../../design/design.ts";
import type { Change } from "../../reconcile/index.ts";
import type { ResourceType } from "../../render/resource-types.ts";
import type { NodeWork } from "../planning/node-work.ts";

/** All that a run would do to a cluster that stays. */
export interface Proposal {
  /** What is wanted afterwards. */
  readonly design: Design;
  readonly state: State;
  readonly aws: readonly PlannedChange[];
  readonly details: ReadonlyMap<string, readonly AttributeChange[]>;
  readonly nodeWork: NodeWork;
  readonly kubernetes: readonly Change[];
}

export function destroys({ action }: Pick<PlannedChange, "action">): boolean {
  return action === "delete" || action === "replace";
}

export function destroyed({ aws }: Pick<Proposal, "aws">, ...types: ResourceType[]): PlannedChange[] {
  return aws.filter((change) => destroys(change) && types.some((type) => type === change.type));
}

/** Whether something of these types goes, with nothing in its place. */
export function deletes(proposal: Pick<Proposal, "aws">, ...types: ResourceType[]): boolean {
  return destroyed(proposal, ...types).some(({ action }) => action === "delete");
}

/** Whether an attribute of the resource that matches the pattern changes. */
export function alters({ details }: Pick<Proposal, "details">, address: string, attribute: RegExp): boolean {
  return details.get(address)?.some(({ name }) => attribute.test(name)) ?? false;
}
