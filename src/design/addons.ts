import { addonConfig } from "../eks/addon-settings.ts";
import type { ProxySettings } from "../eks/proxy.ts";
import type { JsonObject } from "../values/json.ts";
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
      config: addonConfig(addon.name, addon.config, proxy),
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
