import { stringify } from "smol-toml";
import { type JsonObject, mergeObjects } from "../../values/json.ts";
import type { Taint } from "../labels.ts";
import type { ProxySettings } from "../proxy.ts";
import type { Bootstrap } from "./bootstrap.ts";

export interface BottlerocketBootstrap extends Bootstrap {
  /** Laid over what Hawser sets under `settings`. */
  readonly settings?: JsonObject;
}

/** Undefined where there is nothing to add to what EKS supplies. */
export function bottlerocketUserData(bootstrap: BottlerocketBootstrap): string | undefined {
  const kubernetes = kubernetesSettings(bootstrap);
  const own = { ...(Object.keys(kubernetes).length > 0 && { kubernetes }), ...proxySettings(bootstrap.proxy) };
  const settings = mergeObjects(own, bootstrap.settings ?? {});
  if (Object.keys(settings).length === 0) return undefined;
  const toml = `${stringify({ settings }).trimEnd()}\n`;
  // A number that is not known yet was written as a string.
  const { maxPods } = bootstrap;
  return typeof maxPods === "string" ? toml.replace(`"${maxPods}"`, () => maxPods) : toml;
}

function kubernetesSettings({ join, maxPods }: Bootstrap): JsonObject {
  const limit = maxPods === undefined ? {} : { "max-pods": maxPods };
  if (!join) return limit;
  return {
    "cluster-name": join.cluster.name,
    "api-server": join.cluster.endpoint,
    "cluster-certificate": join.cluster.certificateAuthority,
    "cluster-dns-ip": join.cluster.dnsAddress,
    ...limit,
    ...(Object.keys(join.labels).length > 0 && { "node-labels": join.labels }),
    ...(join.taints.length > 0 && { "node-taints": taintsByKey(join.taints) }),
  };
}

function taintsByKey(taints: readonly Taint[]): JsonObject {
  const effectsOf = (key: string): string[] =>
    taints.filter((taint) => taint.key === key).map((taint) => `${taint.value}:${taint.effect}`);
  return Object.fromEntries(taints.map(({ key }) => [key, effectsOf(key)]));
}

function proxySettings(proxy: ProxySettings | undefined): JsonObject {
  if (!proxy) return {};
  const pki = proxy.caBundle && { hawser: { data: Buffer.from(proxy.caBundle).toString("base64"), trusted: true } };
  return { network: { "https-proxy": proxy.url, "no-proxy": proxy.noProxy }, ...(pki && { pki }) };
}
