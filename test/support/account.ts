import type { TestSandbox } from "./sandbox.ts";

/** All that is in a region and not there by default, and the roles and providers that name the region. */
export async function thingsIn(box: TestSandbox, region: string) {
  const { ec2, eks, iam, autoScaling, elb } = box.aws(region);
  const vpcs = (await ec2.describeVpcs({})).Vpcs!.filter(({ IsDefault }) => !IsDefault);
  const global = [
    ...(await iam.listRoles({})).Roles!,
    ...(await iam.listInstanceProfiles({})).InstanceProfiles!,
    ...(await iam.listOpenIDConnectProviders({})).OpenIDConnectProviderList!,
  ];
  const instances = (await ec2.describeInstances({})).Reservations!.flatMap(({ Instances }) => Instances!);
  return [
    ...(await eks.listClusters({})).clusters!,
    ...vpcs.map(({ VpcId }) => VpcId),
    ...instances.filter(({ State }) => State?.Name !== "terminated").map(({ InstanceId }) => InstanceId),
    ...(await ec2.describeVolumes({})).Volumes!.map(({ VolumeId }) => VolumeId),
    ...(await ec2.describeAddresses({})).Addresses!.map(({ AllocationId }) => AllocationId),
    ...(await ec2.describeLaunchTemplates({})).LaunchTemplates!.map(({ LaunchTemplateName }) => LaunchTemplateName),
    ...(await autoScaling.describeAutoScalingGroups({})).AutoScalingGroups!.map((group) => group.AutoScalingGroupName),
    ...(await elb.describeLoadBalancers({})).LoadBalancerDescriptions!.map(({ LoadBalancerName }) => LoadBalancerName),
    ...global.map(({ Arn }) => Arn!).filter((arn) => arn.includes(region)),
  ].sort();
}
