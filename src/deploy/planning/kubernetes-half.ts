import { hasCode, isNewCluster, type KubeError, KubeUnreachable } from "../../clients/kube/index.ts";
import type { Design } from "../../design/design.ts";
import { type Change, planState } from "../../reconcile/index.ts";
import { awaitAnswer } from "../gate.ts";
import type { Run } from "../run.ts";
import { type Observed, previewed } from "./observed.ts";
import type { PlanChange } from "./plan-model.ts";
import { KUBERNETES_STEP } from "./step-names.ts";

export interface Unread {
  readonly cause: "refused" | "unreachable";
  readonly message: string;
}

export interface KubernetesPlan {
  readonly kubernetes: readonly Change[];
  readonly unread?: Unread;
}

export function describeKubernetesChanges(changes: readonly Change[]): PlanChange[] {
  return changes.map(({ action, subject, details }) => ({
    half: "kubernetes",
    step: KUBERNETES_STEP,
    action,
    subject,
    details,
  }));
}

export function isShutOut(error: unknown): error is KubeUnreachable | KubeError {
  return error instanceof KubeUnreachable || hasCode(error, 401, 403);
}

/** A cluster that does not let the caller in must not stop the plan of the AWS half, which may be what lets the caller in. */
export async function planKubernetes(run: Run, design: Design, observed: Observed): Promise<KubernetesPlan> {
  const { kube, cluster } = observed;
  const wanted = await previewed(design.kubernetes, run, design, observed);
  try {
    if (kube && cluster && isNewCluster(cluster)) await awaitAnswer(kube, cluster, run.signal);
    return { kubernetes: await planState(kube, wanted) };
  } catch (error) {
    if (!isShutOut(error)) throw error;
    const cause = error instanceof KubeUnreachable ? "unreachable" : "refused";
    return { kubernetes: [], unread: { cause, message: error.message } };
  }
}
