import {
  type Fact,
  isKnown,
  isPending,
  itemsOf,
  known,
  type NodeGroup,
  type Role,
  type Tags,
} from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { roleOfComponent } from "../derive/bindings.ts";
import { type Component, componentsOf, flagValues } from "../derive/components.ts";
import { needsOf } from "../derive/needs.ts";
import { unlessPaused } from "../derive/paused.ts";
import { mayCall } from "../derive/rights.ts";
import { groupSubject } from "../derive/subjects.ts";
import { error, lacking, passed, type Rule, type Subject, undecided, type Verdict, warning, worstOf } from "../rule.ts";

const TEMPLATE = "k8s.io/cluster-autoscaler/node-template";

export const autoscalerTagsMissing: Rule = {
  id: "autoscaler-tags-missing",
  summary: "The autoscaler cannot discover a group, or cannot tell what its nodes would be",
  symptom: "Pods stay Pending, and the group never scales.",
  cause:
    "cluster-autoscaler finds Auto Scaling groups by their tags, which EKS sets only on managed groups. For a self-managed group at size zero it reads labels and taints from tags too, and for a managed one from those or from eks:DescribeNodegroup. It also takes all of a group's instances to be alike, so weights are a warning.",
  fix: `Tag the Auto Scaling group k8s.io/cluster-autoscaler/enabled and k8s.io/cluster-autoscaler/CLUSTER. For size zero, add ${TEMPLATE}/label/KEY and ${TEMPLATE}/taint/KEY.`,
  delays: "nothing",
  judges: ["workloads", "nodeGroups"],
  *check(context) {
    const autoscalers = componentsOf(context).filter(({ kind }) => kind === "cluster-autoscaler");
    if (autoscalers.length === 0) return;
    const lists = autoscalers.map(({ workload }) => workload?.args);
    const args = lists.every(isKnown) ? lists.flat() : lists.find((list) => !isKnown(list));
    for (const group of itemsOf(context.facts.nodeGroups)) {
      const size = known(group.size);
      if (size && size.max <= size.min) continue;
      yield worstOf(groupSubject(group), [
        judge(context, group, args),
        ...judgeManagedAtZero(context, group, autoscalers[0]),
      ]);
    }
  },
};

/** An empty managed group's labels and taints come from its Auto Scaling group's tags, or else from EKS. */
function judgeManagedAtZero(context: CheckContext, group: NodeGroup, autoscaler: Component | undefined): Verdict[] {
  if (group.type !== "managed" || known(group.size)?.min !== 0) return [];
  const tags = Object.keys({ ...known(group.scalingGroupTags), ...group.addedTags });
  const wanted = [
    ...Object.keys(known(group.labels) ?? {})
      .filter((key) => !OF_TOOLS.test(key))
      .map((key) => `${TEMPLATE}/label/${key}`),
    ...(known(group.taints) ?? []).map(({ key }) => `${TEMPLATE}/taint/${key}`),
  ];
  const missing = wanted.filter((tag) => !tags.includes(tag));
  if (missing.length === 0 || tags.some(isPending) || !cannotAskEks(context, autoscaler)) return [];
  const isMisplaced = missing.some((tag) => tag in (group.ownTags ?? {}));
  return [
    warning(
      groupSubject(group),
      `At size zero the autoscaler cannot tell its labels and taints: it is denied ${DESCRIBE}, and the Auto Scaling group lacks the tag ${inWords(missing)}.${isMisplaced ? " EKS does not hand a node group's tags on to it." : ""}`,
      `Allow the autoscaler ${DESCRIBE}, or put those tags on the Auto Scaling group.`,
    ),
  ];
}

const DESCRIBE = "eks:DescribeNodegroup";

/** Where its role is not known, it is one of those that may scale a group. */
function cannotAskEks(context: CheckContext, autoscaler: Component | undefined): boolean {
  const calls = needsOf(context, "cluster-autoscaler");
  const isDenied = (role: Role, action: string): boolean =>
    calls.some((call) => call.action === action && mayCall(role, call).decision === "deny");
  const own = roleOfComponent(context, autoscaler, "the autoscaler's role");
  const roles = isKnown(own)
    ? [own]
    : itemsOf(context.facts.roles).filter((role) => !isDenied(role, "autoscaling:SetDesiredCapacity"));
  return roles.length > 0 && roles.every((role) => isDenied(role, DESCRIBE));
}

function judge(context: CheckContext, group: NodeGroup, args: Fact<readonly string[]>): Verdict {
  const subject = groupSubject(group);
  const tags = group.scalingGroupTags ?? (group.type === "managed" ? tagsFromEks(context) : undefined);
  if (!isKnown(args)) return undecided(subject, lacking(args, "the autoscaler's flags"));
  if (!isKnown(tags) || !isKnown(group.size))
    return undecided(subject, lacking(tags, "the Auto Scaling group's tags and size"));

  const listed = flagValues(args, "--nodes").map((value) => value.split(":").slice(2).join(":"));
  const filters = flagValues(args, "--node-group-auto-discovery").map((value) =>
    value.replace(/^asg:tag=/, "").split(","),
  );
  const gaps = filters.map((filter) => filter.filter((wanted) => !hasTag(tags, wanted)));
  if (listed.includes(known(group.scalingGroupName) ?? "") || gaps.some((gap) => gap.length === 0)) {
    return judgeTemplate(context, subject, group, tags);
  }
  const isOpen =
    [...listed, ...gaps.flat(), ...Object.keys(tags)].some(isPending) ||
    (listed.length > 0 && !isKnown(group.scalingGroupName));
  if (isOpen)
    return undecided(subject, "The autoscaler's list of groups, or their tags, is not known until the apply.");
  if (!gaps[0]) {
    return error(
      subject,
      "Its maximum is above its minimum, but the autoscaler is not told of it.",
      "Run the autoscaler with --node-group-auto-discovery, or list the group with --nodes.",
    );
  }
  const missing = inWords(gaps[0]);
  return error(
    subject,
    `The autoscaler cannot discover it: its Auto Scaling group lacks the tag ${missing}.`,
    `Tag the Auto Scaling group ${missing}, or correct the autoscaler's cluster name.`,
  );
}

function tagsFromEks({ facts: { cluster } }: CheckContext): Tags | undefined {
  if (!cluster) return undefined;
  return {
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${cluster.name}`]: "owned",
    [`kubernetes.io/cluster/${cluster.name}`]: "owned",
    "eks:cluster-name": cluster.name,
  };
}

function hasTag(tags: Tags, wanted: string): boolean {
  const [key = "", value] = wanted.split("=");
  return key in tags && (!value || tags[key] === value || isPending(`${value}${tags[key]}`));
}

/** A label's tag matters only to pods that select that label. A new group's labels are there for pods to come. */
function maySelect({ facts: { workloads } }: CheckContext, { stage }: NodeGroup, label: string): boolean {
  if (itemsOf(workloads).some(({ nodeSelector }) => label in (known(nodeSelector) ?? {}))) return true;
  return stage === "planned" && !OF_TOOLS.test(label);
}

/** Labels that eksctl puts on every node. */
const OF_TOOLS = /^alpha\.eksctl\.io\/|^node-lifecycle$/;

function judgeTemplate(context: CheckContext, subject: Subject, group: NodeGroup, tags: Tags): Verdict {
  const size = known(group.size);
  if (group.type === "self-managed" && size?.min === 0) {
    if (!isKnown(group.userData)) return undecided(subject, lacking(group.userData, "the nodes' labels and taints"));
    const { labels = {}, taints = [] } = group.userData ?? {};
    const untagged = Object.keys(labels).filter((key) => !(`${TEMPLATE}/label/${key}` in tags) && !isPending(key));
    const ofLabels = untagged.filter((key) => !OF_TOOLS.test(key) || maySelect(context, group, key));
    // The autoscaler silently drops a taint whose effect is spelt as in the EKS API.
    const ofTaints = taints
      .map(({ key }) => `${TEMPLATE}/taint/${key}`)
      .filter((tag) => !/:(Prefer)?No(Schedule|Execute)$|»$/.test(tags[tag] ?? "") && !isPending(tag));
    const missing = [...ofLabels.map((key) => `${TEMPLATE}/label/${key}`), ...ofTaints];
    const matters = ofTaints.length > 0 || ofLabels.some((key) => maySelect(context, group, key));
    if (missing.length > 0) {
      const fault = (matters && !size.startIsUnknown && (size.desired ?? 0) === 0 ? error : warning)(
        subject,
        `At size zero the autoscaler cannot tell its labels and taints: it lacks a valid tag ${inWords(missing)}.`,
        "Add those tags: a label's value as it is, and a taint's as VALUE:NoSchedule.",
      );
      return unlessPaused(context, fault);
    }
  }
  const weights = new Set(known(group.instanceTypes)?.map(({ weight = 1 }) => weight));
  if (![...weights].some((weight) => weight !== 1)) return passed(subject);
  return warning(
    subject,
    "Its instance types have weights, but the autoscaler counts one node for each unit of size.",
    "Drop the weights, and use types of one size in each group.",
  );
}
