import { defaultPoliciesOf } from "../eks/addon-needs.ts";
import { ADDON_PRESETS } from "../eks/addon-settings.ts";
import { traitsOf } from "../eks/addons.ts";
import { REACH_KEYS, type Reach } from "../eks/presets/reach.ts";
import { type PRESET_NAMES, presetStatements } from "../eks/presets.ts";
import { awsPolicyArn, irsaTrust, podIdentityTrust } from "../eks/roles.ts";
import { autoscalerOf } from "../spec/long-forms.ts";
import type { ClusterSpec, IdentitySpec } from "../spec/schema/cluster.ts";
import type { Path } from "../spec/source.ts";
import type { WantedAddon } from "./addon-choice.ts";
import type { Context } from "./context.ts";
import { later } from "./later.ts";
import { broughtRole, newRole, type Role } from "./roles.ts";

type Preset = (typeof PRESET_NAMES)[number];

export const AUTOSCALER_SERVICE_ACCOUNT = "cluster-autoscaler";

export interface Identity {
  readonly namespace: string;
  readonly name: string;
  readonly via: "irsa" | "pod-identity";
  readonly role: Role;
  readonly preset?: Preset;
  /** Who binds the role to the ServiceAccount, and makes that unless it is there. */
  readonly madeBy: "hawser" | "user" | "addon";
  /** The add-on whose pods use it. */
  readonly addon?: string;
  readonly origin: Path;
}

/** A controller of Hawser's, which gets an identity whether or not the spec has an entry for it. */
interface Controller {
  readonly preset?: Preset;
  /** Names of AWS's policies, for a role that is given no other rights. */
  readonly policies?: readonly string[];
  readonly addon?: string;
  readonly origin: Path;
}

export function designIdentities(context: Context, addons: readonly WantedAddon[]): Identity[] {
  const entries = context.spec.identities ?? {};
  const controllers = controllersOf(context.spec, addons);
  const withRights = [...controllers]
    .filter(([, { preset, policies }]) => preset || policies?.length)
    .map(([key]) => key);
  return [...new Set([...withRights, ...Object.keys(entries)])]
    .sort()
    .map((key) => designIdentity(context, key, entries[key], controllers.get(key)));
}

function controllersOf(spec: ClusterSpec, addons: readonly WantedAddon[]): Map<string, Controller> {
  const controllers = new Map<string, Controller>();
  for (const { name } of addons) {
    const { serviceAccount } = traitsOf(name);
    const rights = { preset: ADDON_PRESETS.get(name), policies: defaultPoliciesOf(name) };
    if (serviceAccount) controllers.set(serviceAccount, { ...rights, addon: name, origin: ["addons", name] });
  }
  const autoscaler = autoscalerOf(spec);
  if (autoscaler) {
    controllers.set(`${autoscaler.namespace}/${AUTOSCALER_SERVICE_ACCOUNT}`, {
      preset: "cluster-autoscaler",
      origin: ["autoscaler"],
    });
  }
  return controllers;
}

function designIdentity(
  context: Context,
  key: string,
  given: IdentitySpec | undefined,
  controller: Controller | undefined,
): Identity {
  const [namespace = "", name = ""] = key.split("/");
  const entry = given ?? {};
  const origin = given || !controller ? ["identities", key] : controller.origin;
  const via = entry.via ?? "irsa";
  const presets = entry.preset === "none" ? [] : [...new Set([controller?.preset ?? [], entry.preset ?? []].flat())];
  const { sharesRoleWith: sharedWith, boundApart } = traitsOf(controller?.addon ?? "");
  const trust =
    via === "irsa"
      ? irsaTrust({ providerArn: later("oidc_provider"), issuer: later("issuer"), namespace, name, sharedWith })
      : podIdentityTrust();
  const role = entry.role
    ? broughtRole(entry.role)
    : newRole(context, {
        // No namespace has a dot, so no two identities get one name.
        purpose: `${namespace}.${name}`,
        origin,
        trust,
        policies: policiesOf(context, entry, controller),
        statements: [
          ...presets.flatMap((preset) => statementsOf(context, preset, reachOf(entry))),
          ...(entry.statements ?? []),
        ],
        boundary: entry.permissionsBoundary,
        exactName: entry.roleName,
      });
  const madeBy = controller?.addon && !boundApart ? "addon" : entry.serviceAccount === "role-only" ? "user" : "hawser";
  return {
    namespace,
    name,
    via,
    role,
    preset: controller?.preset ?? presets[0],
    madeBy,
    addon: controller?.addon,
    origin,
  };
}

function policiesOf({ partition }: Context, entry: IdentitySpec, controller?: Controller): IdentitySpec["policies"] {
  if (entry.policies || entry.statements || entry.preset) return entry.policies;
  return controller?.policies?.map((name) => awsPolicyArn(partition, name));
}

function reachOf(entry: IdentitySpec): Reach {
  return Object.fromEntries(REACH_KEYS.map((key) => [key, [entry[key] ?? []].flat()]));
}

function statementsOf(
  { spec, partition, account }: Context,
  preset: Preset,
  reach: Reach,
): ReturnType<typeof presetStatements> {
  const keys = Object.values(spec.storage ?? {}).flatMap(({ type, key }) => (type === "ebs" && key ? [key] : []));
  return presetStatements(preset, {
    ...reach,
    partition,
    region: spec.region,
    account,
    clusterName: spec.name,
    keys: [...new Set(keys)],
  });
}
