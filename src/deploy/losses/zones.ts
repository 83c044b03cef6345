import type { NodeGroup } from "../../design/nodes.ts";
import { GROUP_LABEL, ZONE_LABEL } from "../../eks/labels.ts";
import { groupAddress } from "../../render/addresses.ts";
import { destroys, type Proposal } from "./proposal.ts";
import type { Workloads } from "./workloads.ts";

/** At least `sure` of these zones will have a node of the group. Auto Scaling spreads them, but picks the zones itself. */
export interface Spread {
  readonly zones: readonly string[];
  readonly sure: number;
}

/** Undefined if Hawser cannot tell the group's zones. */
export function spreadAfter(proposal: Proposal, workloads: Workloads, group: NodeGroup): Spread | undefined {
  const all = zonesOf(proposal, workloads, group);
  if (!all?.length) return undefined;
  const { state, aws, nodeWork } = proposal;
  const address = groupAddress(group);
  const stays = state.get(address) && !aws.some((change) => change.address === address && destroys(change));
  const nodes = [...workloads.nodes.values()].filter(
    ({ metadata }) => stays && metadata.labels?.[GROUP_LABEL] === group.name,
  );
  const sized = [...nodeWork.resizes, ...nodeWork.successors].find((one) => one.group.name === group.name);
  const heaviest = Math.max(...group.instanceTypes.map(({ weight = 1 }) => weight));
  const count = stays && !sized ? nodes.length : Math.ceil((sized?.to ?? group.size.desired) / heaviest);
  // A roll keeps each node's zone. A group grows in its emptiest zones, and shrinks in its fullest.
  const held = all.filter((zone) => nodes.some(({ metadata }) => metadata.labels?.[ZONE_LABEL] === zone));
  const added = Math.max(count - nodes.length, 0);
  const zones = held.length > 0 && held.length + added < all.length ? held : all;
  return { zones, sure: Math.max(Math.min(count, zones.length), 1) };
}

function zonesOf(
  { design: { network } }: Proposal,
  { zones }: Workloads,
  { subnets }: NodeGroup,
): readonly string[] | undefined {
  if (typeof subnets !== "string") return [...new Set(subnets.flatMap((id) => zones.get(id) ?? []))];
  return network.brought ? undefined : network.zones;
}
