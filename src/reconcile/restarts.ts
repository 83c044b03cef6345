import { setTimeout as sleep } from "node:timers/promises";
import { type Kube, type Live, refOf, subjectOf } from "../clients/kube/index.ts";
import { ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import type { WantedIdentity, WantedState } from "../values/wanted-state.ts";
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
    for (const subject of new Set(stale.map(workloadOf))) {
      if (own.has(subject) || identity.mayRestart) {
        const details = [`restart its pods, which were created without the role ${identity.roleArn}`];
        await pass.make({ action: "update", subject, details }, async () => {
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
    const pods = (await stalePods(kube, identity)).filter((pod) => workloadOf(pod) === workload);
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
  const variables = pod.spec?.containers.flatMap(({ env }) => env ?? []) ?? [];
  return via === "irsa"
    ? variables.some(({ name, value }) => name === "AWS_ROLE_ARN" && value === roleArn)
    : variables.some(({ name }) => name === "AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

function workloadOf(pod: Pod): string {
  const { namespace, ownerReferences, labels } = pod.metadata;
  const { kind, name } = ownerReferences?.find(({ controller }) => controller) ?? refOf(pod);
  // A Deployment names each ReplicaSet after itself and the template's hash.
  const suffix = `-${labels?.["pod-template-hash"]}`;
  const deployed = kind === "ReplicaSet" && name.endsWith(suffix);
  return subjectOf(
    deployed ? { kind: "Deployment", namespace, name: name.slice(0, -suffix.length) } : { kind, namespace, name },
  );
}
