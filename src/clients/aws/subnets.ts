import { allPages } from "./pages.ts";
import type { Aws } from "./session.ts";

/** The zone of each of these subnets that exists. */
export async function subnetZones(aws: Aws, ids: readonly string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const ec2 = await aws.ec2();
  // A filter, since asking by id fails whole for one that is gone.
  const Filters = [{ Name: "subnet-id", Values: [...new Set(ids)] }];
  const subnets = await allPages(
    (NextToken) => ec2.describeSubnets({ Filters, NextToken }),
    (page) => page.Subnets,
  );
  return new Map(subnets.flatMap(({ SubnetId: id, AvailabilityZone: zone }) => (id && zone ? [[id, zone]] : [])));
}
