import { type DisruptionBudget, isComplete, isKnown, itemsOf, known, type Tags } from "../../facts/index.ts";
import { inWords } from "../../values/in-words.ts";
import { type CheckContext, derived } from "../context.ts";
import { groupBy, objectSubject } from "../derive/subjects.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, warning } from "../rule.ts";

export const drainBlocked: Rule = {
  id: "drain-blocked",
  summary: "A disruption budget allows no eviction",
  symptom: "A node group's update fails with PodEvictionFailure after 15 minutes, and rolls back.",
  cause:
    "A budget with maxUnavailable 0, or with minAvailable as high as the replicas, never lets a pod go. It is an error while a group with those pods is about to roll, and else a warning.",
  fix: "Add a replica, or let the budget allow one pod to be unavailable.",
  delays: "nothing",
  judges: ["disruptionBudgets"],
  check: (context) => itemsOf(context.facts.disruptionBudgets).map((budget) => judge(context, budget)),
};

const podsIn = derived(({ facts }) => groupBy(itemsOf(facts.pods), (pod) => pod.namespace));
const workloadsIn = derived(({ facts }) => groupBy(itemsOf(facts.workloads), (workload) => workload.namespace));

function judge(context: CheckContext, budget: DisruptionBudget): Verdict {
  const subject = objectSubject("PodDisruptionBudget", budget);
  const { selector, status, namespace } = budget;
  const selects = (labels: Tags | undefined): boolean =>
    isKnown(selector) && Object.entries(selector).every(([key, value]) => labels?.[key] === value);
  const workloads =
    workloadsIn(context)
      .get(namespace)
      ?.filter(({ podLabels }) => selects(known(podLabels))) ?? [];
  const counts = workloads.map(({ replicas }) => known(replicas));
  const replicas =
    status?.expectedPods ??
    (counts[0] !== undefined && counts.every(isKnown) ? counts.reduce((a, b) => a + b) : undefined);
  const isTight = allowsNone(budget, replicas);
  if (isTight === undefined) return undecided(subject, lacking(selector, "how many pods a budget covers"));

  const rolling = itemsOf(context.facts.nodeGroups).filter((group) => group.rolling);
  // A budget that only waits for pods to become ready stops nothing until a drain begins.
  if (!isTight && status?.disruptionsAllowed !== 0) return passed(subject);
  if (!isTight && rolling.length === 0) return passedIfRead(subject, context.facts.nodeGroups);
  const pods =
    podsIn(context)
      .get(namespace)
      ?.filter(({ labels }) => selects(labels)) ?? [];
  const instances = new Set(pods.map(({ node }) => context.find(context.facts.nodes, `Node ${node}`)?.instanceId));
  const isPlaced = isComplete(context.facts.pods) && isKnown(selector) && pods.some(({ node }) => node);
  const blocked = rolling.filter(
    ({ instanceIds }) => !isPlaced || !instanceIds || instanceIds.some((id) => instances.has(id)),
  );
  if (blocked.length === 0)
    return warning(subject, "It allows no eviction, so a node with its pods cannot be drained.", drainBlocked.fix);
  return error(
    subject,
    `It allows no eviction, and node group ${inWords(blocked.map(({ name }) => name))} is about to roll.`,
    drainBlocked.fix,
  );
}

/** Whether the budget allows no eviction even when every pod is ready. Percentages round up. */
function allowsNone(
  { minAvailable, maxUnavailable }: DisruptionBudget,
  replicas: number | undefined,
): boolean | undefined {
  if (replicas === 0) return false;
  if (maxUnavailable !== undefined) return Number.parseInt(String(maxUnavailable), 10) === 0;
  if (minAvailable === "100%") return true;
  if (!minAvailable) return false;
  if (replicas === undefined) return undefined;
  const needed =
    typeof minAvailable === "number" ? minAvailable : Math.ceil((Number.parseInt(minAvailable, 10) * replicas) / 100);
  return needed >= replicas;
}
