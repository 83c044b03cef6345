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
} from "../../facts/index.ts";
import { isJsonObject } from "../../values/json.ts";
import { programsOf } from "../derive/components.ts";
import { clusterSubject, groupSubject, inWords } from "../derive/subjects.ts";
import { error, gapIn, lacking, passed, type Rule, subjectOf, undecided, type Verdict } from "../rule.ts";
import type { Scene } from "../scene.ts";

export const addonCannotSchedule: Rule = {
  id: "addon-cannot-schedule",
  summary: "CoreDNS or a CSI controller has no node to run on",
  symptom: "The add-on stays DEGRADED, and the apply times out after 20 minutes.",
  cause:
    "An add-on with a Deployment is not active until its pods run. There is no node, every node has a taint that it does not tolerate, or the nodes wait for the add-on.",
  fix: "Create the add-on after a group that has nodes, and no taint but CriticalAddonsOnly.",
  check: (scene) =>
    itemsOf(scene.facts.addons)
      .filter((addon) => traitsOf(addon.name).critical)
      .map((addon) => judge(scene, addon)),
};

function judge(scene: Scene, addon: Addon): Verdict {
  const { cluster, nodeGroups, fargateProfiles, workloads, nodes } = scene.facts;
  const groups = itemsOf(nodeGroups);
  const concerns = [...(cluster ? [clusterSubject(cluster)] : []), ...groups.map((group) => groupSubject(group))];
  const subject = subjectOf(
    addon,
    `add-on ${addon.name}`,
    concerns.map(({ name }) => name),
  );
  const tolerations = tolerationsOf(scene, addon);
  const hasFargate = itemsOf(fargateProfiles).some(
    ({ namespaces }) => known(namespaces)?.some((name) => /^kube-system$|\*/.test(name)) ?? true,
  );
  const hasNode = itemsOf(nodes).some((node) => !untolerated(node.taints, tolerations));
  const obstacles = groups.map((group) => obstacleOf(group, addon, tolerations));
  if (cluster?.autoMode === true || hasFargate || hasNode || obstacles.includes(undefined)) return passed(subject);

  if (!isComplete(nodeGroups)) return undecided(subject, gapIn(nodeGroups, "every node group"));
  if (addon.configuration !== undefined && !isKnown(addon.configuration))
    return undecided(subject, lacking(addon.configuration, ""));
  if (itemsOf(workloads).some((workload) => [workload.name, ...programsOf(workload)].includes("karpenter"))) {
    return undecided(subject, "Karpenter may make a node for an add-on.");
  }
  const waits = obstacles.some((obstacle) => obstacle?.endsWith(WAITS));
  return error(
    subject,
    `Its pods have no node to run on: ${groups.length > 0 ? inWords(obstacles.filter(isKnown)) : "the cluster has none"}.`,
    waits
      ? "Make the add-on depend on the nodes, not the other way round."
      : "Add a group with nodes that it tolerates, or add the toleration to its configuration.",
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

function tolerationsOf(scene: Scene, addon: Addon): readonly Toleration[] {
  const name = addon.name === COREDNS ? COREDNS : `${addon.name.split("-")[1]}-csi-controller`;
  const running = known(scene.find(scene.facts.workloads, `Deployment kube-system/${name}`)?.tolerations) ?? [];
  const configuration = known(addon.configuration) ?? {};
  const section = isJsonObject(configuration.controller) ? configuration.controller : configuration;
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
