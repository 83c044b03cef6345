import { type Cidr, cidrContains, parseCidr } from "../values/cidr.ts";

const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

export const SERVICE_RANGE_CURE: string = `Give a range from /12 to /24 within ${PRIVATE_RANGES.join(", ")}.`;

/** EKS takes only such a range for Services, and no such range for the public endpoint. */
export function isPrivateRange(range: Cidr): boolean {
  return PRIVATE_RANGES.flatMap((text) => parseCidr(text) ?? []).some((outer) => cidrContains(outer, range));
}

export function isServiceRange(range: Cidr): boolean {
  return isPrivateRange(range) && range.prefix >= 12 && range.prefix <= 24;
}
