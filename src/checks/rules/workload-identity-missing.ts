import {
  isComplete,
  isKnown,
  isPending,
  itemsOf,
  known,
  type Role,
  type ServiceAccount,
  Unknown,
  unreadIn,
  type Workload,
} from "../../facts/index.ts";
import { listOf } from "../../iam/policy.ts";
import { parseArn, samePrincipal } from "../../values/arn.ts";
import { inWords } from "../../values/in-words.ts";
import { ROLE_ANNOTATION } from "../../values/kubernetes-names.ts";
import { type CheckContext, derived } from "../context.ts";
import { accountName, type Binding, bindingOf, bindingsOf, identityOf, identitySubject } from "../derive/bindings.ts";
import type { Component } from "../derive/components.ts";
import { componentsOf, findComponent, installGap } from "../derive/components.ts";
import { instancesOf, namesOf, runsAddons } from "../derive/compute.ts";
import { hasRights, nodeRolesServe } from "../derive/needs.ts";
import type { Pods } from "../derive/placement.ts";
import { profileFor } from "../derive/placement.ts";
import { findRole } from "../derive/rights.ts";
import { groupBy, objectSubject, roleName } from "../derive/subjects.ts";
import {
  error,
  gapIn,
  labelOf,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  type Subject,
  undecided,
  type Verdict,
  warning,
  worstOf,
} from "../rule.ts";

export const workloadIdentityMissing: Rule = {
  id: "workload-identity-missing",
  summary: "A workload that calls AWS has no working identity",
  symptom: "Its pods crash or are denied, and claims stay Pending.",
  cause: `A link between pod and role is missing: the ${ROLE_ANNOTATION} annotation, the role itself, the IAM OIDC provider, the Pod Identity agent, or an add-on's role. Credentials are injected only when a pod is created, so older pods have none. Fargate has no Pod Identity.`,
  fix: "Add the missing link, then restart the pods.",
  delays: "anything",
  judges: ["addons", "serviceAccounts", "podIdentities", "workloads", "roles"],
  hides: ["role-lacks-permission", "imds-hop-limit"],
  *check(context) {
    for (const binding of bindingsOf(context)) yield judgeBinding(context, binding);
    const trusted = itemsOf(context.facts.serviceAccounts).flatMap((account) => {
      const role = trustingRoles(context).get(account.id);
      return role && !bindingOf(context, account.namespace, account.name) ? [{ account, role }] : [];
    });
    for (const { account, role } of trusted) yield judgeTrusted(context, account, role);
    const judged = new Set(trusted.map(({ account }) => account.id));
    for (const component of componentsOf(context)) {
      const account = accountName(component.namespace, known(component.serviceAccount) ?? "");
      if (hasRights(component) && !judged.has(account)) yield* judgeComponent(context, component);
    }
  },
};

function judgeBinding(context: CheckContext, binding: Binding): Verdict {
  const { subject, role } = binding;
  if (findRole(context, role)?.missing) {
    return error(subject, `It is given ${role}, which does not exist.`, "Create the role, or correct the ARN.");
  }
  if (isKnown(role) && !isPending(role) && !parseArn(role)?.resource.startsWith("role/")) {
    return error(subject, `It is given ${role}, which is not a role's ARN.`, "Use the role's whole ARN.");
  }
  const link = binding.via === "irsa" ? judgeProvider(context, binding) : judgeAgent(context, binding);
  return worstOf(subject, [
    link,
    ...judgeStray(context, binding),
    judgePods(context, binding),
    passedIfRead(subject, findRole(context, role)?.trust),
  ]);
}

function judgeProvider(
  { facts: { cluster, oidcProviders, account } }: CheckContext,
  { subject, role }: Binding,
): Verdict {
  const issuer = known(cluster?.issuer);
  if (!issuer) return undecided(subject, lacking(cluster?.issuer, "the cluster's OIDC issuer"));
  if (itemsOf(oidcProviders).some((provider) => provider.issuer === issuer)) return passed(subject);
  const owner = parseArn(known(role))?.account;
  if (owner && isKnown(account) && owner !== account && !isPending(owner + account)) {
    return undecided(subject, "A workload's role is in another account, whose OIDC providers are not seen.");
  }
  if (!isComplete(oidcProviders) || !itemsOf(oidcProviders).every((provider) => isKnown(provider.issuer))) {
    return undecided(subject, gapIn(oidcProviders, "the account's OIDC providers"));
  }
  return error(
    subject,
    "It is given a role, but IAM has no OIDC provider for the cluster's issuer.",
    "Create an IAM OIDC provider for the issuer, exactly as EKS gives it, with the client id sts.amazonaws.com.",
  );
}

/** Pods that are not seen may be a DaemonSet's, which Fargate leaves to other nodes. */
function judgeFargate(context: CheckContext, { subject, namespace, serviceAccount }: Binding): Verdict {
  const isIts = (each: Pick<Workload, "namespace" | "serviceAccount">): boolean =>
    each.namespace === namespace && each.serviceAccount === serviceAccount;
  const users: Pods[] = [
    ...itemsOf(context.facts.workloads).filter(isIts),
    ...componentsOf(context)
      .filter((component) => isIts(component) && !component.workload)
      .map(({ subject: { kind } }) => ({ kind, namespace })),
  ];
  const profiles = (users.length > 0 ? users : [{ namespace }]).map((pods) => profileFor(context, pods));
  const [profile, doubt] = [profiles.find(isKnown), profiles.find((each) => each instanceof Unknown)];
  if (!profile) return doubt ? undecided(subject, doubt) : passed(subject);
  return (users.length > 0 || instancesOf(context).length === 0 ? error : warning)(
    subject,
    `It has a Pod Identity association, but ${namesOf([profile])} takes its pods, and Fargate has no Pod Identity.`,
    "Give it the role through IRSA.",
  );
}

function judgeAgent(context: CheckContext, binding: Binding): Verdict {
  const { subject } = binding;
  const onFargate = judgeFargate(context, binding);
  // Auto Mode's nodes have the agent built in.
  const isAuto = context.facts.cluster?.autoMode === true;
  const others = instancesOf(context).filter(runsAddons);
  const isServed = findComponent(context, "pod-identity-agent") || (isAuto && others.length === 0);
  if (isServed || onFargate.outcome === "error") return onFargate;
  const gap = installGap(context);
  if (gap) return undecided(subject, gap);
  return (isAuto ? warning : error)(
    subject,
    `It has a Pod Identity association, but the agent that serves it ${isAuto ? `in ${namesOf(others)} ` : ""}is not installed.`,
    "Add the add-on eks-pod-identity-agent.",
  );
}

/** EKS accepts an association whatever it names. Another tool may yet make that ServiceAccount, so only a near miss is told. */
function judgeStray(context: CheckContext, { subject, via, namespace, serviceAccount }: Binding): Verdict[] {
  const { serviceAccounts } = context.facts;
  if (via !== "pod-identity" || context.find(serviceAccounts, labelOf(subject))) return [];
  const meant = itemsOf(serviceAccounts).find(
    (account) =>
      account.name === serviceAccount &&
      account.name !== "default" &&
      !isPending(account.namespace + namespace) &&
      account.role === null &&
      !bindingOf(context, account.namespace, account.name),
  );
  if (!meant) return [];
  const message = `It has a Pod Identity association but is not there, and ${meant.id} has none.`;
  return [warning(subject, message, `If that one is meant, give the association the namespace ${meant.namespace}.`)];
}

const podsByAccount = derived(({ facts }) =>
  groupBy(itemsOf(facts.pods), (pod) => accountName(pod.namespace, pod.serviceAccount)),
);

function judgePods(context: CheckContext, { subject, role, via }: Binding): Verdict {
  const isCurrent = (injected: string | null): boolean =>
    injected !== null &&
    (via === "pod-identity" || !isKnown(role) || isPending(role + injected) || samePrincipal(injected, role));
  const stale = podsByAccount(context)
    .get(labelOf(subject))
    ?.filter((pod) => !pod.skipsInjection && !pod.injectedPodIdentity && !isCurrent(pod.injectedRole));
  if (!stale?.[0]) return passedIfRead(subject, context.facts.pods);
  const pods = inWords(stale.map((pod) => pod.name));
  return error(
    subject,
    `Its role came after ${pods} started, so ${stale.length > 1 ? "they do" : "it does"} not have it.`,
    "Delete those pods. A restart of their containers is not enough.",
  );
}

/** For each ServiceAccount that a trust policy spells out for this cluster's issuer, that policy's role. */
const trustingRoles = derived(({ facts }): Map<string, Role> => {
  const issuer = known(facts.cluster?.issuer);
  const entries = itemsOf(facts.roles).flatMap((role) =>
    (known(role.trust)?.Statement ?? [])
      .filter((statement) => statement.Effect === "Allow")
      .flatMap((statement) => Object.entries(statement.Condition ?? {}))
      .flatMap(([operator, keys]) => (operator.includes("Not") ? [] : Object.entries(keys)))
      .filter(([key]) => (issuer ? key === `${issuer}:sub` : key.endsWith(":sub")))
      .flatMap(([, values]) => listOf(values).map((value) => String(value).split(":")))
      .map(([, , namespace = "", name = ""]) => [accountName(namespace, name), role] as const),
  );
  return new Map(entries);
});

function judgeTrusted(context: CheckContext, account: ServiceAccount, role: Role): Verdict {
  const subject = objectSubject("ServiceAccount", account);
  if (account.role !== null) return undecided(subject, lacking(account.role, `the annotations of ${account.id}`));
  const user = componentsOf(context)
    .filter(hasRights)
    .find((each) => each.namespace === account.namespace && each.serviceAccount === account.name);
  if (user && identityOf(context, user) === "own") return passed(subject);
  const gap = unreadIn(context.facts.podIdentities, context.facts.workloads);
  if (gap) return undecided(subject, gap);
  // On the host's network the node's role is always in reach, and it may well be enough.
  const worksAnyway = user?.onEveryNode === true && nodeRolesServe(context, user) === true;
  // Of any other, the role may be left over, or be assumed with a token that another program asks for.
  const isNeeded =
    account.isMeantForRole || (user !== undefined && !worksAnyway && identityOf(context, user) !== "unneeded");
  return (isNeeded ? error : warning)(
    subject,
    `The ${roleName(role.id)} trusts this ServiceAccount, but it has no ${ROLE_ANNOTATION} annotation, so its pods get the node's role.`,
    `${isNeeded ? "Annotate" : "If its pods are meant to have that role, annotate"} it with the role's ARN, then restart its pods.`,
  );
}

function judgeComponent(context: CheckContext, component: Component): Verdict[] {
  const subject = identitySubject(component);
  const identity = identityOf(context, component);
  if (identity instanceof Unknown) return [undecided(subject, identity)];
  if (identity === "unneeded") return [judgeIdle(component, subject)];
  if (identity !== "node") return [];
  const role = trustingRoles(context).get(accountName(component.namespace, known(component.serviceAccount) ?? ""));
  // The CNI commonly runs on the node's role, so a gap there is that role's fault.
  if (component.onEveryNode && !role) return [passedIfRead(subject, context.facts.roles)];
  const served = nodeRolesServe(context, component);
  if (served === true) return [passed(subject)];
  if (served instanceof Unknown && !role) return [undecided(subject, served)];
  const holder = component.addon
    ? `the add-on ${component.addon.name}`
    : `its ServiceAccount ${component.serviceAccount}`;
  const message = role
    ? `The ${roleName(role.id)} trusts it, but ${holder} is not given that role.`
    : "It has no role of its own, and the nodes' role does not allow its calls.";
  const secret = component.workload?.optionalKeys;
  const unless = secret ? ` If the Secret ${secret}, which is not read, gives it keys, waive this.` : "";
  return [error(subject, message, `Give ${holder} ${role ? "the" : "a"} role, through IRSA or Pod Identity.${unless}`)];
}

/** A class may yet be applied to a new cluster by other means. */
function judgeIdle({ workload, addon }: Component, subject: Subject): Verdict {
  if ((workload ?? addon)?.stage !== "planned") return passed(subject);
  const message = "It has no role of its own, which it will need once a StorageClass has it make volumes.";
  return warning(subject, message, "Give it a role, unless every volume is made by hand.");
}
