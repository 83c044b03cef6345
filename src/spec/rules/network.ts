import { isServiceRange, SERVICE_RANGE_CURE } from "../../eks/ranges.ts";
import { parseCidr } from "../../values/cidr.ts";
import { quote } from "../faults.ts";
import type { ClusterSpec } from "../schema/cluster.ts";
import { type Problems, unused } from "./problems.ts";

export function* networkProblems(spec: ClusterSpec): Problems {
  const network = spec.network ?? {};
  if (spec.existing) {
    const keys = ["cidr", "zones", "nat", "endpoints", "subnetTags", "vpc", "subnets", "serviceCidr"] as const;
    yield* unused(network, ["network"], keys, "an existing cluster has its network. Remove it.");
    return;
  }
  if (network.vpc) {
    yield* unused(
      network,
      ["network"],
      ["cidr", "zones", "nat", "endpoints", "subnetTags"],
      "Hawser never edits your VPC. Remove it, or `vpc`.",
    );
    if (!network.subnets)
      yield { path: ["network", "subnets"], message: "Your own VPC needs its subnets. List two, in two zones." };
  } else {
    yield* unused(
      network,
      ["network"],
      ["subnets", "publicSubnets"],
      "a new VPC has its own subnets. Name their VPC in `vpc`.",
    );
  }
  yield* rangeProblems(network.cidr, network.serviceCidr);
  for (const [index, zone] of (Array.isArray(network.zones) ? network.zones : []).entries()) {
    if (zone.slice(0, -1) === spec.region) continue;
    yield {
      path: ["network", "zones", index],
      message: `${quote(zone)} is not in ${spec.region}. Name one like ${spec.region}a.`,
    };
  }
}

function* rangeProblems(vpcCidr: string | undefined, serviceCidr: string | undefined): Problems {
  const vpc = parseCidr(vpcCidr);
  if (vpc && (vpc.prefix < 16 || vpc.prefix > 23)) {
    yield {
      path: ["network", "cidr"],
      message: `${quote(vpcCidr)} cannot be cut into a cluster's subnets. Give a range from /16 to /23.`,
    };
  }
  const services = parseCidr(serviceCidr);
  if (services && !isServiceRange(services)) {
    yield {
      path: ["network", "serviceCidr"],
      message: `EKS refuses ${quote(serviceCidr)} for Services. ${SERVICE_RANGE_CURE}`,
    };
  }
}
