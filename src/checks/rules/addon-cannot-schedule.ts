import { COREDNS, traitsOf } from "../../eks/addons.ts";
import {
  type Addon,
  isComplete,
  isKnown,
  itemsOf,
  known,
  type NodeGroup,
  type Taint,
  type Toleration,
  unreadIn,
} from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import { isJsonObject } from "../../values/json.ts";
import type { CheckContext } from "../context.ts";
import { findComponent, programsOf } from "../derive/components.ts";
import { controllerSettings, podRoom } from "../derive/pod-room.ts";
import { clusterSubject, groupSubject } from "../derive/subjects.ts";
import {
  error,
  gapIn,
  labelOf,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  type Subject,
  subjectOf,
  undecided,
  type Verdict,
  warning,
} from "../rule.ts";

export const addonCannotSchedule: Rule = {
  id: "addon-cannot-schedule",
  summary: "CoreDNS or a CSI controller has no node to run on",
  symptom: "The add-on stays DEGRADED, and the apply times out after 20 minutes.",
  cause:
    "An add-on with a Deployment is not active until its pods run. There is no node, every node has a taint that it does not tolerate, the nodes wait for the add-on, or they are too small to hold its pods.",
  fix: "Create the add-on after a group that has nodes, and no taint but CriticalAddonsOnly.",
  delays: "its subject",
  judges: ["addons"],
  check: (context) =>
    itemsOf(context.facts.addons)
      .filter((addon) => traitsOf(addon.name).critical)
      .map((addon) => judge(context, addon)),
};

function judge(context: CheckContext, addon: Addon): Verdict {
  const { cluster, nodeGroups, fargateProfiles, nodes, workloads } = context.facts;
  const groups = itemsOf(nodeGroups);
  const concerns = [...(cluster ? [clusterSubject(cluster)] : []), ...groups.map((group) => groupSubject(group))];
  const subject = subjectOf(addon, "add-on", addon.name, concerns.map(labelOf));
  const tolerations = tolerationsOf(context, addon);
  const hasFargate = itemsOf(fargateProfiles).some(
    ({ namespaces }) => known(namespaces)?.some((name) => /^kube-system$|\*/.test(name)) ?? true,
  );
  const hasNode = itemsOf(nodes).some((node) => !untolerated(node.taints, tolerations));
  const obstacles = groups.map((group) => obstacleOf(group, addon, tolerations));
  if (cluster?.autoMode === true || hasFargate) return passed(subject);
  if (hasNode) return judgeRunning(context, subject, addon);
  const fitting = groups.filter((_, index) => obstacles[index] === undefined);
  if (fitting.length > 0) return judgeRoom(context, subject, fitting);

  if (!isComplete(nodeGroups)) return undecided(subject, gapIn(nodeGroups, "every node group"));
  const gap = unreadIn(fargateProfiles, nodes, workloads);
  if (gap) return undecided(subject, gap);
  if (addon.configuration !== undefined && !isKnown(addon.configuration))
    return undecided(subject, lacking(addon.configuration, ""));
  if (hasKarpenter(context)) return undecided(subject, "Karpenter may make a node for an add-on.");
  const waits = obstacles.some((obstacle) => obstacle?.endsWith(WAITS));
  return error(
    subject,
    `Its pods have no node to run on: ${groups.length > 0 ? inWords(obstacles.filter(isKnown)) : "the cluster has none"}.`,
    waits
      ? "Make the add-on depend on the nodes, not the other way round."
      : "Add a group with nodes that it tolerates, or add the toleration to its configuration.",
  );
}

const MORE_ROOM = "Use a larger instance type or more nodes, or lower the add-ons' replicaCount.";

function judgeRunning(context: CheckContext, subject: Subject, addon: Addon): Verdict {
  const { pods, nodes, nodeGroups, workloads } = context.facts;
  const crowded = itemsOf(pods).find(({ owner, shortage }) => shortage && owner === deploymentOf(addon));
  if (!crowded) return passedIfRead(subject, pods);
  const wanted = itemsOf(nodeGroups).reduce((sum, { size }) => sum + (known(size)?.desired ?? 0), 0);
  const isGrowing = itemsOf(nodes).filter(({ ready }) => ready).length < wanted;
  const mayGrow =
    isGrowing ||
    unreadIn(nodeGroups, workloads) ||
    hasKarpenter(context) ||
    findComponent(context, "cluster-autoscaler");
  const message = `The nodes have no room for its pod ${crowded.name}: the scheduler says "${crowded.shortage}".`;
  return (mayGrow ? warning : error)(subject, message, MORE_ROOM);
}

function hasKarpenter({ facts }: CheckContext): boolean {
  return itemsOf(facts.workloads).some((workload) => [workload.name, ...programsOf(workload)].includes("karpenter"));
}

function deploymentOf({ name }: Addon): string {
  return `Deployment kube-system/${name === COREDNS ? COREDNS : `${name.split("-")[1]}-csi-controller`}`;
}

function judgeRoom(context: CheckContext, subject: Subject, groups: readonly NodeGroup[]): Verdict {
  const room = podRoom(context, groups);
  if (!room || room.needed <= room.atFirst) {
    return passedIfRead(
      subject,
      context.facts.nodes,
      ...groups.flatMap(({ userData, podLimit }) => [userData, podLimit]),
    );
  }
  const names = inWords(groups.map(({ name }) => name));
  // A group that may grow may have been scaled up already.
  return (room.needed > room.atMost ? error : warning)(
    { ...subject, location: groups[0]?.location },
    `The add-ons need room for ${room.needed} pods, and beside their DaemonSets node group ${names} starts with room for ${room.atFirst}.`,
    MORE_ROOM,
  );
}

const WAITS = "waits for it";

function obstacleOf(group: NodeGroup, addon: Addon, tolerations: readonly Toleration[]): string | undefined {
  const name = `node group ${group.name}`;
  const size = known(group.size);
  if (addon.stage === "planned" && itemsOf(group.waitsFor).includes(addon.id)) return `${name} ${WAITS}`;
  if (size && (size.desired ?? size.min) === 0) return `${name} is empty`;
  if (group.image?.family === "windows") return `${name} runs Windows`;
  const taint = untolerated([...(known(group.taints) ?? []), ...(known(group.userData)?.taints ?? [])], tolerations);
  return taint && `${name} has the taint ${taint.key}`;
}

function tolerationsOf(context: CheckContext, addon: Addon): readonly Toleration[] {
  const running = known(context.find(context.facts.workloads, deploymentOf(addon))?.tolerations) ?? [];
  const section = controllerSettings(addon);
  const configured = Array.isArray(section.tolerations) ? section.tolerations.filter(isJsonObject) : [];
  return [{ key: "CriticalAddonsOnly", operator: "Exists" }, ...running, ...configured];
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
