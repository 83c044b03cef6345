import { hasCode, KubeUnreachable } from "../../clients/kube/index.ts";
import type { Design } from "../../design/design.ts";
import { type Change, planState } from "../../reconcile/index.ts";
import type { Run } from "../run.ts";
import { filled, type Observed } from "./observed.ts";
import type { PlanChange } from "./plan-model.ts";
import { KUBERNETES_STEP } from "./step-names.ts";

export interface KubernetesPlan {
  readonly changes: readonly PlanChange[];
  /** Why the cluster could not be read, if it could not. */
  readonly unread?: string;
}

export function describeKubernetesChanges(changes: readonly Change[]): PlanChange[] {
  return changes.map((change) => ({ half: "kubernetes", step: KUBERNETES_STEP, ...change }));
}

/** A cluster that does not let the caller in must not stop the AWS half, which may be what lets the caller in. */
export async function planKubernetes(run: Run, design: Design, observed: Observed): Promise<KubernetesPlan> {
  const wanted = await filled(design.kubernetes, run, design, observed);
  try {
    return { changes: describeKubernetesChanges(await planState(observed.kube, wanted)) };
  } catch (error) {
    if (!(error instanceof KubeUnreachable) && !hasCode(error, 401, 403)) throw error;
    return { changes: [], unread: error.message };
  }
}
