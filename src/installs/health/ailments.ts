import type { Live } from "../../clients/kube/index.ts";

export interface Ailment {
  /** Follows the object's name: `has 1 of 2 pods available`. */
  readonly state: string;
  /** Waiting cannot help. */
  readonly isFinal?: boolean;
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
}

interface Status {
  readonly observedGeneration?: unknown;
  readonly conditions?: unknown;
}

export function conditionOf(live: object, type: string): Condition | undefined {
  const { conditions } = (live as { status?: Status }).status ?? {};
  return Array.isArray(conditions) ? conditions.find((condition) => condition?.type === type) : undefined;
}

/** What keeps an object from being healthy, if anything does. One that tells nothing of itself is healthy. */
export function ailmentOf(live: Live): Ailment | undefined {
  const { observedGeneration = conditionOf(live, "Ready")?.observedGeneration } = (live.status ?? {}) as Status;
  if (typeof observedGeneration === "number" && observedGeneration < (live.metadata.generation ?? 0))
    return { state: "has not been seen by its controller since it changed" };
  const judge = JUDGES[`${live.apiVersion} ${live.kind}`] as ((live: Live) => Ailment | undefined) | undefined;
  return (judge ?? byConditions)(live);
}

const JUDGES: Readonly<Record<string, (live: never) => Ailment | undefined>> = {
  "apps/v1 Deployment": ({ spec, status = {} }: Live<"Deployment">) => {
    const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
    const wanted = spec?.replicas ?? 1;
    if (spec?.paused) return undefined;
    const old = replicas > updatedReplicas ? { state: "still has pods of its old version" } : undefined;
    return short(updatedReplicas, wanted, "up to date") ?? short(availableReplicas, wanted, "available") ?? old;
  },
  "apps/v1 StatefulSet": ({ spec, status }: Live<"StatefulSet">) => {
    const wanted = spec?.replicas ?? 1;
    const { type, rollingUpdate } = spec?.updateStrategy ?? {};
    const toUpdate = type === "OnDelete" ? 0 : wanted - (rollingUpdate?.partition ?? 0);
    return (
      short(status?.readyReplicas ?? 0, wanted, "ready") ?? short(status?.updatedReplicas ?? 0, toUpdate, "up to date")
    );
  },
  "apps/v1 DaemonSet": ({ spec, status }: Live<"DaemonSet">) => {
    if (!status?.observedGeneration) return { state: "has not been seen by its controller" };
    const { desiredNumberScheduled: wanted, updatedNumberScheduled = 0, numberAvailable = 0 } = status;
    const toUpdate = spec?.updateStrategy?.type === "OnDelete" ? 0 : wanted;
    return short(updatedNumberScheduled, toUpdate, "up to date") ?? short(numberAvailable, wanted, "available");
  },
  "batch/v1 Job": (job: Live) => {
    const failure = conditionOf(job, "Failed");
    if (failure?.status === "True") return { state: said("has failed", failure), isFinal: true };
    return (job.spec as { suspend?: boolean }).suspend ? undefined : unless(job, "Complete", "has not finished");
  },
  "v1 Pod": (pod: Live<"Pod">) => {
    if (pod.status?.phase === "Failed") return { state: said("has failed", pod.status), isFinal: true };
    return pod.status?.phase === "Succeeded" ? undefined : unless(pod, "Ready", "is not ready");
  },
  "v1 Service": ({ spec, status }: Live<"Service">) =>
    spec?.type === "LoadBalancer" && !status?.loadBalancer?.ingress?.length ? NO_BALANCER : undefined,
  // Not every controller of another class writes an address.
  "networking.k8s.io/v1 Ingress": ({ metadata, spec, status }: Live<"Ingress">) => {
    const className = spec?.ingressClassName ?? metadata.annotations?.["kubernetes.io/ingress.class"];
    return className === "alb" && !status?.loadBalancer?.ingress?.length ? NO_BALANCER : undefined;
  },
  "apiextensions.k8s.io/v1 CustomResourceDefinition": (crd: Live) => {
    const names = conditionOf(crd, "NamesAccepted");
    if (names?.status === "False") return { state: said("is refused", names), isFinal: true };
    return unless(crd, "Established", "is not established");
  },
  "apiregistration.k8s.io/v1 APIService": (service: Live) => unless(service, "Available", "is not available"),
};

const NO_BALANCER: Ailment = { state: "has no load balancer yet" };

function byConditions(live: Live): Ailment | undefined {
  const stalled = conditionOf(live, "Stalled");
  if (stalled?.status === "True") return { state: said("has stalled", stalled), isFinal: true };
  return conditionOf(live, "Ready") && unless(live, "Ready", "is not ready");
}

function short(count: number, wanted: number, what: string): Ailment | undefined {
  return count < wanted ? { state: `has ${count} of ${wanted} pods ${what}` } : undefined;
}

function unless(live: object, type: string, state: string): Ailment | undefined {
  const condition = conditionOf(live, type);
  return condition?.status === "True" ? undefined : { state: said(state, condition) };
}

function said(state: string, { message, reason }: { message?: string; reason?: string } = {}): string {
  const words = (message || reason)?.trim().replace(/\.$/, "");
  return words ? `${state} (${words})` : state;
}
