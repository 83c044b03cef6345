import type { ChartSource } from "../../values/chart-source.ts";
import { isJsonObject, type JsonObject, mergeObjects } from "../../values/json.ts";
import { mirrored } from "../mirror.ts";
import { proxyVariables } from "../proxy.ts";
import { minorOf } from "../versions.ts";
import type { InstallScope } from "./installation.ts";

export interface UpstreamChart {
  /** Also the name of its release, and of its ServiceAccount. */
  readonly name: string;
  readonly repository: string;
  /** Each with the oldest minor of Kubernetes that it is for, the newest first. */
  readonly versions: ReadonlyArray<readonly [minor: number, version: string]>;
  /** Each image's repository, by the keys of the values that hold its `repository`. */
  readonly images: Readonly<Record<string, string>>;
  /** The keys of its pods' node selector, if the chart does not itself keep them off Windows nodes. */
  readonly nodeSelector?: string;
  /** The keys, with dots between them, that hold the variables of the pod that calls AWS. */
  readonly variables?: { readonly key: string; readonly as: "map" | "list" };
  /**
   * The values that move the pod which the control plane calls to its node's network, since it cannot reach another CNI's
   * addresses. Each port must then differ from the kubelet's 10250, and from those of the other controllers.
   */
  readonly onHostNetwork?: JsonObject;
  /** The values that move a port off 10250, which on Fargate the pod shares with its own kubelet. */
  readonly onFargate?: JsonObject;
}

/** The release of a controller: upstream's chart unless the user names another, and the user's values over Hawser's. */
export function releaseOf(
  upstream: UpstreamChart,
  scope: InstallScope,
  values: JsonObject,
  variables: Readonly<Record<string, string>> = {},
): ChartSource {
  const { settings, hasRole, hasVpcAddresses, proxy } = scope;
  const own = [
    values,
    hasRole ? { serviceAccount: { create: false, name: upstream.name } } : {},
    upstream.nodeSelector ? nested(upstream.nodeSelector, { "kubernetes.io/os": "linux" }) : {},
    (scope.onFargate && upstream.onFargate) || {},
    (!hasVpcAddresses && upstream.onHostNetwork) || {},
    ...imageValues(upstream, scope),
  ].reduce(mergeObjects);
  const merged = mergeObjects(own, settings.values ?? {});
  return {
    kind: "chart",
    release: upstream.name,
    ...addressOf(upstream, scope),
    values: withVariables(upstream, merged, { ...variables, ...(proxy && proxyVariables(proxy)) }),
  };
}

function addressOf(
  { name, repository: usual, versions }: UpstreamChart,
  { settings, kubernetes }: InstallScope,
): Pick<ChartSource, "chart" | "repository" | "version"> {
  const minor = minorOf(kubernetes) ?? Number.POSITIVE_INFINITY;
  const suited = (versions.find(([oldest]) => oldest <= minor) ?? versions.at(-1))?.[1];
  const { chart = name, version = suited } = settings;
  if (settings.repository !== undefined || !/[/.]/.test(chart))
    return { chart, repository: settings.repository ?? usual, version };
  return chart.startsWith("oci://") ? { chart, version } : { chart };
}

function imageValues({ images }: UpstreamChart, { mirror }: InstallScope): JsonObject[] {
  if (!mirror) return [];
  return Object.entries(images).map(([keys, image]) => nested(keys, { repository: mirrored(mirror, image) }));
}

function nested(keys: string, value: unknown): JsonObject {
  return keys.split(".").reduceRight((inner, key) => ({ [key]: inner }), value) as JsonObject;
}

/** A list of the user's would replace Hawser's whole, and the proxy with it. */
function withVariables(
  { variables: place }: UpstreamChart,
  values: JsonObject,
  variables: Readonly<Record<string, string>>,
): JsonObject {
  if (!place || Object.keys(variables).length === 0) return values;
  const given = place.key
    .split(".")
    .reduce<unknown>((inner, key) => (isJsonObject(inner) ? inner[key] : undefined), values);
  if (place.as === "map")
    return mergeObjects(values, nested(place.key, { ...variables, ...(isJsonObject(given) && given) }));
  const theirs = Array.isArray(given) ? given : [];
  const own = Object.entries(variables).filter(([name]) => !theirs.some((one) => one?.name === name));
  return mergeObjects(values, nested(place.key, [...own.map(([name, value]) => ({ name, value })), ...theirs]));
}
