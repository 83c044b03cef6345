import { Lazy } from "aws-cdk-lib";
import type * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { defaultPoliciesOf, needsOfAddon } from "../../eks/addon-needs.ts";
import { ADDON_PRESETS } from "../../eks/addon-settings.ts";
import { CNI, traitsOf } from "../../eks/addons.ts";
import { serviceAccountObject } from "../../eks/service-accounts.ts";
import type { AddonOptions } from "../cluster-props.ts";
import { applyObjects } from "./kubernetes-objects.ts";
import type { Link } from "./link.ts";
import { checkedReach } from "./reach.ts";
import { attachAwsPolicies, attachStatements, irsaRole, presetOf } from "./roles.ts";
import { atSynthesis, warn } from "./validate.ts";

export function zonesOf(scope: Construct, addon: string, { zones }: AddonOptions): readonly string[] | undefined {
  return zones && checkedReach(scope, needsOfAddon(addon)?.preset, { zones }).zones;
}

export function addonRole(scope: Construct, link: Link, addon: string, options: AddonOptions): iam.IRole | undefined {
  const { serviceAccount, sharesRoleWith } = traitsOf(addon);
  const [namespace, name] = serviceAccount?.split("/") ?? [];
  const zones = zonesOf(scope, addon, options);
  const preset = zones ? needsOfAddon(addon)?.preset : ADDON_PRESETS.get(addon);
  const byDefault = options.policies ? [] : defaultPoliciesOf(addon);
  // On another's cluster the CNI has the nodes' role, which spares it an OIDC provider.
  if (addon === CNI && !link.traits.isOurs) return undefined;
  if (!namespace || !name || !(preset || options.policies || byDefault.length > 0)) return undefined;
  const role = irsaRole(scope, link, namespace, name, sharesRoleWith);
  if (preset) attachStatements(scope, "Policy", role, presetOf(scope, link, preset, { zones }));
  for (const policy of options.policies ?? []) role.addManagedPolicy(policy);
  attachAwsPolicies(role, byDefault);
  return role;
}

/** The role that EKS is to bind. One that nobody asked for gives way to a `ServiceAccount` of the app's. */
export function passedRoleArn(link: Link, addon: string, options: AddonOptions, role?: iam.IRole): string | undefined {
  const { serviceAccount, takesNoRole } = traitsOf(addon);
  if (!role || takesNoRole) return undefined;
  if (options.role || options.policies || defaultPoliciesOf(addon).length === 0) return role.roleArn;
  return Lazy.uncachedString({
    produce: () => (link.isClaimed(`ServiceAccount ${serviceAccount}`) ? undefined : role.roleArn),
  });
}

/** For an add-on that takes no role. Its pods are older than the annotation, so they are restarted. */
export function annotateApart(scope: Construct, link: Link, addon: string, { roleArn }: iam.IRole): Construct {
  const [namespace = "", name = ""] = traitsOf(addon).serviceAccount?.split("/") ?? [];
  return applyObjects(scope, link, {
    objects: [serviceAccountObject(namespace, name, roleArn)],
    identities: [{ namespace, name, roleArn, via: "irsa", mayRestart: true }],
  });
}

export function warnOfNoRole(user: Construct, link: Link, addon: string): void {
  const needs = needsOfAddon(addon);
  if (!needs) return;
  const { serviceAccount } = traitsOf(addon);
  const options = needs.preset ? "zones" : serviceAccount ? "policies or a role" : "a role";
  atSynthesis(user, () => {
    if (link.isClaimed(`ServiceAccount ${serviceAccount}`)) return;
    warn(user, `addon-role:${addon}`, `Add-on ${addon} has no role, and needs one to ${needs.to}. Give it ${options}.`);
  });
}
