import { isJsonObject, type JsonObject, mergeObjects } from "../values/json.ts";
import { CNI, COREDNS, EBS_DRIVER, EXTERNAL_DNS, traitsOf } from "./addons.ts";
import { controllerNamed } from "./controllers/index.ts";
import type { Taint } from "./labels.ts";
import { EVERYTHING } from "./presets/reach.ts";
import { isDomain } from "./presets/zones.ts";
import { PRESET_NAMES, type PresetName } from "./presets.ts";
import { ebsProxyConfig, type ProxySettings } from "./proxy.ts";

/** The add-ons that get a role without being asked. */
export const ADDON_PRESETS: ReadonlyMap<string, PresetName> = new Map(
  PRESET_NAMES.flatMap((preset) => {
    const addon = controllerNamed(preset)?.addon;
    return addon && !addon.needs ? [[addon.name, preset] as const] : [];
  }),
);

/** The user's configuration, laid over what the proxy and its role's zones need. Undefined if that comes to nothing. */
export function addonConfig(
  addon: string,
  given: JsonObject | undefined,
  proxy: ProxySettings | undefined,
  zones: readonly string[] = [],
): JsonObject | undefined {
  if (addon === EXTERNAL_DNS) return withZoneFilter(given, zones);
  const own = addon === EBS_DRIVER && proxy ? ebsProxyConfig(proxy) : {};
  const merged = mergeObjects(own, addon === CNI ? withTextSettings(given ?? {}) : (given ?? {}));
  return Object.keys(merged).length > 0 ? merged : undefined;
}

/** external-dns gives up at a zone that it may not list, and a role that has only ids may list no others. */
function withZoneFilter(config: JsonObject | undefined, zones: readonly string[]): JsonObject | undefined {
  const given = [config?.extraArgs ?? []].flat();
  const listsAll = zones.length === 0 || zones.some((zone) => zone === EVERYTHING || isDomain(zone));
  if (listsAll || given.some((argument) => String(argument).startsWith("--zone-id-filter"))) return config;
  return { ...config, extraArgs: [...given, ...[...new Set(zones)].map((id) => `--zone-id-filter=${id}`)] };
}

/** The CNI's schema wants its variables and switches as strings, and people type `true` or `1`. */
function withTextSettings(config: JsonObject): JsonObject {
  const asText = (settings: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(settings).map(([key, value]) => [key, typeof value === "object" ? value : String(value)]),
    );
  const { env, enableNetworkPolicy, enableWindowsIpam } = config;
  return {
    ...config,
    ...(isJsonObject(env) && { env: asText(env) }),
    ...(enableNetworkPolicy !== undefined && asText({ enableNetworkPolicy })),
    ...(enableWindowsIpam !== undefined && asText({ enableWindowsIpam })),
  };
}

/** Whether nodes with these taints can run the add-on. Tolerations of the user's own are trusted to fit. */
export function runsOn(addon: string, config: JsonObject | undefined, taints: readonly Taint[]): boolean {
  if (hasTolerations(config)) return true;
  return taints.every(
    ({ key, effect }) => effect === "PreferNoSchedule" || (key === "CriticalAddonsOnly" && traitsOf(addon).critical),
  );
}

export function hasTolerations(settings: JsonObject = {}): boolean {
  return JSON.stringify(settings).includes('"tolerations"');
}

/** The user's configuration, over what the cluster's compute needs of the add-on. */
export function forCompute(
  addon: string,
  config: JsonObject | undefined,
  { hasWindows, isOnFargate }: Readonly<Record<"hasWindows" | "isOnFargate", boolean>>,
): JsonObject | undefined {
  // The add-on owns the ConfigMap that holds this, and would undo an edit there.
  if (addon === CNI && hasWindows) return { enableWindowsIpam: "true", ...config };
  return addon === COREDNS && isOnFargate ? { computeType: "Fargate", ...config } : config;
}
