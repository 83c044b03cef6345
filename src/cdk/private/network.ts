import { Fn, Stack, Tags, Token } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import type { Construct, IConstruct } from "constructs";
import { isServiceRange, SERVICE_RANGE_CURE } from "../../eks/ranges.ts";
import { subnetTag } from "../../eks/tags.ts";
import { cidrsOverlap, hostAt, parseCidr } from "../../values/cidr.ts";
import type { ClusterProps } from "../cluster-props.ts";
import { given } from "./given.ts";
import { isSettled, refuse } from "./validate.ts";

export function defaultVpc(scope: Construct, { ipFamily, zones }: Pick<ClusterProps, "ipFamily" | "zones">): ec2.Vpc {
  return new ec2.Vpc(scope, "Vpc", {
    ...(zones ? { availabilityZones: [...zones] } : { maxAzs: 3 }),
    ipProtocol: ipFamily === "ipv6" ? ec2.IpProtocol.DUAL_STACK : undefined,
    natGateways: 1,
    // Every pod takes an address, so the private subnets get most of them.
    subnetConfiguration: [
      { name: "Private", subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS, cidrMask: 19 },
      { name: "Public", subnetType: ec2.SubnetType.PUBLIC, cidrMask: 21 },
    ],
    // It would bring a Lambda function, for a group that nothing here uses.
    restrictDefaultSecurityGroup: false,
  });
}

/** An imported subnet is not this app's to tag, and is left as it is. */
export function tagForLoadBalancers(vpc: ec2.IVpc): void {
  const inner = vpc.privateSubnets.length > 0 ? vpc.privateSubnets : vpc.isolatedSubnets;
  const tiers = [
    ["private", inner],
    ["public", vpc.publicSubnets],
  ] as const;
  for (const [tier, subnets] of tiers) {
    for (const [key, value] of Object.entries(subnetTag(tier))) {
      for (const subnet of subnets) Tags.of(subnet).add(key, value, { includeResourceTypes: ["AWS::EC2::Subnet"] });
    }
  }
}

/** The VPC's first range: as text if that is known now, and else as a token. */
export function vpcCidrOf(vpc: ec2.IVpc): string | undefined {
  const resource = vpc.node.defaultChild;
  const declared = resource instanceof ec2.CfnVPC ? resource.cidrBlock : undefined;
  return declared ?? given(() => vpc.vpcCidrBlock);
}

/** The range that EKS picks for a cluster that names none. Undefined if the VPC's own is not known. */
export function usualServiceCidr(vpc: ec2.IVpc): string | undefined {
  const range = vpcCidrOf(vpc);
  if (!isSettled(range)) return undefined;
  return range.startsWith("10.") ? "172.20.0.0/16" : "10.100.0.0/16";
}

export function checkServiceCidr(
  scope: IConstruct,
  text: string | undefined,
  { vpc, ipFamily }: Pick<ClusterProps, "vpc" | "ipFamily">,
): void {
  if (!isSettled(text)) return;
  const range = parseCidr(text);
  if (ipFamily === "ipv6" && range?.family === "ipv6") return;
  if (ipFamily === "ipv6") refuse(scope, "serviceCidr", text, "The cluster is IPv6. Give its serviceIpv6Cidr.");
  if (!range || !isServiceRange(range)) refuse(scope, "serviceCidr", text, SERVICE_RANGE_CURE);
  const vpcCidr = vpc && vpcCidrOf(vpc);
  const vpcRange = parseCidr(vpcCidr);
  if (vpcRange && cidrsOverlap(range, vpcRange)) {
    refuse(scope, "serviceCidr", text, `It overlaps the VPC's ${vpcCidr}. Choose another range.`);
  }
}

/** An address near the start of the service range: the API server has the first, and DNS the tenth. */
export function serviceAddress(cidr: string, offset: number, ipFamily: ClusterProps["ipFamily"]): string {
  const range = parseCidr(cidr);
  if (range) return hostAt(range, offset);
  // EKS gives one like fd12:3456:789a::/108.
  if (ipFamily === "ipv6") return Fn.select(0, Fn.split("/", cidr)) + offset.toString(16);
  // No service range is smaller than a /24, so its last octet starts at 0.
  return [...Fn.split(".", cidr, 4).slice(0, 3), offset].join(".");
}

export function hostOf(url: string): string {
  return Token.isUnresolved(url) ? Fn.select(1, Fn.split("//", url)) : url.replace(/^https:\/\//, "");
}

/** Subnets that are still being looked up, or that come as one list token, cannot be counted. */
export function checkTwoZones(scope: IConstruct, selected: ec2.SelectedSubnets): void {
  const zones = [...new Set(selected.availabilityZones.map((zone) => JSON.stringify(Stack.of(scope).resolve(zone))))];
  if (selected.isPendingLookup || Token.isUnresolved(selected.subnetIds) || zones.length >= 2) return;
  const chosen = selected.subnets.map((subnet) => subnet.node.path);
  refuse(scope, "vpcSubnets", chosen, "EKS needs subnets in at least two zones. Select more, or raise maxAzs.");
}
