import type { Addon, PodIdentityAssociation } from "@aws-sdk/client-eks";
import { answered } from "../clients/aws/answers.ts";
import type { Live } from "../clients/kube/index.ts";
import { defaultPoliciesOf } from "../eks/addon-needs.ts";
import { ADDON_PRESETS } from "../eks/addon-settings.ts";
import { POD_IDENTITY_AGENT, traitsOf } from "../eks/addons.ts";
import { configOf } from "../lookups/addon-config.ts";
import { ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import { withoutSecrets } from "./secrets.ts";
import { busy, failed, orNone, type Sketch } from "./sketch.ts";

interface Binding {
  readonly role: string | undefined;
  readonly via?: "pod-identity";
}

/** Returns the ServiceAccounts whose role an add-on sets, as `namespace/name`. */
export function sketchAddons(sketch: Sketch): string[] {
  const { addons, associations } = sketch.live;
  const bound = addons.flatMap((addon) => sketchAddon(sketch, addon));
  if (!sketch.draft.has(["addons", POD_IDENTITY_AGENT]) && associations.length > 0)
    sketch.require(["addons", POD_IDENTITY_AGENT], false);
  return bound;
}

function sketchAddon(sketch: Sketch, addon: Addon): string[] {
  const [name, addonArn] = [answered(addon.addonName, "an add-on's name"), answered(addon.addonArn, "its ARN")];
  const { status, tags = {}, serviceAccountRoleArn: role } = addon;
  const { serviceAccount: account, sharesRoleWith, boundApart } = traitsOf(name);
  const own = sketch.live.associations.filter(({ ownerArn }) => ownerArn === addonArn);
  const bindings: Binding[] = [
    ...(role ? [{ role }] : []),
    ...own.map(({ roleArn }) => ({ role: roleArn, via: "pod-identity" as const })),
  ];
  const isKnown = account && !boundApart && bindings.length === 1 && own.every((one) => accountOf(one) === account);
  const getsRole =
    account &&
    (ADDON_PRESETS.has(name) ||
      defaultPoliciesOf(name)?.length ||
      sketch.live.associations.some((one) => accountOf(one) === account) ||
      sketch.live.accounts.some((one) => keyOf(one) === account && roleOf(one)));
  const keys = ["addons", name];
  const config = withoutSecrets(configOf(addon.configurationValues), {
    keys: [...keys, "config"],
    variables: sketch.variables,
  });
  const isTaken = sketch.take({
    subject: `Add-on ${name}`,
    keys,
    value: orNone({ config: orNone(config), identity: getsRole && bindings.length === 0 ? false : undefined }) ?? true,
    tags,
    ids: [addonArn],
    obstacle: failed(status) || (bindings.length > 0 && !isKnown && "A spec cannot give it the roles that it has."),
    unrest: busy(status),
  });
  if (!account || bindings.length === 0) return [];
  if (isTaken) sketch.require(["identities", account], bindings[0]);
  return [account, ...(sharesRoleWith ? [account.replace(/[^/]*$/, sharesRoleWith)] : [])];
}

function accountOf({ namespace, serviceAccount }: PodIdentityAssociation): string {
  return `${namespace}/${serviceAccount}`;
}

function keyOf({ metadata }: Live<"ServiceAccount">): string {
  return `${metadata.namespace}/${metadata.name}`;
}

function roleOf({ metadata }: Live<"ServiceAccount">): string | undefined {
  return metadata.annotations?.[ROLE_ANNOTATION];
}

/** Something that would put its own annotation back. */
function isKept({ metadata: { labels = {}, annotations = {} } }: Live<"ServiceAccount">): boolean {
  const marks = [...Object.keys(labels), ...Object.keys(annotations)];
  return marks.some((mark) =>
    /^(meta\.helm\.sh|argocd\.argoproj\.io|(kustomize|helm)\.toolkit\.fluxcd\.io)\//.test(mark),
  );
}

export function sketchIdentities(sketch: Sketch, ofAddons: readonly string[]): void {
  const { accounts, associations } = sketch.live;
  const standalone = associations.filter(({ ownerArn }) => !ownerArn);
  for (const association of standalone) {
    const associationArn = answered(association.associationArn, "an association's ARN");
    const { roleArn: role, tags = {}, targetRoleArn, disableSessionTags, policy } = association;
    const key = accountOf(association);
    const account = accounts.find((one) => keyOf(one) === key);
    const [extra] = Object.entries({ targetRoleArn, disableSessionTags, policy }).find(([, value]) => value) ?? [];
    sketch.take({
      subject: `Pod Identity association of ${key}`,
      keys: ["identities", key],
      value: { via: "pod-identity", role, serviceAccount: account && !isKept(account) ? undefined : "role-only" },
      tags,
      ids: [associationArn],
      obstacle:
        (extra !== undefined && `A spec has no ${extra}.`) || (ofAddons.includes(key) && "Its add-on sets a role too."),
    });
  }
  for (const account of accounts.filter((one) => roleOf(one) && !ofAddons.includes(keyOf(one)))) {
    const key = keyOf(account);
    sketch.take({
      subject: `The role annotation of ServiceAccount ${key}`,
      keys: ["identities", key],
      value: { role: roleOf(account), serviceAccount: isKept(account) ? "role-only" : undefined },
      obstacle:
        associations.some((one) => accountOf(one) === key) && "It has a Pod Identity association too, which wins.",
    });
  }
}
