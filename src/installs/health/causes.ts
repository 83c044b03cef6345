import type { ContainerStatus } from "kubernetes-types/core/v1.d.ts";
import {
  hasCode,
  injectedRole,
  type Kube,
  type Live,
  type ObjectRef,
  refOf,
  subjectOf,
  usesPodIdentity,
  workloadOf,
} from "../../clients/kube/index.ts";
import { ailmentOf, conditionOf } from "./ailments.ts";

type Pod = Live<"Pod">;

export interface Cause {
  /** `image` and `role` do not pass by themselves, and `room` only if the cluster can grow. */
  readonly kind: "image" | "role" | "room" | "other";
  /** Whole sentences, which name the object. */
  readonly message: string;
}

/** What is known of one object that is late. */
export interface Evidence {
  readonly live: Live;
  readonly pods: readonly Pod[];
  /** Those of its namespace, oldest first. */
  readonly warnings: ReadonlyArray<Live<"Event">>;
  /** The ServiceAccounts that the spec gives a role, as `namespace/name`. */
  readonly withRoles: readonly string[];
}

/** Why each of these objects is not healthy. One that is healthy, or not there, has no cause. */
export async function causesOfDelay(
  kube: Kube,
  refs: readonly ObjectRef[],
  withRoles: readonly string[] = [],
): Promise<Cause[]> {
  const causes: Cause[] = [];
  for (const ref of refs) {
    const live = await kube.get(ref);
    if (!live || !ailmentOf(live)) continue;
    const namespace = ref.namespace ?? "default";
    const [pods, events] = await Promise.all([
      /^(Deployment|\w+Set|Job|Pod)$/.test(ref.kind) ? ifReadable(kube.list({ kind: "Pod", namespace })) : [],
      ifReadable(kube.list({ kind: "Event", namespace, fieldSelector: "type=Warning" })),
    ]);
    const isOwn = (pod: Pod): boolean => [workloadOf(pod), refOf(pod)].map(subjectOf).includes(subjectOf(ref));
    const warnings = events.toSorted((a, b) => (a.lastTimestamp ?? "").localeCompare(b.lastTimestamp ?? ""));
    causes.push(causeOf({ live, pods: pods.filter(isOwn), warnings, withRoles }));
  }
  return causes;
}

function ifReadable<T>(listing: Promise<T[]>): Promise<T[]> {
  return listing.catch((error: unknown) => (hasCode(error, 403) ? [] : Promise.reject(error)));
}

export function causeOf(evidence: Evidence): Cause {
  const { live, pods } = evidence;
  const state = `${subjectOf(refOf(live))} ${ailmentOf(live)?.state ?? "is late"}.`;
  // While a bad version is being replaced, its pods say nothing of the new one.
  const current = pods.filter((pod) => !pod.metadata.deletionTimestamp && isOfCurrentVersion(pod, live));
  const ofPod = current.flatMap((pod) => podCause(pod, evidence) ?? [])[0];
  const refusal = conditionOf(live, "ReplicaFailure")?.message ?? lastWarning(live, evidence);
  const { kind, message } = ofPod ?? { kind: "other", message: refusal ? sentence(refusal) : "" };
  return { kind, message: `${state} ${message}`.trim() };
}

function isOfCurrentVersion(pod: Pod, live: Live): boolean {
  const template = (live as Live<"Deployment">).spec?.template?.spec;
  return template?.containers.every(({ image }) => pod.spec?.containers.some((one) => one.image === image)) ?? true;
}

function podCause(pod: Pod, evidence: Evidence): Cause | undefined {
  if (conditionOf(pod, "Ready")?.status === "True") return undefined;
  const scheduling = conditionOf(pod, "PodScheduled");
  if (scheduling?.status === "False") {
    const reason = (scheduling.message ?? "").replace(/ (no new claims to deallocate|preemption:).*/s, "");
    const kind = /PersistentVolumeClaim/i.test(reason) ? "other" : "room";
    return { kind, message: `No node can take its pod: ${sentence(reason)}` };
  }
  const containers = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  const warning = lastWarning(pod, evidence);
  return (
    containers.flatMap((container) => containerCause(container, pod, evidence) ?? [])[0] ??
    (warning ? { kind: "other", message: `Its pod says: ${sentence(warning)}` } : undefined)
  );
}

const NO_SUCH_IMAGE =
  /InvalidImageName|not found|manifest unknown|unauthorized|denied|forbidden|no match for platform/i;

function containerCause(container: ContainerStatus, pod: Pod, evidence: Evidence): Cause | undefined {
  const { name, image, state, lastState } = container;
  const { reason = "", message = reason } = state?.waiting ?? {};
  if (/Image/.test(reason)) {
    const kind = NO_SUCH_IMAGE.test(`${reason} ${message}`) ? "image" : "other";
    return { kind, message: `The image ${image} cannot be pulled: ${sentence(message)}` };
  }
  if (/^(Create|Run)Container/.test(reason))
    return { kind: "other", message: `The container ${name} cannot start: ${sentence(message)}` };
  const end = state?.terminated ?? lastState?.terminated;
  if (reason !== "CrashLoopBackOff" && !end?.exitCode) return undefined;
  const words = end?.message ?? end?.reason ?? message;
  const crash = `The container ${name} fails${end ? ` with exit code ${end.exitCode}` : ""}: ${sentence(words)}`;
  const account = `${pod.metadata.namespace}/${pod.spec?.serviceAccountName ?? "default"}`;
  if (injectedRole(pod) || usesPodIdentity(pod)) return { kind: "other", message: crash };
  if (evidence.withRoles.includes(account)) {
    const cure = "Its ServiceAccount needs the annotation eks.amazonaws.com/role-arn, or its pods a restart.";
    return { kind: "role", message: `${crash} It runs without the role of ${account}. ${cure}` };
  }
  return { kind: "other", message: `${crash} It has no AWS role: if it needs one, add ${account} to \`identities\`.` };
}

function lastWarning({ metadata }: Pick<Live, "metadata">, { warnings }: Evidence): string | undefined {
  return warnings.findLast(({ involvedObject }) => involvedObject.uid === metadata.uid)?.message;
}

function sentence(text: string): string {
  return `${text.replace(/\s+/g, " ").trim().slice(0, 500).replace(/[.,]$/, "")}.`;
}
