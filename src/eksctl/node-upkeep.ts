import { SpecError } from "../spec/faults.ts";
import { orNone } from "./access.ts";
import type { Field } from "./field.ts";
import type { GroupTarget } from "./group-target.ts";

/** How EKS rolls and repairs a managed group. */
export function convertUpkeep(group: Field, { draft, keys }: GroupTarget, maxSize: number): void {
  const update = group.get("updateConfig");
  // eksctl leaves it to EKS, which takes one node. Hawser would take more of a group of over ten.
  const rollSize = amountOf(update, "maxUnavailable", "maxUnavailablePercentage") ?? (maxSize > 10 ? 1 : undefined);
  draft.set([...keys, "rollSize"], update, rollSize);

  const repair = group.get("nodeRepairConfig");
  if (!repair.get("enabled").flag()) {
    repair.accept();
    return;
  }
  const settings = {
    maxUnhealthy: amountOf(repair, "maxUnhealthyNodeThresholdCount", "maxUnhealthyNodeThresholdPercentage"),
    maxParallel: amountOf(repair, "maxParallelNodesRepairedCount", "maxParallelNodesRepairedPercentage"),
    overrides: orNone(repair.get("nodeRepairConfigOverrides").items().map(overrideOf)),
  };
  // It goes whole or not at all, since without a limit or an override EKS would end nodes that the file spares.
  draft.grant([...keys, "repair"], repair, Object.values(settings).every((one) => one === undefined) || settings);
}

function amountOf(section: Field, countKey: string, shareKey: string): number | string | undefined {
  const [count, share] = [section.get(countKey).number(), section.get(shareKey).number()];
  if (count !== undefined && share !== undefined)
    throw new SpecError([section.get(shareKey).fault(`EKS takes this or \`${countKey}\`, not both. Keep one.`)]);
  return share === undefined ? count : `${share}%`;
}

function overrideOf(override: Field): object {
  return {
    condition: override.get("nodeMonitoringCondition").text(),
    reason: override.get("nodeUnhealthyReason").text(),
    afterMinutes: override.get("minRepairWaitTimeMins").number(),
    action: override.get("repairAction").text(),
  };
}
