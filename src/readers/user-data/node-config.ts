import type { NodeProxy, NodeService, UserData } from "../../facts/index.ts";
import { at, type Json, overlay, recordOf, recordsOf, textMapOf, textOf, textsOf } from "../json.ts";
import { flagsIn, readKubeletFlags } from "./kubelet-flags.ts";

/** Reads NodeConfig documents as nodeadm merges them: later ones override, but kubelet flags add up. */
export function readNodeConfigs(documents: readonly Json[]): Partial<UserData> {
  if (documents.length === 0) return {};
  const spec = documents.map((document) => recordOf(document.spec)).reduce(overlay);
  const kubeletFlags = documents.flatMap((document) =>
    textsOf(at(document, "spec", "kubelet", "flags")).flatMap(flagsIn),
  );
  const flags = readKubeletFlags(kubeletFlags);
  const cluster = (field: string): string | undefined => textOf(at(spec, "cluster", field)) || undefined;
  const configuredTaints = recordsOf(at(spec, "kubelet", "config", "registerWithTaints")).map(textMapOf);
  return {
    bootstraps: [
      {
        method: "nodeadm",
        clusterName: cluster("name"),
        endpoint: cluster("apiServerEndpoint"),
        certificateAuthority: cluster("certificateAuthority"),
        serviceCidr: cluster("cidr"),
        dnsAddress: textOf(at(spec, "kubelet", "config", "clusterDNS", 0)),
      },
    ],
    kubeletFlags,
    labels: flags.labels,
    taints: [...flags.taints, ...configuredTaints.map(({ key = "", value, effect = "" }) => ({ key, value, effect }))],
    maxPods: flags.maxPods ?? (Number(at(spec, "kubelet", "config", "maxPods")) || undefined),
    proxy: proxyOf(recordOf(at(spec, "instance", "environment"))),
  };
}

/** `default` reaches nodeadm and every service. Any other key reaches only the unit that it names. */
function proxyOf(environment: Json): NodeProxy | undefined {
  const variablesOf = (service: NodeService): Record<string, string> => ({
    ...textMapOf(environment.default),
    ...(service !== "nodeadm" && textMapOf(environment[service])),
  });
  const services = (["nodeadm", "containerd", "kubelet"] as const).filter((service) =>
    Object.keys(variablesOf(service)).some((name) => /^https?_proxy$/i.test(name)),
  );
  const last = services.at(-1);
  if (!last) return undefined;
  const { NO_PROXY, no_proxy } = variablesOf(last);
  return { services, noProxy: (NO_PROXY ?? no_proxy ?? "").split(/[\s,]+/).filter(Boolean), byScript: false };
}
