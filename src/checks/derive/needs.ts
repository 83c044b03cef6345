import type { Call } from "../../eks/controllers/calls.ts";
import { needs } from "../../eks/controllers/calls.ts";
import { controllerNamed } from "../../eks/controllers/index.ts";
import { callsOf, type RoleUser } from "../../eks/role-calls.ts";
import { type Fact, type Id, isKnown, known, pending, type Unknown, unknown } from "../../facts/index.ts";
import { hidden } from "../../iam/hidden.ts";
import { requestTagContext } from "../../iam/request.ts";
import type { CheckContext } from "../context.ts";
import { lacking } from "../rule.ts";
import type { Binding } from "./bindings.ts";
import { autoscalerMinor, type Component, karpenterOf } from "./components.ts";
import { instanceGap } from "./compute.ts";
import { hostsOf, profileOfComponent } from "./placement.ts";
import { poolsOf } from "./pools.ts";
import { doubtOf, findRole, mayCall, placeOf } from "./rights.ts";
import { aimedAtZones } from "./zones.ts";

/** The calls that a role must allow for one of its users. */
export function needsOf(context: CheckContext, user: RoleUser): Call[] {
  const { cluster: clusterName, ...place } = placeOf(context);
  const isIpv6 = user === "vpc-cni" && context.facts.cluster?.ipFamily === "ipv6";
  return callsOf(isIpv6 ? "vpc-cni-ipv6" : user, { ...place, clusterName });
}

/** The first release of the autoscaler that is known to ask EC2 for its instance types. */
const ASKS_FOR_TYPES = 23;

export function needsOfComponent(context: CheckContext, component: Component): Call[] {
  if (component === karpenterOf(context)) return needsOfKarpenter(context, component);
  return needsOf(context, component.kind).filter(({ action }) => action !== laterCallOf(component));
}

/** The call that only releases after a component's own make. */
function laterCallOf({ kind, workload }: Component): string | undefined {
  if (kind === "cluster-autoscaler" && (autoscalerMinor(workload) ?? ASKS_FOR_TYPES) < ASKS_FOR_TYPES)
    return "ec2:DescribeInstanceTypes";
  const isOld =
    kind === "load-balancer-controller" && known(workload?.images)?.some((image) => /:v2\.[0-8]\./.test(image));
  return isOld ? "elasticloadbalancing:DescribeListenerAttributes" : undefined;
}

/** A component's calls as it makes them with a role of its own. */
export function needsUnder(context: CheckContext, component: Component, binding: Binding): Call[] {
  const role = findRole(context, binding.role);
  const tags = binding.via === "pod-identity" ? sessionTags(context, binding) : {};
  const calls = needsOfComponent(context, component).map((call) => ({
    ...call,
    context: { ...tags, ...call.context },
  }));
  return role ? aimedAtZones(calls, component, role) : calls;
}

/** Pod Identity tags each session with these. */
function sessionTags(context: CheckContext, { namespace, serviceAccount }: Binding): Record<string, string> {
  return {
    "aws:PrincipalTag/eks-cluster-name": placeOf(context).cluster,
    "aws:PrincipalTag/kubernetes-namespace": namespace,
    "aws:PrincipalTag/kubernetes-service-account": serviceAccount,
  };
}

/** Upstream's calls, aimed at the roles that its classes name and at the queue that it is told of. */
function needsOfKarpenter(context: CheckContext, { kind, env }: Component): Call[] {
  const { partition, region, account, cluster } = placeOf(context);
  const pools = poolsOf(context).filter(({ type }) => type === "karpenter");
  const roles = new Set(pools.flatMap(({ role }) => known(role) ?? []));
  const queue = isKnown(env) ? env.INTERRUPTION_QUEUE : pending("queue");
  const toEc2 = { "iam:PassedToService": partition === "aws-cn" ? "ec2.amazonaws.com.cn" : "ec2.amazonaws.com" };
  const profileTags = requestTagContext({
    [`kubernetes.io/cluster/${cluster}`]: "owned",
    "eks:eks-cluster-name": cluster,
    "topology.kubernetes.io/region": region,
    "karpenter.k8s.aws/ec2nodeclass": hidden(),
  });
  const profile = `arn:${partition}:iam::${account}:instance-profile/${hidden()}`;
  const makesProfiles = pools.some(({ nodeClass }) => nodeClass?.role && nodeClass.subnets);
  return [
    ...needsOf(context, kind).filter(
      ({ action }) => !/^(iam:(PassRole|(?!Get|List)\w*InstanceProfile)|sqs:)/.test(action),
    ),
    ...[...roles].flatMap((role) => needs("iam", "PassRole", role, toEc2)),
    ...(makesProfiles ? needs("iam", "CreateInstanceProfile", profile, profileTags) : []),
    ...(queue
      ? needs("sqs", "GetQueueUrl ReceiveMessage DeleteMessage", `arn:${partition}:sqs:${region}:${account}:${queue}`, {
          "aws:RequestedRegion": region,
        })
      : []),
  ];
}

/** Whether it calls AWS with a role, as far as its arguments tell. */
export function hasRights({ kind, workload }: Component): boolean {
  const controller = controllerNamed(kind);
  return controller?.calls !== undefined && (controller.needsAws?.(known(workload?.args) ?? []) ?? true);
}

/** Each role that a component's pods may take from their node, once. Fargate lends its role to no pod. */
export function nodeRoles(context: CheckContext, component: Component): Array<Fact<Id>> {
  const roles = hostsOf(context, component).flatMap(({ type, role }) =>
    role === null || type === "fargate" ? [] : [role],
  );
  return [...new Set(roles)];
}

/** Whether the role of some node allows every call that a component cannot do without. */
export function nodeRolesServe(context: CheckContext, component: Component): boolean | Unknown {
  if (isKnown(profileOfComponent(context, component))) return false;
  const vital = needsOfComponent(context, component).filter((need) => !need.optional);
  const answers = nodeRoles(context, component).map((arn) => allowsAll(context, arn, vital));
  if (answers.includes(true)) return true;
  const gap = instanceGap(context);
  if (gap) return gap;
  if (answers.length === 0) return unknown("The input has no node group whose role could serve it.");
  return answers.find((answer) => answer !== false) ?? false;
}

function allowsAll(context: CheckContext, arn: Fact<Id>, calls: readonly Call[]): boolean | Unknown {
  const role = findRole(context, arn);
  if (!role) return lacking(arn, "the nodes' role");
  const rulings = calls.map((need) => mayCall(role, need));
  if (rulings.some(({ decision }) => decision === "deny")) return false;
  const doubt = rulings.find(({ decision }) => decision === "unknown");
  return doubt ? unknown(doubtOf(doubt)) : true;
}
