import { hasTolerations, runsOn } from "../eks/addon-settings.ts";
import { COREDNS } from "../eks/addons.ts";
import { builtInTaints } from "../eks/auto-mode.ts";
import { podsOfAddon, podsOfController } from "../eks/fargate.ts";
import type { WantedController } from "../spec/long-forms.ts";
import {
  autoPoolsOf,
  builtInPoolsOf,
  groupsOf,
  isOnFargate,
  isOthersMake,
  karpenterPoolsOf,
  runsWindows,
  settingsOf,
  sizeOf,
  taintsOf,
} from "../spec/long-forms.ts";
import type { ClusterSpec, GroupSpec } from "../spec/schema/cluster.ts";
import type { KarpenterPoolSpec } from "../spec/schema/pools.ts";
import type { JsonObject } from "../values/json.ts";

// Which pods have a place to run. An existing cluster has nodes of its own.

/** Whether a pod could run before any install: on a group, a built-in pool or Fargate. With no add-on named, any pod. */
export function hasNodeFor(spec: ClusterSpec, addon = ""): boolean {
  if (isOthersMake(spec) || (addon !== "" && isAddonOnFargate(spec, addon))) return true;
  const taints = [...generalGroups(spec).map(taintsOf), ...builtInPoolsOf(spec).map(builtInTaints)];
  return taints.some((ofNode) => runsOn(addon, configOf(spec, addon), ofNode));
}

/** The same for the pools of the spec, which are installs. */
export function hasPoolFor(spec: ClusterSpec, addon = ""): boolean {
  const pools: KarpenterPoolSpec[] = [...karpenterPoolsOf(spec), ...autoPoolsOf(spec)].map(([, pool]) => pool);
  return pools.some((pool) => !runsWindows(pool) && runsOn(addon, configOf(spec, addon), taintsOf(pool)));
}

export function isAddonOnFargate(spec: ClusterSpec, addon: string): boolean {
  const pods = podsOfAddon(addon);
  return pods !== undefined && isOnFargate(spec, pods);
}

export function isControllerOnFargate(spec: ClusterSpec, { namespace, controller }: WantedController): boolean {
  return isOnFargate(spec, podsOfController(controller.workload.name, namespace));
}

/** Tolerations of the user's own are trusted to fit. */
export function canRun(spec: ClusterSpec, wanted: WantedController): boolean {
  if (wanted.installation.key === "karpenter") return isOthersMake(spec) || roomForKarpenter(spec, wanted) > 0;
  const hasPlace = hasNodeFor(spec) || hasPoolFor(spec) || isControllerOnFargate(spec, wanted);
  return hasPlace || hasTolerations(wanted.settings.values);
}

/** On how many nodes that are not its own it can always run. Like CoreDNS, it tolerates `CriticalAddonsOnly`. */
export function roomForKarpenter(spec: ClusterSpec, wanted: WantedController): number {
  if (isControllerOnFargate(spec, wanted)) return Number.POSITIVE_INFINITY;
  return generalGroups(spec)
    .filter((group) => runsOn(COREDNS, wanted.settings.values, taintsOf(group)))
    .reduce((sum, group) => sum + Math.max(1, sizeOf(group).min), 0);
}

function generalGroups(spec: ClusterSpec): GroupSpec[] {
  return groupsOf(spec).flatMap(([, group]) => (sizeOf(group).desired > 0 && !runsWindows(group) ? [group] : []));
}

function configOf(spec: ClusterSpec, addon: string): JsonObject | undefined {
  return settingsOf(spec.addons?.[addon])?.config;
}
