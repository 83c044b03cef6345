import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { outdatedInstances, templateOfGroup } from "../../clients/aws/scaling-instances.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { ShownResource } from "../../clients/engine/shown-plan.ts";
import type { State } from "../../clients/engine/state.ts";
import { computeOf } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import { type AppliedGroup, describeGroups, groupsInState } from "../../lookups/live-groups.ts";
import { recordOf } from "../../project/workspace.ts";
import { groupAddress, templateAddress } from "../../render/addresses.ts";
import { groupStep } from "../../render/resource-types.ts";
import { isJsonObject } from "../../values/json.ts";
import type { PlanChange } from "./plan-model.ts";

export interface Resize {
  readonly group: NodeGroup;
  readonly applied: AppliedGroup;
  readonly from: number;
  readonly to: number;
}

/** What Hawser itself does to nodes, since the engine leaves sizes and running instances alone. */
export interface NodeWork {
  readonly resizes: readonly Resize[];
  /** Managed groups that are replaced, and whose successor must start at another size than the spec's first. */
  readonly successors: readonly Resize[];
  /** Self-managed groups whose instances are, or will be, older than their template. */
  readonly rolls: readonly NodeGroup[];
  /** Groups that are to be deleted. EKS drains a managed one itself, if its pods have only other groups to go to. */
  readonly drains: readonly AppliedGroup[];
  /** Of every group that runs, whether it changes or not. */
  readonly sizes?: readonly Resize[];
}

export const NO_NODE_WORK: NodeWork = { resizes: [], successors: [], rolls: [], drains: [] };

export async function planNodeWork(
  aws: Aws,
  design: Design,
  state: State,
  changes: readonly PlannedChange[],
  resources: readonly ShownResource[],
): Promise<NodeWork> {
  const actions = new Map(changes.map(({ address, action }) => [address, action]));
  const applied = new Map(groupsInState(state).map((group) => [group.address, group]));
  const described = await describeGroups(
    aws,
    [...applied.values()].map(({ autoScalingName }) => autoScalingName),
  );
  const liveGroups = new Map(described.map((live) => [live.AutoScalingGroupName, live]));
  const running = design.groups.flatMap((group) => {
    const now = applied.get(groupAddress(group));
    const live = now && liveGroups.get(now.autoScalingName);
    const from = live?.DesiredCapacity ?? 0;
    return live ? [{ group, applied: now, live, from, to: wantedSize(group, from, state) }] : [];
  });
  const staying = running.filter((one) => actions.get(one.applied.address) !== "replace");
  const needsRoll = ({ group, live, from }: (typeof staying)[number]): boolean => {
    const losesType = live.Instances?.some(
      ({ InstanceType }) => !group.instanceTypes.some(({ type }) => type === InstanceType),
    );
    return (
      group.kind === "self-managed" &&
      from > 0 &&
      (actions.has(templateAddress(group.name)) ||
        takesOtherTemplate(group, live, resources) ||
        losesType ||
        outdatedInstances(live).length > 0)
    );
  };
  // The engine may delete CoreDNS before a managed group, and EKS goes on with a drain when no new node comes.
  const handsOver = computeOf(design, "karpenter", "auto-mode", "fargate").length > 0;
  const leaving = [...applied.values()].filter(({ address, eksName }) =>
    eksName ? handsOver && actions.get(address) === "delete" : /delete|replace/.test(actions.get(address) ?? ""),
  );
  return {
    sizes: running,
    resizes: staying.filter(({ from, to }) => from !== to),
    successors: running.filter((one) => !staying.includes(one) && one.to !== one.group.size.desired),
    rolls: staying.filter(needsRoll).map(({ group }) => group),
    // With no node left to take the pods, a drain could only wait for ever.
    drains: design.hasGeneralNodes ? leaving : [],
  };
}

/** Also where an interrupted apply has changed the spec's own template, and had not yet given it to the group. */
function takesOtherTemplate(group: NodeGroup, live: AutoScalingGroup, resources: readonly ShownResource[]): boolean {
  const own = resources.find(({ address }) => address === templateAddress(group.name))?.after;
  const wanted = isJsonObject(own) ? { id: own.id, version: String(own.latest_version) } : group.foreign?.template;
  const { LaunchTemplateId: id, Version: version } = templateOfGroup(live) ?? {};
  return wanted !== undefined && (wanted.id !== id || wanted.version !== version);
}

/** A size that the user has just changed wins. Otherwise the live one stays, as far as the bounds allow. */
function wantedSize({ name, size, askedSize }: NodeGroup, live: number, state: State): number {
  const record = recordOf(state);
  if (askedSize !== undefined && record && askedSize !== record.asked_sizes[name]) return askedSize;
  return Math.min(Math.max(live, size.min), size.max);
}

export function describeNodeWork({ resizes, successors, rolls }: NodeWork): PlanChange[] {
  const change = ({ name }: NodeGroup, action: PlanChange["action"], subject: string, detail: string): PlanChange => ({
    half: "aws",
    action,
    subject: `${subject} of node group ${name}`,
    step: groupStep(name),
    details: [detail],
  });
  return [
    ...resizes.map(({ group, from, to }) => change(group, "update", "size", `${from} -> ${to}`)),
    ...successors.map(({ group, to }) => change(group, "update", "size", `its successor starts with ${to}`)),
    ...rolls.map((group) =>
      change(group, "replace", "nodes", "one at a time, each drained once its successor is Ready"),
    ),
  ];
}
