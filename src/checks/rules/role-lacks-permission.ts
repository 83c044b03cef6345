import type { Call } from "../../eks/controllers/calls.ts";
import { type Fact, type Id, isKnown, itemsOf, type Role, Unknown } from "../../facts/index.ts";
import { nameInArn } from "../../values/arn.ts";
import { inWords } from "../../values/in-words.ts";
import type { CheckContext } from "../context.ts";
import { accountName, identityOf } from "../derive/bindings.ts";
import type { Component } from "../derive/components.ts";
import { componentsOf } from "../derive/components.ts";
import { hasRights, needsOf, needsOfComponent, nodeRoles } from "../derive/needs.ts";
import { admits, doubtOf, findRole, mayCall } from "../derive/rights.ts";
import { clusterSubject } from "../derive/subjects.ts";
import { error, labelOf, lacking, passed, type Rule, type Subject, undecided, type Verdict, warning } from "../rule.ts";

export const roleLacksPermission: Rule = {
  id: "role-lacks-permission",
  summary: "The role that a component uses is denied an action that it needs",
  symptom: "The component starts, and then fails with AccessDenied.",
  cause:
    "No policy of the role allows the action, a statement denies it, or the permissions boundary leaves it out. The actions are those that the control plane, the nodes and each controller call. One that only an optional feature needs is a warning. Service control policies are not seen.",
  fix: "Allow the action in a policy of the role, and in its boundary.",
  delays: "anything",
  judges: ["nodeGroups", "addons", "workloads", "serviceAccounts", "podIdentities"],
  *check(context) {
    const { cluster, nodeGroups } = context.facts;
    if (cluster) {
      const user = { name: "the control plane", subject: clusterSubject(cluster), service: ["eks.amazonaws.com"] };
      yield judge(context, cluster.role, { ...user, needs: needsOf(context, "cluster-role") });
    }
    for (const role of itemsOf(nodeGroups).length > 0 ? nodeRoles(context) : []) {
      const service = ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"];
      yield judge(context, role, {
        name: "the nodes",
        subject: { name: "the nodes" },
        service,
        needs: needsOf(context, "node-role"),
      });
    }
    for (const component of componentsOf(context).filter(hasRights)) yield* judgeComponent(context, component);
  },
};

interface User {
  /** As a sentence calls it. */
  readonly name: string;
  /** Stands in where the role is not known. */
  readonly subject: Subject;
  readonly needs: readonly Call[];
  /** The names of the service that must be able to assume the role. */
  readonly service?: readonly string[];
}

function judgeComponent(context: CheckContext, component: Component): Verdict[] {
  const { namespace, serviceAccount } = component;
  const concerns = isKnown(serviceAccount) ? [accountName(namespace, serviceAccount)] : [];
  const user = {
    name: labelOf(component.subject),
    subject: { ...component.subject, concerns },
    needs: needsOfComponent(context, component),
  };
  const identity = identityOf(context, component);
  if (identity instanceof Unknown) return [undecided(user.subject, identity)];
  if (identity === "unneeded") return [];
  if (identity === "own") return [undecided(user.subject, "A controller holds credentials of its own.")];
  if (identity !== "node") return [judge(context, identity.role, user)];
  const verdicts = nodeRoles(context).map((role) => judge(context, role, user));
  // A Deployment may be held to the nodes whose role does allow its calls.
  const isServed = !component.onEveryNode && verdicts.some(({ outcome }) => outcome !== "error");
  return isServed ? verdicts.filter(({ outcome }) => outcome !== "error") : verdicts;
}

function judge(context: CheckContext, arn: Fact<Id>, user: User): Verdict {
  const role = findRole(context, arn);
  if (!role || role.missing) return undecided(user.subject, lacking(arn, `the role of ${user.name}`));
  const subject = {
    kind: "role",
    name: nameInArn(role.id),
    location: role.location,
    concerns: [user.name, ...(user.subject.concerns ?? [])],
  };
  if (user.service && refuses(role, user.service)) {
    return error(
      subject,
      `It is the role of ${user.name}, but does not trust ${user.service[0]}.`,
      `Allow ${user.service[0]} to call sts:AssumeRole in its trust policy.`,
    );
  }
  const results = user.needs.map((need) => ({ need, ruling: mayCall(role, need) }));
  const denied = results.filter(({ ruling }) => ruling.decision === "deny");
  const vital = denied.filter(({ need }) => !need.optional);
  const shown = vital.length > 0 ? vital : denied;
  if (!shown[0]) {
    const doubt = results.find(({ ruling }) => ruling.decision === "unknown");
    return doubt ? undecided(subject, doubtOf(doubt.ruling)) : passed(subject);
  }
  const actions = inWords(shown.map(({ need }) => need.action));
  const { reason, layer, statement } = shown[0].ruling;
  const remedy = layer === "boundary" ? "its permissions boundary" : "one of its policies";
  return (vital.length > 0 ? error : warning)(
    subject,
    `It is denied ${actions}, which ${user.name} ${vital.length > 0 ? "must call" : "may call for an optional feature"}: ${reason}.`,
    statement ? `Exempt ${actions} from that statement.` : `Allow ${actions} in ${remedy}.`,
  );
}

function refuses({ id, trust }: Role, services: readonly string[]): boolean {
  if (!isKnown(trust)) return false;
  return services.every((service) => {
    const request = { action: "sts:AssumeRole", resource: id, caller: { service }, otherKeys: "unknown" } as const;
    return admits("the trust policy", trust, request).decision === "deny";
  });
}
