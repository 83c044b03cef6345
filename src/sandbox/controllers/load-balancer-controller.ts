/** The AWS Load Balancer Controller. It gives an Ingress of its class, or a Service, a load balancer of its own. */

import type { Service } from "kubernetes-types/core/v1.d.ts";
import type { Ingress } from "kubernetes-types/networking/v1.d.ts";
import { messageOf } from "../../values/failure.ts";
import { kubeOf } from "../pods/calls.ts";
import { recordEvent } from "../pods/events.ts";
import type { Process, Program } from "../pods/process.ts";
import { flagsOf, hasArguments, isDue } from "../pods/process.ts";
import { deleteStack, ensureStack, type Stack } from "./balancer-stack.ts";
import { pathOf, setFinalizer } from "./objects.ts";

const SERVICE_CLASS = "service.k8s.aws/nlb";

interface Wanted {
  readonly kind: "Ingress" | "Service";
  readonly object: Ingress | Service;
  readonly isOurs: boolean;
}

async function start(process: Process): Promise<void> {
  const { machine, state, pod } = process;
  if (!flagsOf(process, "cluster-name")[0])
    throw new Error("unable to load controller config: kubernetes cluster name must be specified");
  const lacking = [
    !flagsOf(process, "aws-region")[0] && !state.env.AWS_REGION && "introspect region",
    !flagsOf(process, "aws-vpc-id")[0] && !flagsOf(process, "aws-vpc-tags")[0] && "get VPC ID",
  ].find(Boolean);
  if (lacking && !pod.spec?.hostNetwork && machine.instance.metadataHops < 2)
    throw new Error(
      `unable to initialize AWS cloud: failed to ${lacking}: operation error ec2imds: GetMetadata, context deadline exceeded`,
    );
  await kubeOf(process);
}

async function work(process: Process): Promise<void> {
  const { ingresses, services } = process.cluster.plane;
  const className = flagsOf(process, "ingress-class")[0] ?? "alb";
  const classOf = ({ metadata, spec }: Ingress): string | undefined =>
    spec?.ingressClassName ?? metadata?.annotations?.["kubernetes.io/ingress.class"];
  const wanted: Wanted[] = [
    ...ingresses.all().map((object) => ({ kind: "Ingress" as const, object, isOurs: classOf(object) === className })),
    ...services.all().map((object) => ({
      kind: "Service" as const,
      object,
      isOurs: object.spec?.loadBalancerClass === SERVICE_CLASS,
    })),
  ];
  for (const one of wanted) await tend(process, one);
}

async function tend(process: Process, { kind, object, isOurs }: Wanted): Promise<void> {
  const { uid, deletionTimestamp, finalizers = [] } = object.metadata ?? {};
  const finalizer = `${kind.toLowerCase()}.k8s.aws/resources`;
  const [isWanted, isHeld] = [isOurs && !deletionTimestamp, finalizers.includes(finalizer)];
  const isDone = isWanted ? isHeld && object.status?.loadBalancer?.ingress?.length : !isHeld;
  if (isDone || !isDue(process.state, `${uid} ${isWanted}`)) return;
  const kube = await kubeOf(process);
  const path =
    kind === "Ingress"
      ? pathOf("/apis/networking.k8s.io/v1", "ingresses", object)
      : pathOf("/api/v1", "services", object);
  try {
    const stack = stackOf(process, kind, object);
    if (!isWanted) await deleteStack(process, stack);
    await setFinalizer(kube, path, object, finalizer, isWanted);
    if (!isWanted) return;
    if (kind === "Ingress") requireServable(process, object as Ingress);
    const hostname = await ensureStack(process, stack);
    await kube.request("PATCH", `${path}/status`, { status: { loadBalancer: { ingress: [{ hostname }] } } });
  } catch (error) {
    const notice = {
      source: kind.toLowerCase(),
      reason: "FailedDeployModel",
      message: `Failed deploy model due to ${messageOf(error)}`,
    };
    await recordEvent(kube, kind, object.metadata, notice);
  }
}

function stackOf(process: Process, kind: Wanted["kind"], { metadata = {} }: Ingress | Service): Stack {
  const { namespace, name, uid = "", annotations = {} } = metadata;
  const scheme =
    annotations[
      kind === "Ingress" ? "alb.ingress.kubernetes.io/scheme" : "service.beta.kubernetes.io/aws-load-balancer-scheme"
    ];
  return {
    name: `k8s-${`${namespace}${name}`.replace(/\W/g, "").slice(0, 16)}-${uid.slice(0, 8)}`,
    type: kind === "Ingress" ? "application" : "network",
    scheme: scheme ?? "internal",
    vpcId: flagsOf(process, "aws-vpc-id")[0] ?? process.cluster.description.resourcesVpcConfig?.vpcId ?? "",
    tags: {
      "elbv2.k8s.aws/cluster": flagsOf(process, "cluster-name")[0] ?? "",
      [`${kind.toLowerCase()}.k8s.aws/stack`]: `${namespace}/${name}`,
    },
  };
}

function requireServable(process: Process, { metadata, spec }: Ingress): void {
  const annotation = (key: string): string | undefined => metadata?.annotations?.[`alb.ingress.kubernetes.io/${key}`];
  // A balancer takes its certificates from ACM, which the sandbox lacks, and never from a Secret.
  if (annotation("listen-ports")?.includes("HTTPS") && !annotation("certificate-arn"))
    throw new Error(`no certificate found for host: ${spec?.rules?.[0]?.host}`);
  if ((annotation("target-type") ?? flagsOf(process, "default-target-type")[0]) === "ip") return;
  const backends = (spec?.rules ?? [])
    .flatMap(({ http }) => http?.paths ?? [])
    .map(({ backend }) => backend.service?.name ?? "");
  if (
    backends.some((name) => process.cluster.plane.services.get(name, metadata?.namespace)?.spec?.type === "ClusterIP")
  )
    throw new Error(
      "TargetGroup port is empty. When using Instance targets, your service must be of type 'NodePort' or 'LoadBalancer'",
    );
}

function mutate(path: string, { spec }: Service): object[] | undefined {
  const takes = path === "/mutate-v1-service" && spec?.type === "LoadBalancer" && !spec.loadBalancerClass;
  return takes ? [{ op: "add", path: "/spec/loadBalancerClass", value: SERVICE_CLASS }] : undefined;
}

export const LOAD_BALANCER_CONTROLLER: Program = {
  image: /aws-load-balancer-controller/,
  runsIn: hasArguments,
  start,
  work,
  mutate,
};
