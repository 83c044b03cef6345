import { KUBE_PROXY } from "../../eks/addons.ts";
import { isOlderKarpenter, leastKarpenterFor } from "../../eks/karpenter-versions.ts";
import { LAST_AL2_MINOR, MAX_KUBELET_LAG, minorOf, supportEnds, supportOf, upgradeSteps } from "../../eks/versions.ts";
import { type Addon, type Cluster, type Fact, isKnown, itemsOf, known, settled, unreadIn } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { autoscalerMinor, type Component, componentsOf, karpenterOf } from "../derive/components.ts";
import type { Compute } from "../derive/compute.ts";
import { COMPUTE, computeOf, computeSubject, isGroup, nodesOf } from "../derive/compute.ts";
import { follows, stepOf } from "../derive/order.ts";
import { clusterSubject } from "../derive/subjects.ts";
import {
  error,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  subjectOf,
  undecided,
  type Verdict,
  warning,
} from "../rule.ts";

export const versionSkew: Rule = {
  id: "version-skew",
  summary: "A version does not fit the cluster's, or an upgrade skips a minor",
  symptom: "The apply fails after the control plane is built, or a component misbehaves.",
  cause: `EKS upgrades one minor at a time. A kubelet may be up to ${MAX_KUBELET_LAG} minors behind the control plane, and never ahead. Amazon Linux 2 has no images after 1.${LAST_AL2_MINOR}. Each add-on version fits certain minors, the autoscaler is made for one, and each minor needs a certain Karpenter or a later one. Extended support is a warning.`,
  fix: "Upgrade in order, one minor at a time: Karpenter, the control plane, the nodes, the autoscaler, the add-ons.",
  delays: "anything",
  judges: [...COMPUTE, "addons", "workloads"],
  hides: ["addon-cannot-schedule"],
  *check(context) {
    const { cluster, addons } = context.facts;
    if (!cluster) return;
    const minor = minorOf(settled(cluster.version));
    if (minor === undefined) {
      yield undecided(clusterSubject(cluster), lacking(cluster.version, "the cluster's version"));
      return;
    }
    yield judgeCluster(context, cluster, minor);
    for (const group of computeOf(context)) yield judgeGroup(context, group, minor);
    for (const addon of itemsOf(addons)) yield* judgeAddon(addon, minor);
    yield* judgeUpgradeOrder(context, cluster, minor);
    for (const component of componentsOf(context)) {
      if (component.kind === "cluster-autoscaler") yield judgeAutoscaler(component, minor);
      if (component === karpenterOf(context)) yield judgeKarpenter(component, minor);
    }
  },
};

function judgeCluster({ today }: CheckContext, cluster: Cluster, minor: number): Verdict {
  const subject = clusterSubject(cluster);
  const version = `1.${minor}`;
  const { previousVersion = version } = cluster;
  const steps = upgradeSteps(previousVersion, version);
  if (steps.length > 1) {
    return error(
      subject,
      `It goes from ${previousVersion} to ${version}, but EKS upgrades one minor at a time.`,
      `Apply ${inWords(steps)} in turn.`,
    );
  }
  if (upgradeSteps(version, previousVersion).length > 1) {
    return error(
      subject,
      `It goes back from ${previousVersion} to ${version}, but EKS rolls back one minor at most.`,
      `Keep ${previousVersion}.`,
    );
  }
  const support = today ? supportOf(version, today.toISOString().slice(0, 10)) : "standard";
  if (support === "standard") return passed(subject);
  const fix = "Move to a version in standard support.";
  if (support === "extended") {
    const until = `until ${supportEnds(version)?.extended}, after which EKS upgrades it`;
    return warning(subject, `Kubernetes ${version} is in extended support, at six times the price, ${until}.`, fix);
  }
  return (cluster.stage === "planned" ? error : warning)(subject, `EKS no longer supports Kubernetes ${version}.`, fix);
}

/** Whether a node that starts now gets the control plane's version. */
function followsCluster(compute: Compute): boolean {
  if (isGroup(compute)) return compute.namesImage === false && compute.stage === "planned";
  return compute.type === "karpenter" ? compute.nodeClass?.followsCluster === true : compute.type !== "hybrid";
}

function judgeGroup(context: CheckContext, group: Compute, minor: number): Verdict {
  const subject = computeSubject(group);
  const follows = followsCluster(group) ? `1.${minor}` : undefined;
  const versions = [settled(group.image?.version) ?? follows, ...nodesOf(context, group).map(({ version }) => version)];
  const minors = versions.flatMap((version) => minorOf(version) ?? []);
  if (minors.length === 0 && group.type === "hybrid") return passedIfRead(subject, context.facts.nodes);
  if (minors.length === 0) return undecided(subject, lacking(group.image?.version, "the nodes' Kubernetes version"));
  const [oldest, newest] = [Math.min(...minors), Math.max(...minors)];
  if (group.image?.family === "al2" && newest > LAST_AL2_MINOR) {
    return error(subject, `Amazon Linux 2 has no images for Kubernetes 1.${newest}.`, "Use AL2023 or Bottlerocket.");
  }
  const fix = group.type === "fargate" ? "Restart its pods." : `Use an image for 1.${minor}.`;
  if (newest > minor)
    return error(subject, `Its kubelets are of 1.${newest}, ahead of the control plane's 1.${minor}.`, fix);
  if (minor - oldest <= MAX_KUBELET_LAG)
    return passedIfRead(subject, (!isGroup(group) || group.instanceIds) && context.facts.nodes, group.image?.version);
  return error(
    subject,
    `Its kubelets are of 1.${oldest}, more than ${MAX_KUBELET_LAG} minors behind the control plane's 1.${minor}.`,
    fix,
  );
}

/** What asks for the new minor is refused until the control plane has it. */
function judgeUpgradeOrder(context: CheckContext, cluster: Cluster, minor: number): Verdict[] {
  const upgrade = cluster.previousVersion ? stepOf(context, cluster) : undefined;
  if (!upgrade) return [];
  const isOfNew = (version: Fact<string>): boolean => minorOf(settled(version)) === minor;
  const addons = itemsOf(context.facts.addons).filter(({ name, version }) =>
    name === KUBE_PROXY ? isOfNew(version) : settled(version),
  );
  const groups = itemsOf(context.facts.nodeGroups).filter(({ image }) => isOfNew(image?.version));
  const subjects = [
    ...addons.map((addon) => subjectOf(addon, "add-on", addon.name)),
    ...groups.map((group) => computeSubject(group)),
  ];
  return subjects.flatMap((subject) => {
    const step = stepOf(context, subject);
    const isAfter = step ? follows(step, [upgrade]) : true;
    if (isAfter !== false) return isAfter === true ? [] : undecided(subject, isAfter);
    return warning(
      subject,
      `It changes along with the upgrade to 1.${minor}, but does not wait for it, so it meets a control plane of ${cluster.previousVersion}.`,
      "Take cluster_name from the cluster's resource, or add a depends_on.",
    );
  });
}

/** An add-on that names no version gets one that fits. */
function judgeAddon(addon: Addon, minor: number): Verdict[] {
  const subject = subjectOf(addon, "add-on", addon.name);
  const version = settled(addon.version);
  if (!version) return [];
  const offered = known(addon.compatibleVersions);
  const own = addon.name === KUBE_PROXY ? minorOf(version) : undefined;
  const fix = `Choose a version that "aws eks describe-addon-versions --addon-name ${addon.name} --kubernetes-version 1.${minor}" lists.`;
  const message = `Its version ${version} does not fit Kubernetes 1.${minor}.`;
  if (own !== undefined && (own > minor || minor - own > MAX_KUBELET_LAG)) return [error(subject, message, fix)];
  if (!offered?.length) {
    return [
      own === undefined || unreadIn(addon.compatibleVersions)
        ? undecided(subject, lacking(addon.compatibleVersions, "which add-on versions EKS offers"))
        : passed(subject),
    ];
  }
  // One that already runs may only have been dropped from the list.
  return [
    offered.includes(version) ? passed(subject) : (addon.stage === "planned" ? error : warning)(subject, message, fix),
  ];
}

function judgeAutoscaler({ subject, workload }: Component, minor: number): Verdict {
  const own = autoscalerMinor(workload);
  if (own === undefined) return undecided(subject, lacking(workload?.images, "the autoscaler's version"));
  if (own === minor) return passed(subject);
  // Every upgrade passes through a gap of one, and the autoscaler's release comes after the minor's.
  // One that runs already is given the lag of a kubelet.
  const allowed = workload?.stage === "planned" ? 1 : MAX_KUBELET_LAG;
  return (Math.abs(own - minor) > allowed ? error : warning)(
    subject,
    `It is made for Kubernetes 1.${own}, and the cluster runs 1.${minor}.`,
    `Use a v1.${minor} image.`,
  );
}

function judgeKarpenter({ subject, workload }: Component, minor: number): Verdict {
  const tags = known(workload?.images)?.map((image) => /:(v?\d+\.\d+\.\d+)[^/]*$/.exec(image)?.[1]);
  const [own, least] = [tags?.find(isKnown), leastKarpenterFor(`1.${minor}`)];
  if (!own) return undecided(subject, lacking(workload?.images, "Karpenter's version"));
  if (!least) return undecided(subject, `Hawser does not know which Karpenter runs on Kubernetes 1.${minor}.`);
  if (!isOlderKarpenter(own, least)) return passed(subject);
  // Upstream has not tested it there. It logs as much, and often goes on working.
  return warning(
    subject,
    `It is version ${own}, and Kubernetes 1.${minor} needs ${least} or later.`,
    "Upgrade Karpenter, before the control plane.",
  );
}
