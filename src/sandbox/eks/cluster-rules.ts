/** What EKS refuses in a cluster's settings, in its words. */

import type { EncryptionConfig, VpcConfigRequest } from "@aws-sdk/client-eks";
import { cidrsOverlap, parseCidr } from "../../values/cidr.ts";
import { rangeHolds } from "../account/network.ts";
import { findPrincipal, trustsService } from "../account/rights.ts";
import { findKey, type RegionView, type Subnet, type View } from "../account/view.ts";
import { invalidParameter } from "../gateway/errors.ts";

const REFUSED_ZONES = ["use1-az3", "usw1-az2", "cac1-az3"];
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const RESERVED_RANGES = [
  ...PRIVATE_RANGES,
  ...["100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "198.18.0.0/15", "224.0.0.0/3"],
  ...["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24"],
];

export function requireRole(view: View, arn: string | undefined, service: string): void {
  const role = findPrincipal(view, arn);
  if (!role || !trustsService(role, service)) {
    throw invalidParameter(
      `Role with arn: ${arn}, could not be assumed because it does not exist or the trusted entity is not correct`,
    );
  }
}

export function subnetsOf(network: RegionView, ids: readonly string[] = []): [Subnet, ...Subnet[]] {
  const [first, ...rest] = ids.map((id) => {
    const subnet = network.subnets[id];
    if (!subnet) throw invalidParameter(`The subnet ID '${id}' does not exist`);
    return subnet;
  });
  if (!first) throw invalidParameter("Subnet Id is required");
  if (rest.some(({ vpcId }) => vpcId !== first.vpcId))
    throw invalidParameter("Subnets specified must belong to the same VPC");
  return [first, ...rest];
}

/** Returns one of the subnets, which tells the VPC. */
export function requirePlacement(network: RegionView, { subnetIds, securityGroupIds = [] }: VpcConfigRequest): Subnet {
  const subnets = subnetsOf(network, subnetIds);
  if (new Set(subnets.map(({ zone }) => zone)).size < 2)
    throw invalidParameter("Subnets specified must be in at least two different AZs");
  const refused = subnets.find(({ zoneId }) => REFUSED_ZONES.includes(zoneId));
  if (refused)
    throw invalidParameter(
      `EKS does not support creating control plane instances in ${refused.zone}, the targeted availability zone.`,
    );
  const stranger = securityGroupIds.find((id) => network.securityGroups[id]?.vpcId !== subnets[0].vpcId);
  if (stranger) throw invalidParameter(`The security group '${stranger}' does not exist in VPC '${subnets[0].vpcId}'`);
  return subnets[0];
}

export function requireEndpoint({
  endpointPrivateAccess,
  endpointPublicAccess,
  publicAccessCidrs = [],
}: VpcConfigRequest): void {
  if (!endpointPrivateAccess && !endpointPublicAccess)
    throw invalidParameter("Private and public endpoint access cannot be false");
  const reserved = publicAccessCidrs.filter((cidr) => RESERVED_RANGES.some((range) => rangeHolds(range, cidr)));
  if (reserved.length > 0)
    throw invalidParameter(`The following CIDRs are not allowed in publicAccessCidrs: [${reserved}]`);
}

export function serviceRangeFor(vpcCidrs: readonly string[], asked: string | undefined): string {
  if (!asked) return vpcCidrs.some((cidr) => cidr.startsWith("10.")) ? "172.20.0.0/16" : "10.100.0.0/16";
  const range = parseCidr(asked);
  if (!range || range.prefix < 12 || range.prefix > 24 || !PRIVATE_RANGES.some((outer) => rangeHolds(outer, asked))) {
    throw invalidParameter(`The serviceIpv4Cidr ${asked} must be a private range between /12 and /24`);
  }
  const clash = vpcCidrs.find((cidr) => cidrsOverlap(parseCidr(cidr) ?? range, range));
  if (clash) throw invalidParameter(`The serviceIpv4Cidr ${asked} overlaps with the VPC CIDR ${clash}`);
  return asked;
}

export function requireKeys(network: RegionView, encryption: readonly EncryptionConfig[] = []): void {
  for (const { provider } of encryption) {
    if (findKey(network, provider?.keyArn ?? "")?.state === "Enabled") continue;
    throw invalidParameter(`The keyArn in encryptionConfig provider ${provider?.keyArn} is not found or not enabled`);
  }
}
