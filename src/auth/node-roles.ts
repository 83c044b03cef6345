import { unlessNotFound } from "../clients/aws/errors.ts";
import { allPages } from "../clients/aws/pages.ts";
import { nameInArn, samePrincipal } from "../values/arn.ts";
import type { ClusterAccess } from "./access.ts";

/** Something that runs, or would start, nodes of the cluster under this role. A denied call throws: it is no "nothing". */
export async function nodesUsing(access: ClusterAccess, role: string): Promise<string | undefined> {
  return (await managedGroup(access, role)) ?? (await instance(access, role)) ?? (await fargateProfile(access, role));
}

async function managedGroup({ aws, cluster: clusterName }: ClusterAccess, role: string): Promise<string | undefined> {
  const eks = await aws.eks();
  const names = await allPages(
    (nextToken) => eks.listNodegroups({ clusterName, nextToken }),
    (page) => page.nodegroups,
  );
  for (const nodegroupName of names) {
    const answer = await unlessNotFound(eks.describeNodegroup({ clusterName, nodegroupName }));
    if (samePrincipal(answer?.nodegroup?.nodeRole, role)) return `node group ${nodegroupName}`;
  }
  return undefined;
}

async function fargateProfile({ aws, cluster: clusterName }: ClusterAccess, role: string): Promise<string | undefined> {
  const eks = await aws.eks();
  const names = await allPages(
    (nextToken) => eks.listFargateProfiles({ clusterName, nextToken }),
    (page) => page.fargateProfileNames,
  );
  for (const fargateProfileName of names) {
    const answer = await unlessNotFound(eks.describeFargateProfile({ clusterName, fargateProfileName }));
    const used = answer?.fargateProfile?.podExecutionRoleArn;
    if (samePrincipal(used, role)) return `Fargate profile ${fargateProfileName}`;
  }
  return undefined;
}

async function instance({ aws, cluster }: ClusterAccess, role: string): Promise<string | undefined> {
  const [ec2, iam] = await Promise.all([aws.ec2(), aws.iam()]);
  const Filters = [
    { Name: "tag-key", Values: [`kubernetes.io/cluster/${cluster}`] },
    { Name: "instance-state-name", Values: ["pending", "running", "stopping", "stopped"] },
  ];
  const instances = await allPages(
    (NextToken) => ec2.describeInstances({ Filters, NextToken }),
    (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
  const byProfile = new Map(
    instances.map(({ IamInstanceProfile, InstanceId }) => [IamInstanceProfile?.Arn, InstanceId]),
  );
  for (const [arn, id] of byProfile) {
    if (!arn) continue;
    const answer = await unlessNotFound(iam.getInstanceProfile({ InstanceProfileName: nameInArn(arn) }));
    if (answer?.InstanceProfile?.Roles?.some(({ Arn = "" }) => samePrincipal(Arn, role))) return `instance ${id}`;
  }
  return undefined;
}
