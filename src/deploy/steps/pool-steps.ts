import { AUTO_POOLS_INSTALL } from "../../design/compute/auto-mode.ts";
import { computeOf } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import { titleOf } from "../../installs/installer.ts";
import { isPoolKind } from "../../installs/pools.ts";
import { addonAddress, CLUSTER, groupAddress, KARPENTER_QUEUE } from "../../render/addresses.ts";
import type { Install } from "../../values/install.ts";
import { reversed } from "../../values/install.ts";
import { builtInPoolsIn, leavingPools, losesNodes, shrinksAutoMode } from "../losses/leaving-pools.ts";
import { alters } from "../losses/proposal.ts";
import type { Changes } from "./changes.ts";
import type { Running } from "./parts.ts";
import { lingering, onGroups, part } from "./parts.ts";
import type { Step } from "./step.ts";
import { wavesOf } from "./step.ts";

// A pool is an install, and installs come last. These are the cases in which one must come sooner, or go later.

/** Whether pods run on nodes that this install keeps going. */
export function runsNodes({ name, origin }: Pick<Install, "name" | "origin">): boolean {
  return origin[0] === "karpenter" || name === AUTO_POOLS_INSTALL;
}

/** A new Karpenter runs on older versions of Kubernetes too, and an old one not on a newer. Its pools' images follow later. */
export function karpenterBeforeUpgrade({ state }: Running, changes: Changes): Step[] {
  const isChanged = changes.kubernetes.some(
    ({ install }) => install === titleOf({ name: "karpenter", origin: ["karpenter"] }),
  );
  return isChanged && state.get(KARPENTER_QUEUE) && alters(changes, CLUSTER, /^version$/)
    ? [{ kind: "install-early", names: ["karpenter"] }]
    : [];
}

/** Pools that are to take the pods of other nodes must work before those nodes go. */
export function poolsFirst(design: Design, observed: Running, changes: Changes): Step[] {
  if (!gainsPools(design, observed, changes) || !losesNodes({ ...observed, ...changes, design })) return [];
  // Karpenter itself may need a group that is new.
  const newGroups = design.groups.filter((group) =>
    changes.aws.some(({ address, action }) => action === "create" && address === groupAddress(group)),
  );
  const early: string[] = design.addons.filter(({ beforeNodes }) => beforeNodes).map(({ name }) => addonAddress(name));
  const targets = changes.aws
    .filter(
      ({ action, type, address }) =>
        action !== "delete" && action !== "forget" && (!OF_GROUPS.test(type) || early.includes(address)),
    )
    .map(({ address }) => address);
  return [
    ...part("what the pools need", [...targets, ...newGroups.map(groupAddress)], lingering(observed, changes.aws)),
    ...onGroups("await", newGroups),
    ...(changes.only ? [] : [...installEarly(design), { kind: "prove-pools" } as const]),
  ];
}

/** These would bring the changes of running groups with them, which wait for their turn. */
const OF_GROUPS = /^(aws_eks_node_group|aws_autoscaling_group|aws_launch_template|aws_eks_addon|terraform_data)/;

/** Pools go once all that is to take their pods is there, and before the engine takes their roles. */
export function poolsLast(design: Design, observed: Running, changes: Changes): Step[] {
  const removals = changes.installs.removals.filter(runsNodes);
  const losesOwn = leavingPools(design, { ...observed, ...changes }).some(({ isBuiltIn }) => !isBuiltIn);
  const isPruned = poolsFirst(design, observed, changes).length > 0;
  return [
    ...(losesOwn && !isPruned ? installEarly(design) : []),
    ...(removals.length > 0 ? [{ kind: "uninstall", waves: wavesOf(reversed(removals)) } as const] : []),
    ...(shrinksAutoMode(design, observed.state) ? [{ kind: "shrink-auto-mode" } as const] : []),
  ];
}

function installEarly({ installs }: Design): Step[] {
  const names = installs.filter(runsNodes).map(({ name }) => name);
  return names.length > 0 ? [{ kind: "install-early", names }] : [];
}

function gainsPools(design: Design, { state }: Running, { kubernetes }: Changes): boolean {
  const builtIn = computeOf(design, "auto-mode")[0]?.builtIn?.pools ?? [];
  const hasOwn =
    design.installs.some(runsNodes) &&
    kubernetes.some(({ action, object }) => action !== "delete" && isPoolKind(object));
  return hasOwn || builtIn.some((name) => !builtInPoolsIn(state)?.includes(name));
}
