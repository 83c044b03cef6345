import { addonConfig, forCompute } from "../eks/addon-settings.ts";
import { POD_IDENTITY_AGENT, traitsOf } from "../eks/addons.ts";
import type { ProxySettings } from "../eks/proxy.ts";
import { hasWindows } from "../spec/long-forms.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import type { JsonObject } from "../values/json.ts";
import type { WantedAddon } from "./addon-choice.ts";
import type { Context } from "./context.ts";
import type { Identity } from "./identities.ts";
import { isAddonOnFargate } from "./room.ts";

export interface Addon {
  readonly name: string;
  /** How the version is chosen: by the spec itself, or by EKS. */
  readonly choice: "exact" | "default" | "latest";
  /** Absent until it is locked. */
  readonly version?: string;
  readonly config?: JsonObject;
  /** Every group waits for it. Otherwise it waits for every group. */
  readonly beforeNodes: boolean;
  /** The add-ons of this design that it waits for. */
  readonly after: readonly string[];
  readonly identity?: Identity;
}

export function designAddons(
  context: Context,
  wanted: readonly WantedAddon[],
  identities: readonly Identity[],
  proxy: ProxySettings | undefined,
): Addon[] {
  const present = wanted.filter(({ putOff }) => !putOff);
  return present.map((addon) => {
    const identity = identities.find((each) => each.addon === addon.name);
    const zones = identity && context.spec.identities?.[`${identity.namespace}/${identity.name}`]?.zones;
    const awaited = [identity?.via === "pod-identity" && POD_IDENTITY_AGENT, traitsOf(addon.name).prerequisite];
    return {
      name: addon.name,
      ...versionOf(context, addon),
      config: addonConfig(addon.name, configOf(context.spec, addon), proxy, [zones ?? []].flat()),
      beforeNodes: addon.beforeNodes,
      after: present.map(({ name }) => name).filter((name) => awaited.includes(name)),
      identity,
    };
  });
}

function versionOf({ lock, version }: Context, addon: WantedAddon): Pick<Addon, "choice" | "version"> {
  if (addon.version && addon.version !== "latest") return { choice: "exact", version: addon.version };
  const choice = addon.version ? "latest" : "default";
  const locked = lock.addons?.[addon.name];
  return { choice, version: locked?.choice === choice && locked.kubernetes === version ? locked.version : undefined };
}

function configOf(spec: ClusterSpec, { name, config }: WantedAddon): JsonObject | undefined {
  // To add to what an imported add-on runs with would restart it. The checks tell what it lacks.
  if (spec.imported) return config;
  return forCompute(name, config, { hasWindows: hasWindows(spec), isOnFargate: isAddonOnFargate(spec, name) });
}
