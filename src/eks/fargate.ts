import { matches, withWildcards } from "../iam/pattern.ts";
import type { PolicyDocument } from "../iam/policy.ts";
import { namespaceOfAddon } from "./addon-needs.ts";
import { COREDNS, traitsOf } from "./addons.ts";
import type { PresetScope } from "./presets/scope.ts";
import { arns } from "./presets/scope.ts";
import { serviceTrust } from "./roles.ts";

export const FARGATE_POLICY = "AmazonEKSFargatePodExecutionRolePolicy";

/** EKS puts it on each pod that a profile takes, with that profile's name. */
export const PROFILE_LABEL = "eks.amazonaws.com/fargate-profile";

export interface Selector {
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
}

export interface PodTraits {
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
}

export const COREDNS_PODS: PodTraits = {
  namespace: "kube-system",
  labels: { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" },
};

/** A namespace, a label's key and its value may each hold `*` and `?`. */
export function selects({ namespace, labels = {} }: Selector, pod: PodTraits): boolean {
  const hasLabel = ([key, value]: readonly [string, string]): boolean =>
    Object.entries(pod.labels ?? {}).some(([name, text]) => isLike(key, name) && isLike(value, text));
  return isLike(namespace, pod.namespace) && Object.entries(labels).every(hasLabel);
}

function isLike(pattern: string, text: string): boolean {
  return matches(withWildcards(pattern), text) === "yes";
}

/** Without the condition, a profile of any account could name the role. */
export function fargateTrust(scope: PresetScope): PolicyDocument {
  const profiles = arns(scope, "eks", `fargateprofile/${scope.clusterName}/*`);
  return serviceTrust("eks-fargate-pods.amazonaws.com", ["sts:AssumeRole"], { ArnLike: { "aws:SourceArn": profiles } });
}

/** Undefined for an add-on that runs on every node, which Fargate cannot host. */
export function podsOfAddon(addon: string): PodTraits | undefined {
  if (traitsOf(addon).onEveryNode) return undefined;
  return addon === COREDNS ? COREDNS_PODS : { namespace: namespaceOfAddon(addon) };
}

export function podsOfController(name: string, namespace: string): PodTraits {
  return { namespace, labels: { "app.kubernetes.io/name": name, "app.kubernetes.io/instance": name } };
}
