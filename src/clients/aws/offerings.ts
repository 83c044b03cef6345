import { allPages } from "./pages.ts";
import type { Aws } from "./session.ts";

/** The zones of the region that have this instance type. New types often reach only some. */
export async function zonesOffering(aws: Aws, instanceType: string): Promise<string[]> {
  const ec2 = await aws.ec2();
  // Asked for by name, an unknown type would be an error like any other. A filter just matches nothing.
  const Filters = [{ Name: "instance-type", Values: [instanceType] }];
  return allPages(
    (NextToken) => ec2.describeInstanceTypeOfferings({ LocationType: "availability-zone", Filters, NextToken }),
    (page) => page.InstanceTypeOfferings?.flatMap(({ Location }) => Location ?? []),
  );
}
