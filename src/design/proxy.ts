import { noProxyList, type ProxySettings } from "../eks/proxy.ts";
import { hostAt, parseCidr } from "../values/cidr.ts";
import { variablesIn } from "../values/environment.ts";
import { remoteRanges } from "./compute/hybrid.ts";
import type { Context } from "./context.ts";
import { later } from "./later.ts";
import type { Network } from "./network.ts";

export interface ServiceRange {
  readonly cidr: string;
  readonly apiAddress: string;
  readonly dnsAddress: string;
}

export function serviceRangeOf({ spec }: Context): ServiceRange {
  const cidr = spec.network?.serviceCidr;
  const range = parseCidr(cidr);
  if (cidr && range) return { cidr, apiAddress: hostAt(range, 1), dnsAddress: hostAt(range, 10) };
  return { cidr: later("service_cidr"), apiAddress: later("api_address"), dnsAddress: later("dns_address") };
}

export function designProxy(context: Context, network: Network): ProxySettings | undefined {
  const { spec, lock } = context;
  const proxy = spec.network?.proxy;
  if (!proxy) return undefined;
  const read = spec.existing || lock.vpc?.id === spec.network?.vpc ? lock.vpc : undefined;
  const isPrivate = spec.existing ? lock.existing?.privateEndpoint !== false : spec.controlPlane?.endpoint !== "public";
  const services = serviceRangeOf(context);
  const isIpv6 = context.ipFamily === "ipv6";
  return {
    // A password stays out of every generated file: it travels in a sensitive variable.
    url: variablesIn(proxy.url).length > 0 || new URL(proxy.url).password ? later("proxy_url") : proxy.url,
    caBundle: proxy.caBundle,
    noProxy: noProxyList({
      region: spec.region,
      vpcCidrs: network.brought
        ? (read?.cidrs ?? [later("vpc_cidrs")])
        : [network.cidr, ...(isIpv6 ? [later("vpc_ipv6_cidr")] : [])],
      isIpv6,
      serviceCidr: services.cidr,
      apiAddress: services.apiAddress,
      privateHost: isPrivate ? later("cluster_host") : undefined,
      endpoints: network.brought ? (read?.endpoints ?? []) : network.endpoints.map(({ service }) => service),
      extra: [...remoteRanges(spec), ...(proxy.noProxy ?? [])],
    }),
  };
}
