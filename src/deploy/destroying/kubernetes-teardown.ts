import type { Kube, ObjectRef } from "../../clients/kube/index.ts";
import { hasCode, KubeUnreachable } from "../../clients/kube/index.ts";
import type { Design } from "../../design/design.ts";
import { awaitGone } from "../../installs/finalizers.ts";
import { inParallel } from "../../installs/in-parallel.ts";
import { titleOf } from "../../installs/installer.ts";
import { NO_INSTALLS } from "../../installs/plan-installs.ts";
import { changeOf } from "../../reconcile/change.ts";
import type { Half } from "../installs.ts";
import { siteOf } from "../installs.ts";
import { ownerInState } from "../placeholders.ts";
import type { KubernetesPlan } from "../planning/kubernetes-half.ts";
import { NOTHING_IN_KUBERNETES, readKubernetesPlan } from "../planning/kubernetes-half.ts";
import { balancedObjects } from "./load-balancers.ts";

/** What a destroy does in Kubernetes, before the AWS half goes. */
export interface KubernetesTeardown extends KubernetesPlan {
  /** The objects of others that stand for a load balancer, in a cluster that goes. */
  readonly balanced: readonly ObjectRef[];
}

const NOTHING: KubernetesTeardown = { ...NOTHING_IN_KUBERNETES, balanced: [] };

/** To Kubernetes, a destroy is the apply of a design that has nothing there. */
export function emptied(design: Design): Design {
  return { ...design, installs: [], kubernetes: { owner: design.kubernetes.owner, objects: [] } };
}

export async function planKubernetesTeardown(half: Half, ownsCluster: boolean): Promise<KubernetesTeardown> {
  const { kube, state, emit } = half;
  if (!kube) return NOTHING;
  if (!ownsCluster) return ownerInState(state) ? { ...(await readKubernetesPlan(half)), balanced: [] } : NOTHING;
  try {
    return await withCluster(half, kube);
  } catch (error) {
    if (!(error instanceof KubeUnreachable) && !hasCode(error, 401, 403, 500, 503)) throw error;
    const message = "The Kubernetes API cannot be used, so the cluster's load balancers are deleted in AWS directly.";
    emit({ type: "note", message });
    return NOTHING;
  }
}

/** Every object goes with the cluster, so an install is one line of the plan. */
async function withCluster(half: Half, kube: Kube): Promise<KubernetesTeardown> {
  const [{ running }, balanced] = await Promise.all([siteOf(half), balancedObjects(kube)]);
  const removals = running?.inventory.installs ?? [];
  const kubernetes = removals.map((claim) => ({
    ...changeOf("delete", { kind: "Install", name: claim.name }),
    subject: titleOf(claim),
  }));
  return { kubernetes, installs: { ...NO_INSTALLS, removals }, balanced };
}

/** Their finalizers hold them until their controller has removed all that it made, which it knows best. */
export async function deleteBalancedObjects(half: Half, objects: readonly ObjectRef[]): Promise<void> {
  const site = await siteOf(half);
  const { running } = site;
  if (!running) return;
  await inParallel(objects, (object) => running.kube.delete(object));
  await awaitGone({ ...site, running }, objects);
}
