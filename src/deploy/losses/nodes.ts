import { mustMove } from "../../clients/kube/index.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import { type AppliedGroup, groupsInState } from "../../lookups/live-groups.ts";
import { groupAddress, groupRoleLabel } from "../../render/addresses.ts";
import { inWords } from "../../values/in-words.ts";
import { losesNodes } from "./leaving-pools.ts";
import { groupOf, withoutPlace } from "./places.ts";
import { alters, destroys, type Proposal } from "./proposal.ts";
import type { Threat } from "./threat.ts";
import { nameOfPod, nodeOf, type Pod, usersPods, type Workloads } from "./workloads.ts";

export function nodeThreats(proposal: Proposal): Threat[] {
  const moving = groupsInState(proposal.state).filter((group) => mayStrand(proposal, group));
  return [
    ...moving.map((group) => stranding(proposal, group)),
    ...moving.flatMap((group) => aheadOfPools(proposal, group)),
    ...changedRoles(proposal),
    ...renamedGroups(proposal),
  ];
}

/** The pods that run on a group's nodes, and would have to go elsewhere. */
export function podsOn(workloads: Workloads, pods: readonly Pod[], group: string): Pod[] {
  return pods.filter((pod) => mustMove(pod) && groupOf(nodeOf(workloads, pod)) === group);
}

/** Whether the group's nodes go, or may come back with other labels, taints or zones. */
function mayStrand(proposal: Proposal, { name, address }: AppliedGroup): boolean {
  const { aws, nodeWork } = proposal;
  return (
    aws.some((change) => change.address === address && destroys(change)) ||
    alters(proposal, address, /^(labels|taint|vpc_zone_identifier|mixed_instances_policy)/) ||
    nodeWork.resizes.some(({ group, from, to }) => group.name === name && (to === 0 || to < from)) ||
    nodeWork.rolls.some((group) => group.name === name)
  );
}

function stranding(proposal: Proposal, { name }: AppliedGroup): Threat {
  const stays = proposal.design.groups.some((group) => group.name === name);
  return {
    path: ["nodes", name],
    action: `${stays ? "change" : "delete"} the node group ${name}`,
    harm: "could be left with no node that fits their selectors, tolerations and volumes' zones",
    wayForward:
      "Add a group that they can run on, or change those workloads first. A volume's zone is sure of a node only in a group with as many nodes as zones",
    dependents: (workloads) =>
      withoutPlace(proposal, workloads, podsOn(workloads, usersPods(proposal, workloads), name)).map(nameOfPod),
  };
}

/**
 * Karpenter may itself need what changes in a group, so a pool cannot be put before the group's roll. A built-in pool is
 * in time: it comes with the cluster's own change, on which every group depends.
 */
function aheadOfPools(proposal: Proposal, { name, address }: AppliedGroup): Threat[] {
  const { aws, kubernetes, nodeWork } = proposal;
  const newPools = kubernetes
    .filter(({ action, object }) => action === "create" && object.kind === "NodePool")
    .map(({ object }) => object.name);
  const evicts =
    nodeWork.rolls.some((group) => group.name === name) ||
    aws.some((change) => change.address === address && destroys(change)) ||
    alters(proposal, address, /^(launch_template|release_version|version)/);
  if (newPools.length === 0 || !evicts || losesNodes(proposal)) return [];
  const threat: Threat = {
    path: ["nodes", name],
    action: `roll the nodes of ${name} before it makes the pool ${inWords(newPools)}`,
    harm: "would have no node meanwhile",
    wayForward: "Apply the pool first, and then the group's change",
    isKnockOn: true,
    dependents: (workloads) => {
      const pods = podsOn(workloads, usersPods(proposal, workloads), name);
      return withoutPlace(proposal, workloads, pods, newPools).map(nameOfPod);
    },
  };
  return [threat];
}

/** Running instances would go on with the credentials of a role that is deleted, or that the cluster no longer admits. */
function changedRoles(proposal: Proposal): Threat[] {
  const changesRole = (group: NodeGroup): boolean => {
    const [role, profile] = ["aws_iam_role", "aws_iam_instance_profile"].map(
      (type) => `${type}.${groupRoleLabel(group)}`,
    );
    const replaces = proposal.aws.some(
      ({ address, action }) => action === "replace" && [role, profile].includes(address),
    );
    return replaces || alters(proposal, `aws_iam_instance_profile.${groupRoleLabel(group)}`, /^role$/);
  };
  return proposal.design.groups
    .filter((group) => group.kind === "self-managed" && changesRole(group))
    .map(({ name }) => ({
      path: ["nodes", name],
      action: `take the role from under the running nodes of ${name}`,
      harm: "would be on nodes that the cluster no longer admits",
      wayForward: "Give the group a new name in the same edit, so that its successor starts first",
      dependents: (workloads) => podsOn(workloads, workloads.pods, name).map(nameOfPod),
    }));
}

/** The engine deletes an Auto Scaling group before it makes the one of the new name. */
function renamedGroups({ design, aws }: Proposal): Threat[] {
  const isReplaced = (group: NodeGroup): boolean =>
    aws.some(({ address, action }) => address === groupAddress(group) && action === "replace");
  return design.groups
    .filter((group) => group.kind === "self-managed" && isReplaced(group))
    .map(({ name }) => ({
      path: ["nodes", name],
      action: `delete the Auto Scaling group of ${name} before its successor starts`,
      harm: "would lose their nodes",
      wayForward: "Put `awsName` back, or give the group a new key in the same edit",
      dependents: (workloads) => podsOn(workloads, workloads.pods, name).map(nameOfPod),
    }));
}
