import { Fn, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import type { IConstruct } from "constructs";
import { noProxyList, type ProxySettings } from "../../eks/proxy.ts";
import type { ProxyOptions } from "../cluster-props.ts";
import type { Link } from "./link.ts";
import { hostOf, serviceAddress, vpcCidrOf } from "./network.ts";
import { checkText, fail, isSettled } from "./validate.ts";

export function checkProxy(scope: IConstruct, proxy: ProxyOptions | undefined): void {
  if (!proxy) return;
  // This message leaves the value out, so that the password reaches no log.
  if (isSettled(proxy.url) && /:[^/]*@/.test(proxy.url)) {
    fail(
      scope,
      "proxy.url holds a password, which would be written into the template. Admit the VPC by address instead.",
    );
  }
  checkText(scope, "proxy.url", proxy.url, /^https?:\/\/[^\s/]+\/?$/, "Write it as http://host:port.");
  for (const entry of proxy.noProxy ?? []) {
    checkText(
      scope,
      "An entry of proxy.noProxy",
      entry,
      /^[^\s,]+$/,
      "Give each host or range as an entry of its own.",
    );
  }
  if (proxy.caBundle !== undefined && !proxy.caBundle.includes("-----BEGIN CERTIFICATE-----")) {
    fail(scope, "proxy.caBundle holds no certificate. Give the PEM text itself, such as readFileSync(path, 'utf8').");
  }
}

export function proxyOf(user: IConstruct, link: Link): ProxySettings | undefined {
  const { proxy, vpc, serviceCidr, endpoint, privateAccess, ipFamily } = link.traits;
  if (!proxy) return undefined;
  const range = link.need(user, "serviceCidr", serviceCidr);
  const vpcCidr =
    vpcCidrOf(link.need(user, "vpc", vpc)) ??
    fail(user, "The VPC's range is not known, and must bypass the proxy. Give vpcCidrBlock where you import the VPC.");
  return {
    url: proxy.url,
    caBundle: proxy.caBundle,
    noProxy: noProxyList({
      region: Stack.of(user).region,
      vpcCidrs: [
        vpcCidr,
        ...(ipFamily === "ipv6" && vpc instanceof ec2.Vpc ? [Fn.select(0, vpc.vpcIpv6CidrBlocks)] : []),
      ],
      isIpv6: ipFamily === "ipv6",
      serviceCidr: range,
      apiAddress: serviceAddress(range, 1, ipFamily),
      privateHost: privateAccess ? hostOf(link.need(user, "clusterEndpoint", endpoint)) : undefined,
      endpoints: proxy.vpcEndpoints ?? [],
      extra: proxy.noProxy ?? [],
    }),
  };
}
