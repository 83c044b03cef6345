import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { ObjectRef } from "../../clients/kube/index.ts";
import type { Design } from "../../design/design.ts";
import { groupsInState } from "../../lookups/live-groups.ts";
import { ownerInState } from "../placeholders.ts";
import type { Observed } from "../planning/observed.ts";
import { staleEntries } from "./stale-entries.ts";
import type { TeardownStep } from "./step.ts";

export interface Removals {
  readonly aws: readonly PlannedChange[];
  /** The Services and Ingresses that have a load balancer. */
  readonly balanced: readonly ObjectRef[];
  /** The volumes of claims that are to be deleted. */
  readonly volumes: readonly string[];
}

/** The order of a destroy. */
export function teardownSteps(
  design: Design,
  observed: Pick<Observed, "state" | "cluster">,
  removals: Removals,
): TeardownStep[] {
  const when = (isNeeded: boolean, step: TeardownStep): TeardownStep[] => (isNeeded ? [step] : []);
  if (design.controlPlane) {
    return [
      ...when(removals.balanced.length > 0, { kind: "load-balancers" }),
      { kind: "destroy" },
      ...when(removals.volumes.length > 0, { kind: "volumes" }),
    ];
  }
  const { state, cluster } = observed;
  const groups = groupsInState(state).flatMap(({ name, eksName }) => (eksName ? [] : name));
  // Kubernetes goes first, since only the state knows which objects are this spec's.
  return [
    ...when(cluster !== undefined && groups.length > 0, { kind: "drain", groups }),
    ...when(cluster !== undefined && ownerInState(state) !== undefined, { kind: "uninstall" }),
    { kind: "destroy" },
    ...staleEntries(observed, removals.aws),
  ];
}
