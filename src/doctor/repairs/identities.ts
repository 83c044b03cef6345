import { setTimeout as sleep } from "node:timers/promises";
import type { Kube } from "../../clients/kube/index.ts";
import {
  type Facts,
  itemsOf,
  known,
  type Pod,
  type Role,
  type ServiceAccount,
  type Workload,
} from "../../facts/index.ts";
import { listOf } from "../../iam/policy.ts";
import { ROLE_ANNOTATION } from "../../values/kubernetes-names.ts";
import { type Repair, withEach } from "./repair.ts";

const RESTART_ANNOTATION = "kubectl.kubernetes.io/restartedAt";
/** The webhook that injects credentials learns of an annotation a moment late. */
const WEBHOOK_DELAY = 2_000;
const ROLLOUT_SECONDS = 120;

/** Annotates a ServiceAccount that exactly one role names, and restarts the workloads whose pods lack their identity. */
export function identityRepairs(kube: Kube, facts: Facts): Repair[] {
  const trusting = rolesBySubject(facts);
  const associated = new Set(itemsOf(facts.podIdentities).map((it) => `${it.namespace}:${it.serviceAccount}`));
  return itemsOf(facts.serviceAccounts).flatMap((account) => {
    const key = `${account.namespace}:${account.name}`;
    if (associated.has(key)) return repairOf(kube, facts, account, { injectedRole: null, injectedPodIdentity: true });
    const [only, ...others] = trusting.get(`system:serviceaccount:${key}`) ?? [];
    const role = known(account.role) ?? (others.length === 0 ? only : undefined);
    return role ? repairOf(kube, facts, account, { injectedRole: role, injectedPodIdentity: false }) : [];
  });
}

function rolesBySubject({ roles, cluster }: Facts): Map<string, string[]> {
  const bySubject = new Map<string, string[]>();
  for (const role of itemsOf(roles)) {
    for (const subject of new Set(subjectsOf(role, `${known(cluster?.issuer)}:sub`))) {
      bySubject.set(subject, [...(bySubject.get(subject) ?? []), role.id]);
    }
  }
  return bySubject;
}

function subjectsOf({ trust }: Role, key: string): string[] {
  return (known(trust)?.Statement ?? [])
    .filter(({ Effect }) => Effect === "Allow")
    .flatMap(({ Condition = {} }) => Object.entries(Condition))
    .flatMap(([operator, keys]) => (/String(Equals|Like)$/.test(operator) ? listOf(keys[key]).map(String) : []));
}

type Injected = Pick<Pod, "injectedRole" | "injectedPodIdentity">;

function repairOf(kube: Kube, facts: Facts, account: ServiceAccount, wanted: Injected): Repair[] {
  const { namespace, name } = account;
  const annotation = account.role === null ? wanted.injectedRole : null;
  const lacking = itemsOf(facts.pods)
    .filter(
      (pod) =>
        pod.namespace === namespace && pod.serviceAccount === name && !pod.injectedPodIdentity && !pod.skipsInjection,
    )
    .filter((pod) => wanted.injectedPodIdentity || pod.injectedRole !== wanted.injectedRole);
  // A pod that no workload owns would not come back, so it is left to its user.
  const workloads = itemsOf(facts.workloads).filter(({ id }) => lacking.some(({ owner }) => owner === id));
  const stale = lacking.filter(({ owner }) => workloads.some(({ id }) => id === owner));
  if (!annotation && workloads.length === 0) return [];
  const make = async (): Promise<void> => {
    if (annotation) {
      const metadata = { annotations: { [ROLE_ANNOTATION]: annotation } };
      await kube.patch({ kind: "ServiceAccount", namespace, name }, { metadata });
      await sleep(WEBHOOK_DELAY);
    }
    const now = new Date().toISOString();
    for (const workload of workloads) await restart(kube, workload, now);
    await awaitSuccessors(kube, account, stale, now);
  };
  const outcome = {
    serviceAccounts: withEach(facts.serviceAccounts, (it) =>
      it === account ? { ...it, role: annotation ?? it.role } : it,
    ),
    pods: withEach(facts.pods, (pod) => (stale.includes(pod) ? { ...pod, ...wanted } : pod)),
  };
  const diff = [
    ...(annotation ? [`+ ${ROLE_ANNOTATION}: ${annotation}`] : []),
    ...workloads.map(({ id }) => `~ restart ${id}`),
  ];
  return [{ subject: account.id, diff, outcome, make }];
}

/** As `kubectl rollout restart` does, so that the workload's own strategy keeps it available. */
async function restart(kube: Kube, { kind, namespace, name }: Workload, now: string): Promise<void> {
  const metadata = { annotations: { [RESTART_ANNOTATION]: now } };
  await kube.patch({ kind, namespace, name }, { spec: { template: { metadata } } });
}

/** Gives up quietly: the diagnosis that follows names any pod that is still there. */
async function awaitSuccessors(
  kube: Kube,
  { namespace, name }: ServiceAccount,
  stale: readonly Pod[],
  now: string,
): Promise<void> {
  const names = new Set(stale.map((pod) => pod.name));
  for (let waited = 0; waited < ROLLOUT_SECONDS; waited++) {
    const pods = await kube.list({ kind: "Pod", namespace, fieldSelector: `spec.serviceAccountName=${name}` });
    // A StatefulSet's successor has its forerunner's name.
    const old = pods.filter(({ metadata }) => names.has(metadata.name) && !metadata.deletionTimestamp);
    if (old.every(({ metadata }) => metadata.annotations?.[RESTART_ANNOTATION] === now)) return;
    await sleep(1_000);
  }
}
