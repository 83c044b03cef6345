import { CNI } from "../eks/addons.ts";
import type { Taint } from "../eks/labels.ts";
import type { ProxySettings } from "../eks/proxy.ts";
import { al2023UserData } from "../eks/user-data/al2023.ts";
import type { Bootstrap } from "../eks/user-data/bootstrap.ts";
import { bottlerocketUserData } from "../eks/user-data/bottlerocket.ts";
import { poolUserData } from "../eks/user-data/pool.ts";
import { windowsUserData } from "../eks/user-data/windows.ts";
import { imageOf, isManaged, runsWindows } from "../spec/long-forms.ts";
import type { ClusterSpec, GroupSpec } from "../spec/schema/cluster.ts";
import type { KarpenterPoolSpec } from "../spec/schema/pools.ts";
import { fillVariables } from "../values/environment.ts";
import { isJsonObject } from "../values/json.ts";
import type { Context } from "./context.ts";
import { later } from "./later.ts";
import { serviceRangeOf } from "./proxy.ts";

export interface NodeSetup {
  readonly name: string;
  readonly group: GroupSpec;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
  readonly proxy: ProxySettings | undefined;
}

export function usesPrefixDelegation(spec: ClusterSpec): boolean {
  const cni = spec.addons?.[CNI];
  const env = typeof cni === "object" ? cni.config?.env : undefined;
  return isJsonObject(env) && String(env.ENABLE_PREFIX_DELEGATION) === "true";
}

export function designUserData(
  context: Context,
  { name, group, labels, taints, proxy }: NodeSetup,
): string | undefined {
  const image = imageOf(group);
  // On a stock image EKS supplies the cluster's details, and a pod limit that knows of prefixes. nodeadm's does not.
  const eksBootstraps = isManaged(group) && image.id === undefined;
  const needsPodLimit =
    !eksBootstraps &&
    !runsWindows(group) &&
    (context.ipFamily === "ipv6" || usesPrefixDelegation(context.spec)) &&
    group.kubelet?.config?.maxPods === undefined;
  const bootstrap: Bootstrap = {
    join: eksBootstraps ? undefined : { cluster: clusterDetails(context), labels, taints },
    maxPods: group.maxPods ?? (needsPodLimit ? later("pod_limit", name) : undefined),
  };
  if (image.family === "bottlerocket") {
    const settings = fillVariables(group.bottlerocket, (variable) => later("env_toml", variable));
    return bottlerocketUserData({ ...bootstrap, proxy: proxy && forToml(proxy), settings });
  }
  const { kubelet, preBootstrap, postBootstrap } = group;
  return (runsWindows(group) ? windowsUserData : al2023UserData)({
    ...bootstrap,
    proxy,
    kubelet,
    preBootstrap,
    postBootstrap,
  });
}

export function designPoolUserData(pool: KarpenterPoolSpec, proxy: ProxySettings | undefined): string | undefined {
  const { family } = imageOf(pool);
  return poolUserData(family, pool, proxy && family === "bottlerocket" ? forToml(proxy) : proxy);
}

function clusterDetails(context: Context): NonNullable<Bootstrap["join"]>["cluster"] {
  const { cidr, dnsAddress } = serviceRangeOf(context);
  return {
    name: context.spec.name,
    endpoint: later("cluster_endpoint"),
    certificateAuthority: later("cluster_ca"),
    serviceCidr: cidr,
    dnsAddress,
  };
}

function forToml(proxy: ProxySettings): ProxySettings {
  return {
    ...proxy,
    noProxy: proxy.noProxy.map((entry) => (entry === later("vpc_cidrs") ? later("vpc_cidrs_toml") : entry)),
  };
}
