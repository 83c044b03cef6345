import type { NodeSelectorRequirement, Pod, Taint, Toleration } from "kubernetes-types/core/v1.d.ts";
import type { Table } from "../account/view.ts";
import { amountOf } from "./quantity.ts";

/** What the autoscaler expects of a group's next node. */
export interface NodeTemplate {
  readonly labels: Table<string>;
  readonly taints: readonly Taint[];
  readonly resources: Table<string>;
}

function tolerates(toleration: Toleration, taint: Taint): boolean {
  const { key, operator, value = "", effect } = toleration;
  return (
    (!effect || effect === taint.effect) &&
    (!key || key === taint.key) &&
    (operator === "Exists" || value === (taint.value ?? ""))
  );
}

function holds(labels: Table<string>, { key, operator, values = [] }: NodeSelectorRequirement): boolean {
  const isListed = operator.endsWith("In") ? values.includes(labels[key] ?? "") : key in labels;
  return operator.includes("Not") ? !isListed : isListed;
}

/** Whether a pod would run on an empty node of this kind. */
export function fits({ spec }: Pod, { labels, taints, resources }: NodeTemplate): boolean {
  const terms = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [{}];
  const requests = (spec?.containers ?? []).flatMap((container) => Object.entries(container.resources?.requests ?? {}));
  const total = (resource: string): number =>
    requests.reduce((sum, [name, amount]) => sum + (name === resource ? amountOf(amount) : 0), 0);
  return (
    Object.entries(spec?.nodeSelector ?? {}).every(([key, value]) => labels[key] === value) &&
    terms.some(({ matchExpressions = [] }) => matchExpressions.every((requirement) => holds(labels, requirement))) &&
    taints.every(
      (taint) =>
        taint.effect === "PreferNoSchedule" || spec?.tolerations?.some((toleration) => tolerates(toleration, taint)),
    ) &&
    requests.every(([name]) => total(name) <= amountOf(resources[name]))
  );
}
