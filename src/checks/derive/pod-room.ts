import { traitsOf } from "../../eks/addons.ts";
import { type Addon, isComplete, isKnown, itemsOf, known, type NodeGroup } from "../../facts/index.ts";
import { isJsonObject } from "../../values/json.ts";
import type { CheckContext } from "../context.ts";
import { findComponent } from "./components.ts";

/** What each of CoreDNS and the CSI controllers has unless it is told otherwise. */
const USUAL_REPLICAS = 2;

/** Places for pods beside those that every node runs. */
export interface PodRoom {
  readonly needed: number;
  readonly atFirst: number;
  readonly atMost: number;
}

/** The settings of an add-on's Deployment. A CSI driver has them in a section of their own. */
export function controllerSettings(addon: Addon): Readonly<Record<string, unknown>> {
  const configuration = known(addon.configuration) ?? {};
  return isJsonObject(configuration.controller) ? configuration.controller : configuration;
}

/** The room in these groups for the add-ons that a cluster cannot do without. Undefined where it is not known. */
export function podRoom(context: CheckContext, groups: readonly NodeGroup[]): PodRoom | undefined {
  const { addons, nodeGroups } = context.facts;
  const cni = known(findComponent(context, "vpc-cni")?.env);
  if (!isComplete(nodeGroups) || !cni || cni.ENABLE_PREFIX_DELEGATION === "true") return undefined;
  const daemons = itemsOf(addons).filter(({ name }) => traitsOf(name).onEveryNode).length;
  const rooms = groups.map((group) => roomIn(group, daemons));
  if (!rooms.every(isKnown)) return undefined;
  const replicas = itemsOf(addons)
    .filter(({ name }) => traitsOf(name).critical)
    .map((addon) => Number(controllerSettings(addon).replicaCount ?? USUAL_REPLICAS));
  return {
    needed: sumOf(replicas),
    atFirst: sumOf(rooms.map(({ atFirst }) => atFirst)),
    atMost: sumOf(rooms.map(({ atMost }) => atMost)),
  };
}

function roomIn(group: NodeGroup, daemons: number): Omit<PodRoom, "needed"> | undefined {
  const size = known(group.size);
  if (!size || !isKnown(group.podLimit)) return undefined;
  const free = Math.max(0, group.podLimit - daemons);
  return { atFirst: free * (size.startIsUnknown ? size.max : (size.desired ?? size.min)), atMost: free * size.max };
}

function sumOf(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0);
}
