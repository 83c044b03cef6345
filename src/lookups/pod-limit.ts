import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { NodeGroup } from "../design/nodes.ts";
import { PREFIX_DELEGATION } from "../eks/instance-types.ts";

/** How many pods the smallest of a group's instance types holds with prefix delegation, as the root works it out. */
export async function readPrefixPodLimit(aws: Aws, { instanceTypes }: NodeGroup): Promise<number | undefined> {
  const ec2 = await aws.ec2();
  const Filters = [{ Name: "instance-type", Values: instanceTypes.map(({ type }) => type) }];
  const types = await allPages(
    (NextToken) => ec2.describeInstanceTypes({ Filters, NextToken }),
    (page) => page.InstanceTypes,
  );
  const { addressesPerPrefix, hostPods, cap, largeCap, largeVcpus } = PREFIX_DELEGATION;
  const limits = types.map(({ NetworkInfo, VCpuInfo }) => {
    const { MaximumNetworkInterfaces = 1, Ipv4AddressesPerInterface = 1 } = NetworkInfo ?? {};
    const addresses = MaximumNetworkInterfaces * (Ipv4AddressesPerInterface - 1) * addressesPerPrefix;
    return Math.min(addresses + hostPods, (VCpuInfo?.DefaultVCpus ?? 0) > largeVcpus ? largeCap : cap);
  });
  return limits.length > 0 ? Math.min(...limits) : undefined;
}
