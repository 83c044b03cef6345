import { traitsOf } from "../../eks/addons.ts";
import {
  type Fact,
  type Id,
  isComplete,
  isKnown,
  isPending,
  itemsOf,
  type Role,
  type Thing,
  type Unknown,
  unreadIn,
} from "../../facts/index.ts";
import { type CheckContext, derived } from "../context.ts";
import { gapIn, labelOf, lacking, type Subject, subjectOf } from "../rule.ts";
import type { Component } from "./components.ts";
import { findRole } from "./rights.ts";

/** A ServiceAccount that is given a role. */
export interface Binding {
  readonly subject: Subject;
  readonly namespace: string;
  readonly serviceAccount: string;
  readonly via: "irsa" | "pod-identity";
  readonly role: Fact<Id>;
  readonly audience?: string | undefined;
}

export function accountName(namespace: string, name: string): string {
  return `ServiceAccount ${namespace}/${name}`;
}

/** By the ServiceAccount's id. Where it has both kinds, EKS injects only Pod Identity. */
const bindings = derived(({ facts }): Map<string, Binding> => {
  const found = new Map<string, Binding>();
  const add = (source: Thing, binding: Omit<Binding, "subject">): void => {
    const subject = subjectOf(source, "ServiceAccount", `${binding.namespace}/${binding.serviceAccount}`);
    found.set(labelOf(subject), { ...binding, subject });
  };
  for (const addon of itemsOf(facts.addons)) {
    const [namespace, serviceAccount] = traitsOf(addon.name).serviceAccount?.split("/") ?? [];
    if (addon.role && namespace && serviceAccount && !traitsOf(addon.name).takesNoRole)
      add(addon, { namespace, serviceAccount, via: "irsa", role: addon.role });
  }
  for (const account of itemsOf(facts.serviceAccounts)) {
    const { namespace, name: serviceAccount, role, audience } = account;
    if (typeof role === "string") add(account, { namespace, serviceAccount, via: "irsa", role, audience });
  }
  for (const association of itemsOf(facts.podIdentities)) {
    const { namespace, serviceAccount, role } = association;
    add(association, { namespace, serviceAccount, via: "pod-identity", role });
  }
  return found;
});

export function bindingsOf(context: CheckContext): Binding[] {
  return [...bindings(context).values()];
}

export function bindingOf(context: CheckContext, namespace: string, name: string): Binding | undefined {
  return bindings(context).get(accountName(namespace, name));
}

/**
 * Where a component's credentials come from. `own` means that its variables hold keys or a role, and `unneeded` that it
 * has no role and makes no call.
 */
export function identityOf(
  context: CheckContext,
  component: Component,
): Binding | "node" | "own" | "unneeded" | Unknown {
  const { serviceAccounts, podIdentities } = context.facts;
  const { namespace, serviceAccount, addon, workload, env } = component;
  if (isKnown(env) && (env.AWS_ACCESS_KEY_ID || env.AWS_WEB_IDENTITY_TOKEN_FILE)) return "own";
  if (!isKnown(serviceAccount)) return lacking(serviceAccount, `the ServiceAccount of ${labelOf(component.subject)}`);
  const binding = bindingOf(context, namespace, serviceAccount);
  if (binding) return binding;
  if (mayBeBound(context, namespace, serviceAccount))
    return lacking(undefined, `the name of the ServiceAccount of ${labelOf(component.subject)}`);
  const account = context.find(serviceAccounts, accountName(namespace, serviceAccount));
  if (account && account.role !== null) return lacking(account.role, `the annotations of ${account.id}`);
  if (addon && addon.role !== null && !account) return lacking(addon.role, `the role of ${addon.name}`);
  if (!account && !isComplete(serviceAccounts)) return gapIn(serviceAccounts, "every ServiceAccount");
  if (!isKnown(env) && (workload || unreadIn(env)))
    return lacking(env, `the variables of ${labelOf(component.subject)}`);
  if (!isComplete(podIdentities)) return gapIn(podIdentities, "every Pod Identity association");
  return component.kind === "efs-csi" ? efsIdentity(context) : "node";
}

/** A name that is not known yet may turn out to be that of a ServiceAccount which has a role. */
function mayBeBound(context: CheckContext, namespace: string, name: string): boolean {
  const mayEqual = (a: string, b: string): boolean => a === b || isPending(a + b);
  return (
    isPending(namespace + name) ||
    bindingsOf(context).some((each) => mayEqual(each.namespace, namespace) && mayEqual(each.serviceAccount, name))
  );
}

export function roleOfComponent(context: CheckContext, component: Component | undefined, what: string): Role | Unknown {
  const identity = component && identityOf(context, component);
  const role = typeof identity === "object" && "role" in identity ? findRole(context, identity.role) : undefined;
  return role ?? lacking(identity, what);
}

/** The EFS controller takes no part in volumes that are made by hand. */
function efsIdentity({ facts: { storageClasses } }: CheckContext): "node" | "unneeded" | Unknown {
  const provisions = itemsOf(storageClasses).some(
    ({ provisioner, parameters }) =>
      provisioner === "efs.csi.aws.com" && (!isKnown(parameters) || parameters.provisioningMode),
  );
  if (provisions) return "node";
  return isComplete(storageClasses) ? "unneeded" : gapIn(storageClasses, "every StorageClass");
}

/** The subject under which every rule reports a component's identity, so that one cause hides its echoes. */
export function identitySubject({ subject, namespace, serviceAccount }: Component): Subject {
  return isKnown(serviceAccount) ? { ...subject, concerns: [accountName(namespace, serviceAccount)] } : subject;
}
