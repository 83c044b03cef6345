import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { Live } from "../../clients/kube/kinds.ts";
import { allowsNoEviction, forbidsDisruption, mustMove } from "../../clients/kube/pods.ts";
import { AUTO_INGRESS_INSTALL } from "../../design/compute/auto-mode.ts";
import { computeOf } from "../../design/compute/compute.ts";
import { PROFILE_LABEL } from "../../eks/fargate.ts";
import { COMPUTE_TYPE_LABEL } from "../../eks/labels.ts";
import { AUTO_PROVISIONER } from "../../eks/storage-classes.ts";
import { nameOfLabel } from "../../render/addresses.ts";
import { inWords } from "../../values/in-words.ts";
import { covers } from "./budgets.ts";
import type { LeavingPool } from "./leaving-pools.ts";
import { leavingPools, switchesAutoModeOff } from "./leaving-pools.ts";
import { isAutoNode, poolOf, profilesTaking, withoutPlace } from "./places.ts";
import type { Proposal } from "./proposal.ts";
import { alters, destroyed } from "./proposal.ts";
import { claimsWhere } from "./storage.ts";
import type { Threat } from "./threat.ts";
import type { Pod, Workloads } from "./workloads.ts";
import { nameOfPod, nodeOf, usersPods, volumeOf } from "./workloads.ts";

const STRANDED = "could be left with no place that fits their selectors, tolerations and volumes";
const MAKE_ROOM = "Add a group or a pool that they can run on, or change those workloads first";

/** What pods, claims and balancers lose with a pool, a Fargate profile or Auto Mode. */
export function computeThreats(proposal: Proposal): Threat[] {
  const pools = leavingPools(proposal.design, proposal);
  return [
    ...pools.map((pool) => strandedByPool(proposal, pool)),
    ...[...new Set(pools.map(({ key }) => key))].map((key) =>
      blockedDrains(
        key,
        pools.filter((pool) => pool.key === key),
      ),
    ),
    ...strandedByProfiles(proposal),
    ...capturedByProfiles(proposal),
    ...changedPoolRoles(proposal, pools),
    ...withoutAutoMode(proposal, pools),
    ...deletedIngressClasses(proposal),
  ];
}

function podsOnNodes(
  workloads: Workloads,
  pods: readonly Pod[],
  test: (node: Live<"Node"> | undefined) => boolean,
): Pod[] {
  return pods.filter((pod) => mustMove(pod) && test(nodeOf(workloads, pod)));
}

function stranded(
  proposal: Proposal,
  workloads: Workloads,
  test: (node: Live<"Node"> | undefined) => boolean,
): string[] {
  const pods = podsOnNodes(workloads, usersPods(proposal, workloads), test);
  return withoutPlace(proposal, workloads, pods).map(nameOfPod);
}

function strandedByPool(proposal: Proposal, { name, key, isBuiltIn }: LeavingPool): Threat {
  return {
    path: isBuiltIn ? [key, "builtInPools"] : [key, "pools", name],
    action: `delete the pool ${name}`,
    harm: STRANDED,
    wayForward: MAKE_ROOM,
    dependents: (workloads) => stranded(proposal, workloads, (node) => poolOf(node) === name),
  };
}

/** With the user's leave Hawser ends Karpenter's instances itself. Auto Mode ends its own after a grace period. */
function blockedDrains(key: LeavingPool["key"], pools: readonly LeavingPool[]): Threat {
  const names = pools.map(({ name }) => name);
  const isHeld = ({ budgets }: Workloads, pod: Pod): boolean =>
    forbidsDisruption(pod) || budgets.some((budget) => allowsNoEviction(budget) && covers(budget, pod));
  return {
    path: [key],
    action: `drain the nodes of ${inWords(names)}`,
    harm: "may not be evicted, by a disruption budget or by karpenter.sh/do-not-disrupt",
    wayForward: "Let those pods move",
    dependents: (workloads) =>
      podsOnNodes(workloads, workloads.pods, (node) => names.some((name) => name === poolOf(node)))
        .filter((pod) => isHeld(workloads, pod))
        .map(nameOfPod),
  };
}

/** A profile's pods end with it, and their successors must find another place. */
function strandedByProfiles(proposal: Proposal): Threat[] {
  return destroyed(proposal, "aws_eks_fargate_profile").map(({ address, action, label }) => {
    const inAws = proposal.state.get(address)?.text("fargate_profile_name");
    return {
      path: ["fargate", nameOfLabel(label)],
      action: `${action} the Fargate profile ${nameOfLabel(label)}`,
      harm: "would be stopped, with no profile that selects them and no node that fits",
      wayForward: "Keep a selector for them, or add a node group",
      dependents: (workloads) => {
        const pods = usersPods(proposal, workloads).filter(
          (pod) => inAws !== undefined && pod.metadata.labels?.[PROFILE_LABEL] === inAws,
        );
        return withoutPlace(proposal, workloads, pods).map(nameOfPod);
      },
    };
  });
}

/** Nothing stops when a profile comes, so the harm would show only at the pods' next restart. */
function capturedByProfiles(proposal: Proposal): Threat[] {
  return proposal.aws
    .filter(({ type, action }) => type === "aws_eks_fargate_profile" && (action === "create" || action === "replace"))
    .map(({ label }) => nameOfLabel(label))
    .map((name) => ({
      path: ["fargate", name],
      action: `create the Fargate profile ${name}`,
      harm: "would not start again: it selects their pods, and Fargate lacks what those ask for",
      wayForward: `Narrow its selectors, or give those pods the annotation ${COMPUTE_TYPE_LABEL}: ec2`,
      dependents: (workloads) => {
        const pods = usersPods(proposal, workloads).filter(
          (pod) =>
            mustMove(pod) && !pod.metadata.labels?.[PROFILE_LABEL] && profilesTaking(proposal, pod).includes(name),
        );
        return withoutPlace(proposal, workloads, pods).map(nameOfPod);
      },
    }));
}

/** A pool's nodes are replaced only later, within its budgets, and by then their role is gone. */
function changedPoolRoles(proposal: Proposal, leaving: readonly LeavingPool[]): Threat[] {
  const { design, aws, state } = proposal;
  return (["karpenter", "autoMode"] as const).flatMap((key) => {
    const letsNodesIn = ({ type, label, address }: PlannedChange): boolean =>
      type === "aws_iam_instance_profile"
        ? key === "karpenter" && label.startsWith("karpenter_")
        : type === "aws_eks_access_entry" &&
          String(state.get(address)?.key).startsWith(key === "karpenter" ? "karpenter/" : "auto-mode/");
    // With its last pool a role goes only once that is drained, unless this plan leaves the Kubernetes half out.
    const isDrainedFirst = leaving.some((pool) => pool.key === key);
    const cutsOff = ({ action, address }: PlannedChange): boolean =>
      action === "replace" || (action === "delete" && !isDrainedFirst) || alters(proposal, address, /^role$/);
    if (!aws.some((change) => letsNodesIn(change) && cutsOff(change))) return [];
    const builtIn: readonly string[] = computeOf(design, "auto-mode")[0]?.builtIn?.pools ?? [];
    const isConcerned = (node: Live<"Node"> | undefined): boolean => {
      const pool = poolOf(node);
      return pool !== undefined && !builtIn.includes(pool) && isAutoNode(node) === (key === "autoMode");
    };
    return {
      path: [key, "role"],
      action: "take the role from under the running nodes of its pools",
      harm: "would be on nodes that the cluster no longer admits",
      wayForward: "Move them to a node group, remove the pools and apply. Then bring the pools back with the new role",
      dependents: (workloads) => podsOnNodes(workloads, workloads.pods, isConcerned).map(nameOfPod),
    };
  });
}

function withoutAutoMode(proposal: Proposal, leaving: readonly LeavingPool[]): Threat[] {
  if (!switchesAutoModeOff(proposal.design, proposal.state)) return [];
  const shared = { path: ["autoMode"], action: "switch Auto Mode off" };
  const isOfOtherPool = (node: Live<"Node"> | undefined): boolean =>
    isAutoNode(node) && !leaving.some(({ name }) => name === poolOf(node));
  return [
    {
      ...shared,
      harm: STRANDED,
      wayForward: MAKE_ROOM,
      dependents: (workloads) => stranded(proposal, workloads, isOfOtherPool),
    },
    {
      ...shared,
      harm: "could no longer be mounted, though the volumes stay",
      wayForward: "Move the data to a class with `driver: install` first",
      dependents: (workloads) =>
        claimsWhere(workloads, (claim) => volumeOf(workloads, claim)?.spec?.csi?.driver === AUTO_PROVISIONER),
    },
    {
      ...shared,
      harm: "would lose their load balancers",
      wayForward: "Serve them through `loadBalancer` first, under new addresses",
      dependents: ({ autoBalanced }) => autoBalanced.map(({ subject }) => subject),
    },
  ];
}

function deletedIngressClasses({ kubernetes }: Proposal): Threat[] {
  return kubernetes
    .filter(
      ({ action, object, install }) =>
        action === "delete" && object.kind === "IngressClass" && install?.endsWith(AUTO_INGRESS_INSTALL),
    )
    .map(({ object: { name } }) => ({
      path: ["autoMode", "ingressClass"],
      action: `delete the IngressClass ${name}`,
      harm: "would lose their load balancers",
      wayForward: "Put the class back, or delete those first",
      isKnockOn: true,
      dependents: ({ autoBalanced }) =>
        autoBalanced.filter(({ className }) => className === name).map(({ subject }) => subject),
    }));
}
