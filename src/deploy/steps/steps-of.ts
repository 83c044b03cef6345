import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { Design } from "../../design/design.ts";
import { accessModeOf } from "../../eks/access.ts";
import { CLUSTER, GATE, groupAddress } from "../../render/addresses.ts";
import { reversed } from "../../values/install.ts";
import { leavingPools, shrinksAutoMode } from "../losses/leaving-pools.ts";
import { deletes, destroyed, destroys } from "../losses/proposal.ts";
import { type Changes, replacesCluster } from "./changes.ts";
import type { Running } from "./parts.ts";
import { lingering, onGroups, part } from "./parts.ts";
import { karpenterBeforeUpgrade, poolsFirst, poolsLast, runsNodes } from "./pool-steps.ts";
import { staleEntries } from "./stale-entries.ts";
import type { Step } from "./step.ts";
import { wavesOf } from "./step.ts";
import { callersGrants, endpointChanges } from "./way-in.ts";

/**
 * The order of an apply. Mostly the engine applies the saved plan in one go. Where Hawser must act between two of its
 * changes, the engine applies a part first and plans the rest anew.
 */
export function stepsOf(design: Design, observed: Running, changes: Changes): Step[] {
  const before = stepsBeforeRest(design, observed, changes);
  const hasBegun = before.some(
    ({ kind }) => kind === "engine" || kind === "remove-cluster" || kind === "shrink-auto-mode",
  );
  // The saved plan holds the spec's sizes. The engine would write them back to a managed group, and await them of any other.
  const isResized = changes.nodeWork.resizes.length + changes.nodeWork.successors.length > 0;
  const rest: Step = {
    kind: "engine",
    about: hasBegun ? "the rest of the AWS half" : "the AWS half",
    replan: hasBegun || isResized,
  };
  return [
    ...(changes.lacksSpotRole ? [{ kind: "spot-role" } as const] : []),
    ...before,
    ...(changes.needsApply ? [rest] : []),
    ...staleEntries(observed, changes.aws),
    ...(changes.only
      ? []
      : [...nodesForInstalls(design, changes), ...kubernetesSteps(design, changes), { kind: "prove" } as const]),
  ];
}

/**
 * The engine awaits neither a self-managed group's nodes nor those of a group that grows. They take minutes to join, and
 * an install gives up sooner on pods that fit no node.
 */
function nodesForInstalls(design: Design, { aws, nodeWork, installs, unread }: Changes): Step[] {
  if ((unread ? design.installs : installs.order).length === 0) return [];
  const made = aws.filter(({ action }) => action === "create" || action === "replace").map(({ address }) => address);
  const joining = design.groups.filter(
    (group) =>
      (group.kind === "self-managed" && made.includes(groupAddress(group))) ||
      nodeWork.resizes.some((one) => one.group.name === group.name && one.to > one.from),
  );
  return onGroups("await", joining);
}

/** Installs need the namespaces, ServiceAccounts and classes that come before them. */
export function kubernetesSteps(design: Design, { installs, unread }: Pick<Changes, "installs" | "unread">): Step[] {
  const waves = wavesOf(unread ? design.installs : installs.order);
  return [{ kind: "kubernetes" }, ...(waves.length > 0 ? [{ kind: "install", waves } as const] : [])];
}

/** A controller needs its nodes, its role and its routes until its last finalizer has gone, so this precedes the engine. */
export function removalSteps({ installs, unread }: Pick<Changes, "installs" | "unread">): Step[] {
  return installs.removals.length > 0 || unread
    ? [{ kind: "uninstall", waves: wavesOf(reversed(installs.removals)) }]
    : [];
}

function stepsBeforeRest(design: Design, observed: Running, changes: Changes): Step[] {
  // Groups make their successors first, and the engine would pass that on to the cluster, whose name is taken, and to its network.
  if (replacesCluster(changes.aws)) {
    const network = destroyed(changes, "aws_vpc", "aws_security_group").map(({ address }) => address);
    return [{ kind: "remove-cluster", targets: [CLUSTER, ...network] }];
  }
  if (!observed.cluster) return [];
  const { resizes, rolls, drains } = changes.nodeWork;
  const removals = changes.installs.removals.filter((claim) => !runsNodes(claim));
  const steps = [
    ...wayIn(design, observed, changes),
    ...removalSteps({ ...changes, installs: { ...changes.installs, removals } }),
    ...karpenterBeforeUpgrade(observed, changes),
    ...gate(design, changes),
    ...capabilityRoles(changes),
    ...poolsFirst(design, observed, changes),
    ...onGroups(
      "resize",
      resizes.map(({ group }) => group),
    ),
    ...newNodes(design, observed, changes),
    ...onGroups("roll", rolls),
    ...onGroups("drain", drains),
    ...poolsLast(design, observed, changes),
  ];
  const keepsAutoMode = shrinksAutoMode(design, observed.state);
  return steps.map((step) => (step.kind === "engine" && keepsAutoMode ? { ...step, keepsAutoMode } : step));
}

/** What decides whether the caller gets in goes first and alone, so that no other change is left half made. */
function wayIn(design: Design, { cluster }: Running, changes: Changes): Step[] {
  // With the new mode EKS makes some entries itself, which must then be adopted.
  const gainsEntries =
    design.controlPlane !== undefined &&
    accessModeOf(cluster?.accessConfig?.authenticationMode) === "aws-auth" &&
    design.access.mode === "both";
  const endpoint = changes.only ? [] : endpointChanges(changes);
  const isShutOut = !changes.only && changes.unread !== undefined;
  return [
    ...part("the control plane's changes", [...new Set([...(gainsEntries ? [CLUSTER] : []), ...endpoint])]),
    ...part("your own access", isShutOut ? callersGrants(changes) : []),
    ...(isShutOut || endpoint.length > 0 ? [{ kind: "enter" } as const] : []),
  ];
}

/** A gate that has not changed does not run, yet nodes that this apply starts need what may have drifted since. */
function gate(design: Design, { aws, kubernetes, unread, only }: Changes): Step[] {
  const runsAnyway = aws.some(({ address }) => address.startsWith(GATE));
  const mayHaveDrifted = kubernetes.length > 0 || unread !== undefined;
  return design.gate && !only && mayHaveDrifted && !runsAnyway ? [{ kind: "gate" }] : [];
}

/** EKS refuses a capability whose role is seconds old. In a first apply the role is made long before the cluster is ready. */
function capabilityRoles({ aws }: Changes): Step[] {
  const roles = aws.filter(
    ({ type, label, action }) => type === "aws_iam_role" && label.startsWith("capability_") && action === "create",
  );
  return roles.length > 0
    ? [
        ...part(
          "the roles of capabilities",
          roles.map(({ address }) => address),
        ),
        { kind: "let-roles-spread" },
      ]
    : [];
}

/** Old nodes keep all that they need until the new ones have taken their pods. */
function newNodes(design: Design, observed: Running, changes: Changes): Step[] {
  const { aws, nodeWork } = changes;
  const changed = design.groups.filter((group) => aws.some(({ address }) => address === groupAddress(group)));
  const grown = nodeWork.resizes.filter(({ from, to }) => to > from).map(({ group }) => group);
  const losesOthers =
    leavingPools(design, { ...observed, ...changes }).length > 0 ||
    shrinksAutoMode(design, observed.state) ||
    deletes(changes, "aws_eks_fargate_profile");
  const losesGroup = deletes(changes, "aws_eks_node_group", "aws_autoscaling_group");
  const profiles = aws.filter(({ type, action }) => type === "aws_eks_fargate_profile" && action !== "delete");
  // Pods that move to another kind of compute need its add-ons there, such as CoreDNS.
  const forOtherKind =
    losesOthers || (losesGroup && profiles.length > 0)
      ? [...profiles, ...aws.filter(({ type, action }) => type === "aws_eks_addon" && action !== "delete")]
      : [];
  const losesMounts = aws.some((change) => isForMounts(change) && destroys(change));
  const goesFirst =
    nodeWork.rolls.length > 0 ||
    forOtherKind.length > 0 ||
    (changed.length > 0 && (losesGroup || losesOthers || losesMounts));
  const mounts = aws.filter((change) => isForMounts(change) && change.action === "create");
  // A pod that a roll evicts before its profile is there would stay Pending for good.
  const forEvicted = nodeWork.rolls.length > 0 ? profiles.filter(({ action }) => action === "create") : [];
  const others = new Set([...mounts, ...forOtherKind, ...forEvicted].map(({ address }) => address));
  const targets = [...design.groups.map(groupAddress), ...others];
  return [
    ...(goesFirst && changes.needsApply ? part("the node groups' changes", targets, lingering(observed, aws)) : []),
    ...onGroups("await", losesGroup || losesOthers ? [...new Set([...changed, ...grown])] : []),
  ];
}

function isForMounts({ type, label }: PlannedChange): boolean {
  return (
    type === "aws_efs_mount_target" || (type === "aws_vpc_security_group_ingress_rule" && label.startsWith("efs_"))
  );
}
