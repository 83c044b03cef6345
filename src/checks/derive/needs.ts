import type { Call } from "../../eks/controllers/calls.ts";
import { controllerNamed } from "../../eks/controllers/index.ts";
import { callsOf, type RoleUser } from "../../eks/role-calls.ts";
import { type Fact, type Id, isComplete, itemsOf, known, type Unknown, unknown } from "../../facts/index.ts";
import { type CheckContext, derived } from "../context.ts";
import { gapIn, lacking } from "../rule.ts";
import { autoscalerMinor, type Component } from "./components.ts";
import { doubtOf, findRole, mayCall, placeOf } from "./rights.ts";

/** The calls that a role must allow for one of its users. */
export function needsOf(context: CheckContext, user: RoleUser): Call[] {
  const { cluster: clusterName, ...place } = placeOf(context);
  const isIpv6 = user === "vpc-cni" && context.facts.cluster?.ipFamily === "ipv6";
  return callsOf(isIpv6 ? "vpc-cni-ipv6" : user, { ...place, clusterName });
}

/** The first release of the autoscaler that is known to ask EC2 for its instance types. */
const ASKS_FOR_TYPES = 23;

export function needsOfComponent(context: CheckContext, { kind, workload }: Component): Call[] {
  const isOld = kind === "cluster-autoscaler" && (autoscalerMinor(workload) ?? ASKS_FOR_TYPES) < ASKS_FOR_TYPES;
  return needsOf(context, kind).filter(({ action }) => !isOld || action !== "ec2:DescribeInstanceTypes");
}

/** Whether it calls AWS with a role, as far as its arguments tell. */
export function hasRights({ kind, workload }: Component): boolean {
  const controller = controllerNamed(kind);
  return controller?.calls !== undefined && (controller.needsAws?.(known(workload?.args) ?? []) ?? true);
}

/** Each role that nodes have, once. */
export const nodeRoles = derived((context): Array<Fact<Id>> => {
  const roles = itemsOf(context.facts.nodeGroups).flatMap(({ role }) => (role === null ? [] : [role]));
  return [...new Set(roles)];
});

/** Whether the role of some node allows every call that a component cannot do without. */
export function nodeRolesServe(context: CheckContext, component: Component): boolean | Unknown {
  const needs = needsOfComponent(context, component).filter((need) => !need.optional);
  const answers = nodeRoles(context).map((arn) => allowsAll(context, arn, needs));
  if (answers.includes(true)) return true;
  const { nodeGroups } = context.facts;
  if (!isComplete(nodeGroups)) return gapIn(nodeGroups, "every node group");
  if (answers.length === 0) return unknown("The input has no node group whose role could serve it.");
  return answers.find((answer) => answer !== false) ?? false;
}

function allowsAll(context: CheckContext, arn: Fact<Id>, needs: readonly Call[]): boolean | Unknown {
  const role = findRole(context, arn);
  if (!role) return lacking(arn, "the nodes' role");
  const rulings = needs.map((need) => mayCall(role, need));
  if (rulings.some(({ decision }) => decision === "deny")) return false;
  const doubt = rulings.find(({ decision }) => decision === "unknown");
  return doubt ? unknown(doubtOf(doubt)) : true;
}
