import { setTimeout as sleep } from "node:timers/promises";
import {
  injectedRole,
  type Kube,
  type Live,
  refOf,
  subjectOf,
  usesPodIdentity,
  workloadOf,
} from "../clients/kube/index.ts";
import { ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import type { WantedIdentity, WantedState } from "../values/wanted-state.ts";
import { changeOf } from "./change.ts";
import type { Pass } from "./pass.ts";

type Pod = Live<"Pod">;

const ROUNDS = 4;

/**
 * Credentials are injected only when a pod is created, so a pod older than its identity never gets them.
 * Restarts the owner's workloads that have such pods, and returns the names of the others.
 */
export async function restartForIdentities(pass: Pass, wanted: WantedState): Promise<string[]> {
  const own = new Set(wanted.objects.map((object) => subjectOf(refOf(object))));
  const left = new Set<string>();
  for (const identity of identitiesOf(wanted)) {
    const stale = await stalePods(pass.kube, identity);
    for (const [subject, workload] of new Map(stale.map(workloadOf).map((one) => [subjectOf(one), one]))) {
      if (own.has(subject) || identity.mayRestart) {
        const details = [`restart its pods, which were created without the role ${identity.roleArn}`];
        await pass.make(changeOf("update", workload, details), async () => {
          if (!(await restart(pass.kube, identity, subject))) left.add(subject);
        });
      } else if (await isBound(pass.kube, identity)) left.add(subject);
    }
  }
  return [...left].sort();
}

function identitiesOf({ objects, identities = [] }: WantedState): WantedIdentity[] {
  const annotated = objects.flatMap(({ kind, metadata: { namespace, name, annotations } }): WantedIdentity[] => {
    const roleArn = annotations?.[ROLE_ANNOTATION];
    return kind === "ServiceAccount" && namespace && roleArn ? [{ namespace, name, roleArn, via: "irsa" }] : [];
  });
  return [...new Map([...annotated, ...identities].map((one) => [`${one.namespace}/${one.name}`, one])).values()];
}

/** Until a chart has put the annotation on its own ServiceAccount, a restart would not help. */
async function isBound(kube: Kube, { namespace, name, roleArn, via }: WantedIdentity): Promise<boolean> {
  if (via === "pod-identity") return true;
  const account = await kube.get({ kind: "ServiceAccount", namespace, name });
  return account?.metadata.annotations?.[ROLE_ANNOTATION] === roleArn;
}

/** The webhook learns of an identity a moment late, so a successor may come without it too. */
async function restart(kube: Kube, identity: WantedIdentity, workload: string): Promise<boolean> {
  for (let round = 1; ; round++) {
    const pods = (await stalePods(kube, identity)).filter((pod) => subjectOf(workloadOf(pod)) === workload);
    if (pods.length === 0 || round > ROUNDS) return pods.length === 0;
    for (const pod of pods) await kube.delete(refOf(pod));
    await sleep(1_000 * round);
  }
}

async function stalePods(kube: Kube, identity: WantedIdentity): Promise<Pod[]> {
  const fieldSelector = `spec.serviceAccountName=${identity.name},status.phase!=Succeeded,status.phase!=Failed`;
  const pods = await kube.list({ kind: "Pod", namespace: identity.namespace, fieldSelector });
  return pods.filter((pod) => !pod.metadata.deletionTimestamp && !hasIdentity(pod, identity));
}

function hasIdentity(pod: Pod, { via, roleArn }: WantedIdentity): boolean {
  return via === "irsa" ? injectedRole(pod) === roleArn : usesPodIdentity(pod);
}
