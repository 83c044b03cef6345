import { CNI, EBS_DRIVER } from "../eks/addons.ts";
import { ebsProxyConfig, type ProxySettings } from "../eks/proxy.ts";
import { isJsonObject, type JsonObject, mergeObjects } from "../values/json.ts";
import type { WantedAddon } from "./addon-choice.ts";
import type { Context } from "./context.ts";
import type { Identity } from "./identities.ts";

export interface Addon {
  readonly name: string;
  /** How the version is chosen: by the spec itself, or by EKS. */
  readonly choice: "exact" | "default" | "latest";
  /** Absent until it is locked. */
  readonly version?: string;
  readonly config?: JsonObject;
  readonly beforeNodes: boolean;
  readonly identity?: Identity;
}

export function designAddons(
  context: Context,
  wanted: readonly WantedAddon[],
  identities: readonly Identity[],
  proxy: ProxySettings | undefined,
): Addon[] {
  return wanted
    .filter(({ putOff }) => !putOff)
    .map((addon) => ({
      name: addon.name,
      ...versionOf(context, addon),
      config: configOf(addon, proxy),
      beforeNodes: addon.beforeNodes,
      identity: identities.find((identity) => identity.addon === addon.name),
    }));
}

function versionOf({ lock, version }: Context, addon: WantedAddon): Pick<Addon, "choice" | "version"> {
  if (addon.version && addon.version !== "latest") return { choice: "exact", version: addon.version };
  const choice = addon.version ? "latest" : "default";
  const locked = lock.addons?.[addon.name];
  return { choice, version: locked?.choice === choice && locked.kubernetes === version ? locked.version : undefined };
}

function configOf({ name, config = {} }: WantedAddon, proxy: ProxySettings | undefined): JsonObject | undefined {
  const own = name === EBS_DRIVER && proxy ? ebsProxyConfig(proxy) : {};
  const merged = mergeObjects(own, name === CNI ? withTextSettings(config) : config);
  return Object.keys(merged).length > 0 ? merged : undefined;
}

/** The CNI's schema wants its variables and switches as strings, and people type `true` or `1`. */
function withTextSettings(config: JsonObject): JsonObject {
  const asText = (settings: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(settings).map(([key, value]) => [key, typeof value === "object" ? value : String(value)]),
    );
  const { env, enableNetworkPolicy } = config;
  return {
    ...config,
    ...(isJsonObject(env) && { env: asText(env) }),
    ...(enableNetworkPolicy !== undefined && asText({ enableNetworkPolicy })),
  };
}
