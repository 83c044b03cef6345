import { allPages } from "../../src/clients/aws/pages.ts";
import { openAws } from "../../src/clients/aws/session.ts";
import type { Sandbox } from "../../src/sandbox/index.ts";

/** What a destroyed spec's region still holds that would cost money, or stand in the way of the next apply. */
export async function leftIn({ env }: Sandbox, { name, region, network }): Promise<string[]> {
  const aws = await openAws({ region, env: { ...process.env, ...env } });
  const [ec2, eks, efs, elb, iam] = await Promise.all([aws.ec2(), aws.eks(), aws.efs(), aws.elbv2(), aws.iam()]);
  const running = [{ Name: "instance-state-name", Values: ["pending", "running"] }];
  const lists = await Promise.all([
    allPages(
      (nextToken) => eks.listClusters({ nextToken }),
      (page) => page.clusters,
    ),
    allPages(
      (NextToken) => ec2.describeVpcs({ NextToken }),
      (page) =>
        page.Vpcs?.filter(({ IsDefault, VpcId }) => !IsDefault && VpcId !== network.vpc).map((one) => one.VpcId),
    ),
    allPages(
      (NextToken) => ec2.describeInstances({ NextToken, Filters: running, IncludeManagedResources: true }),
      (page) => page.Reservations?.map((one) => one.Instances?.[0]?.InstanceId),
    ),
    allPages(
      (NextToken) => ec2.describeLaunchTemplates({ NextToken }),
      (page) => page.LaunchTemplates?.map((one) => one.LaunchTemplateName),
    ),
    ec2
      .describeAddresses({})
      .then(({ Addresses = [] }) => (network.vpc ? [] : Addresses.map((one) => one.AllocationId))),
    allPages(
      (Marker) => efs.describeFileSystems({ Marker }),
      (page) => page.FileSystems?.map((one) => one.FileSystemId),
    ),
    allPages(
      (Marker) => elb.describeLoadBalancers({ Marker }),
      (page) => page.LoadBalancers?.map((one) => one.LoadBalancerName),
    ),
    allPages(
      (Marker) => iam.listRoles({ Marker }),
      (page) => page.Roles?.map((one) => one.RoleName).filter((role) => role?.includes(`${name}-${region}`)),
    ),
  ]);
  return lists.flat().map(String);
}
