import type { StateResource } from "../../clients/engine/state.ts";
import type { Live } from "../../clients/kube/kinds.ts";
import { usesPodIdentity } from "../../clients/kube/pods.ts";
import { computeOf } from "../../design/compute/compute.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import type { BuiltInPool } from "../../eks/auto-mode.ts";
import { AUTO_MODE_LABELS, builtInTaints } from "../../eks/auto-mode.ts";
import { selects as takesPod } from "../../eks/fargate.ts";
import { isWindows } from "../../eks/images.ts";
import { COMPUTE_TYPE_LABEL, GROUP_LABEL, MANAGED_GROUP_LABEL, POOL_LABEL } from "../../eks/labels.ts";
import type { PoolSettings } from "../../eks/pools.ts";
import { requirementsOf } from "../../eks/pools.ts";
import { groupsInState } from "../../lookups/live-groups.ts";
import { groupAddress, templateAddress } from "../../render/addresses.ts";
import { leavingPools, switchesAutoModeOff } from "./leaving-pools.ts";
import type { Proposal } from "./proposal.ts";
import { destroys } from "./proposal.ts";
import type { Labels } from "./scheduling.ts";
import { exactly, mayRunOn } from "./scheduling.ts";
import { accountOf, type Pod, type Workloads } from "./workloads.ts";
import { type Spread, spreadAfter } from "./zones.ts";

// Where a pod could run once the plan is applied.

const ZONE_LABELS = /^(topology|failure-domain\.beta)\..*\/zone$/;

export function groupOf(node: Live<"Node"> | undefined): string | undefined {
  return node?.metadata.labels?.[GROUP_LABEL];
}

export function poolOf(node: Live<"Node"> | undefined): string | undefined {
  return node?.metadata.labels?.[POOL_LABEL];
}

/** Those of the pods that could run nowhere, leaving the pools of these names out. */
export function withoutPlace(
  proposal: Proposal,
  workloads: Workloads,
  pods: readonly Pod[],
  absentPools: readonly string[] = [],
): Pod[] {
  if (pods.length === 0) return [];
  const nodes = otherNodes(proposal, workloads);
  const groups = proposal.design.groups
    .filter((group) => willHaveNodes(proposal, workloads, group))
    .map((group) => ({ group, spread: spreadAfter(proposal, workloads, group) }));
  const hasInstance = (pod: Pod): boolean =>
    nodes.some(({ metadata, spec }) =>
      mayRunOn(workloads, pod, { labels: exactly(metadata.labels), taints: spec?.taints ?? [] }),
    ) ||
    groups.some((group) => fitsGroup(proposal, workloads, pod, group)) ||
    fitsAPool(proposal, workloads, pod, absentPools);
  // A pod that a profile takes is offered to no other node.
  return pods.filter((pod) =>
    profilesTaking(proposal, pod).length > 0 ? !fitsFargate(proposal, workloads, pod) : !hasInstance(pod),
  );
}

/** The nodes that are not the spec's, and stay. */
function otherNodes(proposal: Proposal, workloads: Workloads): Array<Live<"Node">> {
  const { design, state } = proposal;
  const groups = groupsInState(state).map(({ name }) => name);
  const pools = leavingPools(design, proposal).map(({ name }) => name);
  const goes = (node: Live<"Node">): boolean =>
    groups.some((name) => name === groupOf(node)) ||
    pools.some((name) => name === poolOf(node)) ||
    (isAutoNode(node) && switchesAutoModeOff(design, state));
  return [...workloads.nodes.values()].filter((node) => !node.spec?.unschedulable && !goes(node));
}

export function isAutoNode(node: Live<"Node"> | undefined): boolean {
  return node?.metadata.labels?.[COMPUTE_TYPE_LABEL] === "auto";
}

type PoolPlace = Pick<PoolSettings, "name" | "labels" | "taints" | "requirements">;

function fitsAPool(proposal: Proposal, workloads: Workloads, pod: Pod, absent: readonly string[]): boolean {
  return computeOf(proposal.design, "karpenter", "auto-mode").some((compute) => {
    const builtIn = compute.kind === "auto-mode" ? (compute.builtIn?.pools ?? []).map(builtInPool) : [];
    const marks = {
      [COMPUTE_TYPE_LABEL]: compute.kind === "auto-mode" ? ["auto"] : [],
      [GROUP_LABEL]: [],
      [MANAGED_GROUP_LABEL]: [],
    };
    return [...compute.pools, ...builtIn]
      .filter(({ name }) => !absent.includes(name))
      .some((pool) => mayRunOn(workloads, pod, { labels: labelsOfPool(pool, marks), taints: pool.taints }));
  });
}

function builtInPool(name: BuiltInPool): PoolPlace {
  const architectures = name === "system" ? ["amd64", "arm64"] : ["amd64"];
  const requirements = requirementsOf(
    { requirements: [{ key: "kubernetes.io/arch", operator: "In", values: architectures }] },
    AUTO_MODE_LABELS,
    "linux",
  );
  return { name, labels: {}, taints: builtInTaints(name), requirements };
}

/** A node gets the labels of well-known domains as its pod asks. Any other must be the pool's own. */
function labelsOfPool(
  { name, labels, requirements }: PoolPlace,
  marks: Readonly<Record<string, readonly string[]>>,
): Labels {
  return (key) => {
    if (key === POOL_LABEL) return [name];
    if (Object.hasOwn(labels, key)) return exactly(labels)(key);
    if (Object.hasOwn(marks, key)) return marks[key];
    const required = requirements.filter((one) => one.key === key);
    const listed = required.find(({ operator }) => operator === "In")?.values;
    const isWellKnown = /(kubernetes\.io|k8s\.aws|karpenter\.sh|amazonaws\.com|csi\.aws\.com)\//.test(key);
    return listed ?? (required.length > 0 || isWellKnown ? undefined : []);
  };
}

/** The names of the profiles that would select the pod, were it made anew. */
export function profilesTaking({ design }: Proposal, { metadata }: Pod): string[] {
  if (metadata.annotations?.[COMPUTE_TYPE_LABEL]?.toLowerCase() === "ec2") return [];
  const traits = { namespace: metadata.namespace ?? "default", labels: metadata.labels };
  return computeOf(design, "fargate")
    .filter(({ selectors }) => selectors.some((selector) => takesPod(selector, traits)))
    .map(({ name }) => name);
}

function fitsFargate({ design }: Proposal, workloads: Workloads, pod: Pod): boolean {
  const { spec } = pod;
  const needsHost = spec?.hostNetwork || spec?.containers.some(({ securityContext }) => securityContext?.privileged);
  const getsIrsa = design.identities.some(
    ({ namespace, name, via }) => via === "irsa" && `${namespace}/${name}` === accountOf(pod),
  );
  const labels: Labels = (key) =>
    key === COMPUTE_TYPE_LABEL ? ["fargate"] : key.includes("kubernetes.io/") ? undefined : [];
  return !needsHost && (getsIrsa || !usesPodIdentity(pod)) && mayRunOn(workloads, pod, { labels, taints: [] });
}

function fitsGroup(
  proposal: Proposal,
  workloads: Workloads,
  pod: Pod,
  { group, spread }: { readonly group: NodeGroup; readonly spread: Spread | undefined },
): boolean {
  const fitsIn = (zone?: string): boolean =>
    mayRunOn(workloads, pod, { labels: labelsOf(proposal, group, zone), taints: group.taints });
  return fitsIn() && (!spread || spread.zones.filter((zone) => !fitsIn(zone)).length < spread.sure);
}

function willHaveNodes({ design, state, nodeWork }: Proposal, { nodes }: Workloads, group: NodeGroup): boolean {
  if (design.controllers.some(({ name }) => name === "cluster-autoscaler")) return group.size.max > 0;
  const sized = [...nodeWork.resizes, ...nodeWork.successors].find((one) => one.group.name === group.name);
  if (sized) return sized.to > 0;
  if (!state.get(groupAddress(group))) return group.size.desired > 0;
  return [...nodes.values()].some((node) => groupOf(node) === group.name);
}

/** A label that no spec set comes from EKS or from a controller, and is taken to come again. */
function labelsOf(proposal: Proposal, group: NodeGroup, zone: string | undefined): Labels {
  const known: Readonly<Record<string, readonly string[] | undefined>> = {
    "kubernetes.io/arch": [group.image.architecture === "arm64" ? "arm64" : "amd64"],
    "node.kubernetes.io/instance-type": group.instanceTypes.map(({ type }) => type),
    "eks.amazonaws.com/capacityType": group.kind === "managed" ? [group.spot ? "SPOT" : "ON_DEMAND"] : [],
    "kubernetes.io/os": [isWindows(group.image.family) ? "windows" : "linux"],
    [COMPUTE_TYPE_LABEL]: [],
    [POOL_LABEL]: [],
    [MANAGED_GROUP_LABEL]: lastingName(proposal, group),
  };
  return (key) => {
    if (Object.hasOwn(group.labels, key)) return exactly(group.labels)(key);
    if (Object.hasOwn(known, key)) return known[key];
    if (ZONE_LABELS.test(key)) return zone === undefined ? undefined : [zone];
    return wasSetBySpec(proposal, key) ? [] : undefined;
  };
}

/** A managed group's name in EKS, which its successor does not get. */
function lastingName({ state, aws }: Proposal, group: NodeGroup): string[] {
  const address = groupAddress(group);
  const name = state.get(address)?.text("node_group_name");
  return name && !aws.some((change) => change.address === address && destroys(change)) ? [name] : [];
}

/** The state has a managed group's labels as they are, and a self-managed one's within its user data. */
function wasSetBySpec({ state }: Proposal, key: string): boolean {
  const userData = (template: StateResource | undefined): string =>
    Buffer.from(template?.text("user_data") ?? "", "base64").toString();
  return groupsInState(state).some(({ name, address, eksName }) =>
    eksName
      ? Object.hasOwn(state.get(address)?.value("labels") ?? {}, key)
      : userData(state.get(templateAddress(name)))
          .split(/[\s,"'=]+/)
          .includes(key),
  );
}
