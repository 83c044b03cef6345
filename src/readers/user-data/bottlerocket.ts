import type { UserData } from "../../facts/index.ts";
import { at, type Json, recordOf, textMapOf, textOf, textsOf } from "../json.ts";
import { taintOf } from "./kubelet-flags.ts";

export function readBottlerocketSettings(settings: Json): Partial<UserData> {
  const kubernetes = recordOf(settings.kubernetes);
  const setting = (name: string): string | undefined => textsOf([kubernetes[name]].flat())[0] || undefined;
  const taints = Object.entries(recordOf(kubernetes["node-taints"])).flatMap(([key, values]) =>
    textsOf([values].flat()).map((value) => taintOf(`${key}=${value}`)),
  );
  const noProxy = textsOf(at(settings, "network", "no-proxy"));
  return {
    bootstraps: [
      {
        method: "bottlerocket",
        clusterName: setting("cluster-name"),
        endpoint: setting("api-server"),
        certificateAuthority: setting("cluster-certificate"),
        dnsAddress: setting("cluster-dns-ip"),
      },
    ],
    labels: textMapOf(kubernetes["node-labels"]),
    taints,
    maxPods: Number(kubernetes["max-pods"]) || undefined,
    // A bootstrap container may set anything through the API.
    opaque: "bootstrap-containers" in settings || "bootstrap-commands" in settings,
    ...(textOf(at(settings, "network", "https-proxy")) && {
      proxy: { services: ["containerd", "kubelet"], noProxy, byScript: false },
    }),
  };
}
