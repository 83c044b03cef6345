import { POOL_LABEL } from "../../eks/labels.ts";
import { isComplete, isKnown, itemsOf, known, Unknown, unreadIn } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import type { Component } from "../derive/components.ts";
import { karpenterOf } from "../derive/components.ts";
import { hybridOf, namesOf } from "../derive/compute.ts";
import { unlessPaused } from "../derive/paused.ts";
import {
  COREDNS_ID,
  CRITICAL,
  corednsPods,
  obstacleOn,
  profileFor,
  profileOfComponent,
  startingSize,
  takesPod,
} from "../derive/placement.ts";
import { poolsOf, usesSpot } from "../derive/pools.ts";
import type { Rule, Verdict } from "../rule.ts";
import { error, gapIn, lacking, passed, undecided, warning, worstOf } from "../rule.ts";

export const karpenterCannotRun: Rule = {
  id: "karpenter-cannot-run",
  summary: "Karpenter's controller has nowhere to run, no DNS, or no interruption queue",
  symptom: "Its pods stay Pending or crash, and no node is launched.",
  cause:
    "The controller does not run on nodes that have a pool, Auto Mode's included, and each replica wants a node of its own. It resolves names through CoreDNS unless its dnsPolicy is Default, so the two wait for each other if CoreDNS has only Karpenter's nodes. It stops if its queue does not exist, and without one it gets no notice of a spot interruption. Beside Auto Mode it shares the kinds NodePool and NodeClaim, which is a warning.",
  fix: "Give it a small node group or a Fargate profile, set dnsPolicy to Default, and create the queue that settings.interruptionQueue names.",
  delays: "anything",
  judges: ["workloads"],
  hides: ["addon-cannot-schedule"],
  check(context) {
    const controller = karpenterOf(context);
    if (!controller) return [];
    const { subject } = controller;
    const ofNodes = [judgePlace, judgeDns].map((judge) => unlessPaused(context, judge(context, controller)));
    return [worstOf(subject, [...ofNodes, judgeQueue(context, controller), judgeCompany(context, controller)])];
  },
};

function judgePlace(context: CheckContext, controller: Component): Verdict {
  const { subject, workload } = controller;
  const { nodeGroups, nodes } = context.facts;
  const profile = profileOfComponent(context, controller);
  if (isKnown(profile)) return passed(subject);
  const tolerations = known(workload?.tolerations) ?? [CRITICAL];
  const groups = itemsOf(nodeGroups);
  const fitting = groups.filter((group) => !obstacleOn(group, tolerations));
  const running = itemsOf(nodes).filter((node) => !(POOL_LABEL in node.labels) && takesPod(node, tolerations));
  const sizes = fitting.map((group) => startingSize(group) ?? Number.POSITIVE_INFINITY);
  const room = Math.max(
    running.length,
    sizes.reduce((sum, size) => sum + size, 0),
  );
  const replicas = known(workload?.replicas) ?? 1;
  if (room >= replicas) return passed(subject);
  if (!isComplete(nodeGroups)) return undecided(subject, gapIn(nodeGroups, "every node group"));
  const gap = profile ?? unreadIn(nodes);
  if (gap) return undecided(subject, gap);
  if (room > 0) {
    const message = `Each of its ${replicas} replicas wants a node that is not Karpenter's own, and the cluster has ${room}.`;
    return warning(subject, message, "Add a node, or lower replicas.");
  }
  if (groups.length > 0 && !isKnown(workload?.tolerations))
    return undecided(subject, lacking(workload?.tolerations, "Karpenter's tolerations"));
  const why = inWords(groups.flatMap((group) => obstacleOn(group, tolerations) ?? [])) || "the cluster has no other";
  return (hybridOf(context).length > 0 ? warning : error)(
    subject,
    `It does not run on the nodes of a pool, and ${why}.`,
    "Give it a small node group that it tolerates, or a Fargate profile.",
  );
}

function judgeDns(context: CheckContext, { subject, workload }: Component): Verdict {
  const { nodeGroups, nodes } = context.facts;
  const dns = corednsPods(context);
  const tolerations = known(dns.tolerations) ?? [CRITICAL];
  const profile = profileFor(context, dns);
  const hasPlace =
    isKnown(profile) ||
    itemsOf(nodeGroups).some((group) => !obstacleOn(group, tolerations)) ||
    itemsOf(nodes).some((node) => !(POOL_LABEL in node.labels) && takesPod(node, tolerations));
  if (hasPlace || workload?.dnsPolicy === "Default") return passed(subject);
  if (!isKnown(workload?.dnsPolicy)) return undecided(subject, lacking(workload?.dnsPolicy, "Karpenter's dnsPolicy"));
  const gap = isComplete(nodeGroups) ? (profile ?? unreadIn(nodes)) : gapIn(nodeGroups, "every node group");
  if (gap) return undecided(subject, gap);
  // It works for as long as one of those nodes is left.
  const isUp = itemsOf(context.facts.pods).some(({ owner, ready }) => owner === COREDNS_ID && ready);
  return (isUp ? warning : error)(
    subject,
    "It resolves names through CoreDNS, which has only Karpenter's nodes to run on, so each waits for the other.",
    "Set dnsPolicy to Default in its chart, or give CoreDNS another place.",
  );
}

function judgeQueue(context: CheckContext, { subject, env }: Component): Verdict {
  const { queues } = context.facts;
  if (!isKnown(env)) return undecided(subject, lacking(env, "Karpenter's settings"));
  const name = env.INTERRUPTION_QUEUE;
  if (!name) {
    const spot = poolsOf(context).filter(usesSpot);
    if (spot.length === 0) return passed(subject);
    const message = `It has no interruption queue, so the spot nodes of ${namesOf(spot)} end without being drained.`;
    return warning(subject, message, "Create the queue and its rules, and name it in settings.interruptionQueue.");
  }
  if (name.startsWith("arn:") || name.startsWith("https://"))
    return error(
      subject,
      `Its interruption queue is given as ${name}, and it takes only a name.`,
      "Give the queue's name.",
    );
  const queue = context.find(queues, name);
  if (!queue) return undecided(subject, lacking(unreadIn(queues), "Karpenter's interruption queue"));
  if (queue.missing)
    return error(subject, `Its interruption queue ${name} does not exist.`, "Create the queue, or correct its name.");
  if (queue.lacks instanceof Unknown) return undecided(subject, queue.lacks);
  if (!queue.lacks) return passed(subject);
  return warning(
    subject,
    `Its interruption queue gets no notice, since ${queue.lacks === "rule" ? "no EventBridge rule sends to it" : "it has no policy that admits EventBridge"}.`,
    "Send EC2's and AWS Health's events to the queue, and let events.amazonaws.com write to it.",
  );
}

function judgeCompany({ facts: { cluster } }: CheckContext, { subject }: Component): Verdict {
  if (cluster?.autoMode !== true) return passed(subject);
  return warning(
    subject,
    "It runs beside Auto Mode, which has the same CRDs for pools and claims, and launches for the same pods.",
    "Keep both only while you move from one to the other: taint Auto Mode's pools, and leave the shared CRDs alone.",
  );
}
