import type { JsonObject } from "../../values/json.ts";
import { type ImageFamily, isWindows } from "../images.ts";
import { splitKubeletConfig } from "../karpenter.ts";
import type { ProxySettings } from "../proxy.ts";
import { type Al2023Bootstrap, al2023UserData } from "./al2023.ts";
import { bottlerocketUserData } from "./bottlerocket.ts";
import { windowsScript } from "./windows.ts";

interface PoolBootstrap extends Pick<Al2023Bootstrap, "kubelet" | "preBootstrap" | "postBootstrap"> {
  readonly bottlerocket?: JsonObject;
}

/** Karpenter adds the cluster's details, the labels, the taints and the kubelet's fields that its class holds. */
export function poolUserData(
  family: ImageFamily,
  pool: PoolBootstrap,
  proxy: ProxySettings | undefined,
): string | undefined {
  const { preBootstrap, postBootstrap, bottlerocket: settings } = pool;
  if (family === "bottlerocket") return bottlerocketUserData({ proxy, settings });
  if (isWindows(family)) return windowsScript({ proxy, preBootstrap });
  const kubelet = { flags: pool.kubelet?.flags, config: splitKubeletConfig(pool.kubelet?.config).inUserData };
  return al2023UserData({ proxy, kubelet, preBootstrap, postBootstrap });
}
