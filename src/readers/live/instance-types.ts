import { zonesOffering } from "../../clients/aws/offerings.ts";
import { allPages } from "../../clients/aws/pages.ts";
import { podLimitOf } from "../../eks/instance-types.ts";
import { type Fact, known, type Reference, Unknown } from "../../facts/index.ts";
import { foundAs } from "../surroundings.ts";
import type { Calls } from "./calls.ts";

export async function findInstanceType(calls: Calls, type: string): Promise<Reference> {
  const zones = await calls.ask("ec2:DescribeInstanceTypeOfferings", () => zonesOffering(calls.aws, type));
  const offered = Array.isArray(zones) && zones.length === 0 ? null : zones;
  return { ...foundAs({ kind: "instance type", id: type }, offered), zones: known(zones) };
}

/** How many pods a node of this type holds, without prefix delegation. */
export async function readPodLimit(calls: Calls, type: string): Promise<Fact<number>> {
  const ec2 = await calls.aws.ec2();
  const Filters = [{ Name: "instance-type", Values: [type] }];
  const answer = await calls.ask("ec2:DescribeInstanceTypes", () =>
    allPages(
      (NextToken) => ec2.describeInstanceTypes({ Filters, NextToken }),
      (page) => page.InstanceTypes,
    ),
  );
  if (answer instanceof Unknown) return answer;
  const { MaximumNetworkInterfaces, Ipv4AddressesPerInterface } = answer[0]?.NetworkInfo ?? {};
  return MaximumNetworkInterfaces && Ipv4AddressesPerInterface
    ? podLimitOf(MaximumNetworkInterfaces, Ipv4AddressesPerInterface)
    : undefined;
}
