import type { EC2, NetworkInterface, SecurityGroup } from "@aws-sdk/client-ec2";
import { answered } from "../../clients/aws/answers.ts";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages } from "../../clients/aws/pages.ts";
import { poolInstances, poolTemplates } from "../../clients/aws/pool-instances.ts";
import { hasTag, isTaggedFor, type Leftover, type Scope } from "./leftover.ts";

export function interfacesIn(ec2: EC2, vpcId: string): Promise<NetworkInterface[]> {
  const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
  return allPages(
    (NextToken) => ec2.describeNetworkInterfaces({ Filters, NextToken }),
    (page) => page.NetworkInterfaces,
  );
}

export function isTaggedInterface(clusterName: string, { TagSet }: NetworkInterface): boolean {
  return hasTag(TagSet, "cluster.k8s.amazonaws.com/name", clusterName) || isTaggedFor(clusterName, TagSet);
}

/** The CNI leaves an interface behind when its node ends before it could be released. */
export async function leftInterfaces(ec2: EC2, { clusterName, vpcId }: Scope): Promise<Leftover[]> {
  return (await interfacesIn(ec2, vpcId))
    .filter((one) => one.Status === "available" && isTaggedInterface(clusterName, one))
    .map(({ NetworkInterfaceId }) => ({
      subject: `network interface ${NetworkInterfaceId}`,
      remove: () => unlessNotFound(ec2.deleteNetworkInterface({ NetworkInterfaceId })),
    }));
}

function securityGroupsIn(ec2: EC2, vpcId: string): Promise<SecurityGroup[]> {
  const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
  return allPages(
    (NextToken) => ec2.describeSecurityGroups({ Filters, NextToken }),
    (page) => page.SecurityGroups,
  );
}

/** People put the cluster's tag on groups of their own, so it counts only on one that has a controller's name. */
function isMadeBy(clusterName: string, { GroupName = "", Tags }: SecurityGroup): boolean {
  return (
    hasTag(Tags, "elbv2.k8s.aws/cluster", clusterName) ||
    hasTag(Tags, "aws:eks:cluster-name", clusterName) ||
    hasTag(Tags, "eks:eks-cluster-name", clusterName) ||
    (GroupName.startsWith("k8s-") && isTaggedFor(clusterName, Tags))
  );
}

export async function leftSecurityGroups(
  ec2: EC2,
  { clusterName, vpcId, spared, only = () => true }: Scope,
): Promise<Leftover[]> {
  const all = await securityGroupsIn(ec2, vpcId);
  return all
    .filter((group) => isMadeBy(clusterName, group) && only(group.Tags))
    .map(({ GroupId }) => answered(GroupId, "a security group's id"))
    .filter((GroupId) => !spared.includes(GroupId))
    .map((GroupId) => ({
      subject: `security group ${GroupId}`,
      remove: () => deleteSecurityGroup(ec2, GroupId, all),
    }));
}

/** Groups that neither the state nor the cluster accounts for. A database or a function in the VPC comes with one. */
export async function foreignSecurityGroups(ec2: EC2, { clusterName, vpcId, spared }: Scope): Promise<string[]> {
  return (await securityGroupsIn(ec2, vpcId))
    .filter((group) => group.GroupName !== "default" && !isMadeBy(clusterName, group))
    .filter(({ GroupId = "" }) => !spared.includes(GroupId))
    .map(({ GroupId, GroupName }) => `${GroupId} (${GroupName})`);
}

/** A group cannot go while another's rule names it, and its controller added such rules to the nodes' groups. */
async function deleteSecurityGroup(ec2: EC2, id: string, all: readonly SecurityGroup[]): Promise<void> {
  for (const { GroupId, IpPermissions: rules = [] } of all.filter((other) => other.GroupId !== id)) {
    const IpPermissions = rules
      .filter(({ UserIdGroupPairs }) => UserIdGroupPairs?.some((pair) => pair.GroupId === id))
      .map(({ IpProtocol, FromPort, ToPort }) => ({
        IpProtocol,
        FromPort,
        ToPort,
        UserIdGroupPairs: [{ GroupId: id }],
      }));
    if (IpPermissions.length > 0) await unlessNotFound(ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions }));
  }
  await unlessNotFound(ec2.deleteSecurityGroup({ GroupId: id }));
}

/** The volumes of the cluster's claims, which outlive it. */
export async function claimVolumes(ec2: EC2, clusterName: string): Promise<string[]> {
  const ofDriver = [
    { Name: `tag:kubernetes.io/cluster/${clusterName}`, Values: ["owned"] },
    { Name: "tag:ebs.csi.aws.com/cluster", Values: ["true"] },
  ];
  // The disks of its nodes have the first tag too.
  const ofAutoMode = [
    { Name: "tag:eks:eks-cluster-name", Values: [clusterName] },
    { Name: "tag-key", Values: ["CSIVolumeName"] },
  ];
  const lists = [ofDriver, ofAutoMode].map((Filters) =>
    allPages(
      (NextToken) => ec2.describeVolumes({ Filters, NextToken, IncludeManagedResources: true }),
      (page) => page.Volumes,
    ),
  );
  const volumes = (await Promise.all(lists)).flat();
  return volumes.filter(({ State = "" }) => !State.startsWith("delet")).flatMap(({ VolumeId }) => VolumeId ?? []);
}

/** Karpenter's instances and launch templates, which nothing else removes once it has gone. */
export async function leftByKarpenter(ec2: EC2, { clusterName }: Pick<Scope, "clusterName">): Promise<Leftover[]> {
  const [instances, templates] = await Promise.all([poolInstances(ec2, clusterName), poolTemplates(ec2, clusterName)]);
  return [
    ...instances.map((id) => ({
      subject: `instance ${id}`,
      remove: () => unlessNotFound(ec2.terminateInstances({ InstanceIds: [id] })),
    })),
    ...templates.map((LaunchTemplateId) => ({
      subject: `launch template ${LaunchTemplateId}`,
      remove: () => unlessNotFound(ec2.deleteLaunchTemplate({ LaunchTemplateId })),
    })),
  ];
}
