import { COREDNS } from "../../eks/addons.ts";
import { COREDNS_PODS } from "../../eks/fargate.ts";
import {
  type FargateSelector,
  itemsOf,
  known,
  type Node,
  type NodeGroup,
  type Tags,
  type Taint,
  type Toleration,
  type Unknown,
  unreadIn,
  type Workload,
} from "../../facts/index.ts";
import { isJsonObject } from "../../values/json.ts";
import { type CheckContext, derived } from "../context.ts";
import { labelOf, lacking } from "../rule.ts";
import type { Component } from "./components.ts";
import { karpenterOf } from "./components.ts";
import type { Compute, Fargate } from "./compute.ts";
import { computeSubject, fargateOf, instancesOf, isGroup, isWindows, runsAddons } from "./compute.ts";
import type { Pool } from "./pools.ts";
import { matches } from "./pools.ts";

/** As much of a workload or a pod as decides whether Fargate takes it. */
export type Pods = Pick<Workload, "namespace" | "podLabels" | "avoidsFargate"> & { readonly kind?: string };

/** The profile that takes these pods when they are created, if any does. */
export function profileFor(context: CheckContext, pods: Pods): Fargate | Unknown | undefined {
  if (pods.kind === "DaemonSet" || pods.avoidsFargate) return undefined;
  let doubt: Unknown | undefined;
  for (const fargate of fargateOf(context)) {
    const { selectors } = fargate.profile;
    const answers = known(selectors)?.map((selector) => selects(selector, pods)) ?? [undefined];
    if (answers.includes(true)) return fargate;
    if (answers.includes(undefined))
      doubt ??= lacking(selectors, `whether Fargate profile ${fargate.name} takes a pod`);
  }
  return doubt ?? unreadIn(context.facts.fargateProfiles);
}

function selects({ namespace, labels }: FargateSelector, pods: Pods): boolean | undefined {
  const own = known(pods.podLabels);
  const ofLabels = Object.entries(labels).map(([key, value]) => {
    const alike = Object.entries(own ?? {}).map(([name, text]) => matches(key, name) && matches(value, text));
    return alike.includes(true) || (own && !alike.includes(undefined) ? false : undefined);
  });
  const answers = [matches(namespace, pods.namespace), ...ofLabels];
  return answers.includes(false) ? false : answers.every(Boolean) || undefined;
}

export const COREDNS_ID = `Deployment kube-system/${COREDNS}`;

/** CoreDNS as it runs, or else as EKS makes it. */
export const corednsPods = derived((context): Pods & Pick<Workload, "tolerations"> => {
  const addon = itemsOf(context.facts.addons).find(({ name }) => name === COREDNS);
  const { computeType, podLabels, tolerations } = known(addon?.configuration) ?? {};
  const running = addon?.stage === "planned" ? undefined : context.find(context.facts.workloads, COREDNS_ID);
  return (
    running ?? {
      namespace: "kube-system",
      podLabels: {
        ...COREDNS_PODS.labels,
        ...(isJsonObject(podLabels) && (podLabels as Tags)),
      },
      avoidsFargate: String(computeType).toLowerCase() === "ec2",
      tolerations: [CRITICAL, ...(Array.isArray(tolerations) ? tolerations.filter(isJsonObject) : [])],
    }
  );
});

export const CRITICAL: Toleration = { key: "CriticalAddonsOnly", operator: "Exists" };

export function profileOfComponent(context: CheckContext, component: Component): Fargate | Unknown | undefined {
  if (component.onEveryNode) return undefined;
  return profileFor(context, component.workload ?? { namespace: component.namespace });
}

/** The compute that a component's pods may run on. */
export function hostsOf(context: CheckContext, component: Component): Array<NodeGroup | Pool | Fargate> {
  const profile = known(profileOfComponent(context, component));
  if (profile) return [profile];
  const linux = instancesOf(context).filter((compute) => !isWindows(compute));
  // Karpenter's chart keeps it off every node that has a pool, Auto Mode's too.
  if (component === karpenterOf(context)) return linux.filter(isGroup);
  return component.onEveryNode ? linux.filter(runsAddons) : linux;
}

export function startingSize(compute: Pick<Compute, "size">): number | undefined {
  const size = known(compute.size);
  return size?.startIsUnknown ? undefined : (size?.desired ?? size?.min);
}

/** Why a Linux pod with these tolerations cannot run on some compute, as a clause. */
export function obstacleOn(compute: Compute, tolerations: readonly Toleration[]): string | undefined {
  const name = labelOf(computeSubject(compute));
  if (startingSize(compute) === 0) return `${name} is empty`;
  if (isWindows(compute)) return `${name} runs Windows`;
  const taints = [...(known(compute.taints) ?? []), ...(known(compute.userData)?.taints ?? [])];
  const taint = untolerated(taints, tolerations);
  return taint && `${name} has the taint ${taint.key}`;
}

export function takesPod({ labels, taints }: Node, tolerations: readonly Toleration[]): boolean {
  return labels["kubernetes.io/os"] !== "windows" && !untolerated(taints, tolerations);
}

/** Taints that go away by themselves once the node, or an agent on it, is up. */
const PASSING = /agent-not-ready$|^node\.(cloudprovider\.)?kubernetes\.io\/|^karpenter\.sh\/unregistered$/;

function untolerated(taints: readonly Taint[], tolerations: readonly Toleration[]): Taint | undefined {
  const tolerates = (taint: Taint, { key, operator, value, effect }: Toleration): boolean =>
    (!effect || effect === taint.effect) &&
    (operator === "Exists" ? !key || key === taint.key : key === taint.key && (value ?? "") === (taint.value ?? ""));
  return taints
    .filter(({ key, effect }) => (effect === "NoSchedule" || effect === "NoExecute") && !PASSING.test(key))
    .find((taint) => !tolerations.some((toleration) => tolerates(taint, toleration)));
}
