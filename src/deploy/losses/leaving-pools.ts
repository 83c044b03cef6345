import type { State } from "../../clients/engine/state.ts";
import { computeOf } from "../../design/compute/compute.ts";
import type { Design } from "../../design/design.ts";
import { AUTO_NODE_CLASS } from "../../eks/auto-mode.ts";
import { EC2_NODE_CLASS } from "../../eks/karpenter.ts";
import { CLUSTER } from "../../render/addresses.ts";
import { deletes, type Proposal } from "./proposal.ts";

type Planned = Pick<Proposal, "state" | "kubernetes">;

export interface LeavingPool {
  readonly name: string;
  /** The key of the spec that runs it. */
  readonly key: "karpenter" | "autoMode";
  readonly isBuiltIn: boolean;
}

/** The built-in pools as the last apply left them. Undefined if it left Auto Mode off. */
export function builtInPoolsIn(state: State): string[] | undefined {
  const cluster = state.get(CLUSTER);
  const pools = cluster?.value("compute_config.0.node_pools");
  return cluster?.value("compute_config.0.enabled") === true ? [pools ?? []].flat().map(String) : undefined;
}

export function switchesAutoModeOff({ controlPlane }: Design, state: State): boolean {
  return controlPlane?.autoMode === false && builtInPoolsIn(state) !== undefined;
}

/** The pools whose nodes this plan drains. Each pool of the spec has a class of its name, which goes last. */
export function leavingPools(design: Design, { state, kubernetes }: Planned): LeavingPool[] {
  const wanted: readonly string[] = computeOf(design, "auto-mode")[0]?.builtIn?.pools ?? [];
  // Auto Mode that the spec has never named is left as it is.
  const builtIn = design.controlPlane?.autoMode === undefined ? [] : (builtInPoolsIn(state) ?? []);
  const keys: Readonly<Record<string, LeavingPool["key"]>> = {
    [EC2_NODE_CLASS.kind]: "karpenter",
    [AUTO_NODE_CLASS.kind]: "autoMode",
  };
  return [
    ...builtIn
      .filter((name) => !wanted.includes(name))
      .map((name) => ({ name, key: "autoMode", isBuiltIn: true }) as const),
    ...kubernetes.flatMap(({ action, object: { kind, name } }) => {
      const key = action === "delete" ? keys[kind] : undefined;
      return key ? { name, key, isBuiltIn: false } : [];
    }),
  ];
}

/** Whether Auto Mode goes, or one of its built-in pools. */
export function shrinksAutoMode(design: Design, state: State): boolean {
  return switchesAutoModeOff(design, state) || leavingPools(design, { state, kubernetes: [] }).length > 0;
}

/** Whether nodes go for good. New pools then come before the groups' changes, and otherwise after them. */
export function losesNodes(proposal: Omit<Proposal, "details">): boolean {
  return (
    deletes(proposal, "aws_eks_node_group", "aws_autoscaling_group", "aws_eks_fargate_profile") ||
    proposal.nodeWork.resizes.some(({ from, to }) => to < from) ||
    leavingPools(proposal.design, proposal).length > 0
  );
}
