import type { SecurityGroup } from "@aws-sdk/client-ec2";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import { allPages } from "../../clients/aws/pages.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { isClusterBalancer, isClusterGroup, isClusterInterface, type TagList } from "./proof.ts";

export interface Leftover {
  readonly kind: "load balancer" | "classic load balancer" | "target group" | "network interface" | "security group";
  /** An id or an ARN; for a classic load balancer, its name. */
  readonly id: string;
}

export interface LeftoverScope {
  readonly clusterName: string;
  readonly vpcId: string;
  /** Ids and ARNs to leave alone whatever their tags, such as all that the engine made or the user brought. */
  readonly spare?: readonly string[];
}

interface Tagged extends Leftover {
  readonly tags: TagList | undefined;
}

const TAGS_AT_ONCE = 20;

/** What the cluster's controllers made in its VPC, in an order in which it can be deleted. Reads only. */
export async function findLeftovers(aws: Aws, { clusterName, vpcId, spare = [] }: LeftoverScope): Promise<Leftover[]> {
  const [eks, ec2] = await Promise.all([aws.eks(), aws.ec2()]);
  const Filters = [
    { Name: "vpc-id", Values: [vpcId] },
    { Name: "status", Values: ["available"] },
  ];
  const [cluster, modern, classic, groups, interfaces] = await Promise.all([
    unlessNotFound(eks.describeCluster({ name: clusterName })),
    modernBalancing(aws, vpcId),
    classicBalancers(aws, vpcId),
    securityGroupsIn(aws, vpcId),
    allPages(
      (NextToken) => ec2.describeNetworkInterfaces({ Filters, MaxResults: 1000, NextToken }),
      (page) => page.NetworkInterfaces,
    ),
  ]);
  const origin = { clusterName, clusterGone: cluster === undefined };
  const found: Leftover[] = [
    ...[...classic, ...modern]
      .filter(({ tags }) => isClusterBalancer(tags, origin))
      .map(({ kind, id }) => ({ kind, id })),
    ...interfaces
      .filter((one) => isClusterInterface(one, groups, origin))
      .map(({ NetworkInterfaceId: id = "" }) => ({ kind: "network interface", id }) as const),
    ...groups
      .filter((group) => isClusterGroup(group, origin))
      .map(({ GroupId: id = "" }) => ({ kind: "security group", id }) as const),
  ];
  return found.filter(({ id }) => !spare.includes(id));
}

export async function securityGroupsIn(aws: Aws, vpcId: string): Promise<SecurityGroup[]> {
  const ec2 = await aws.ec2();
  const Filters = [{ Name: "vpc-id", Values: [vpcId] }];
  return allPages(
    (NextToken) => ec2.describeSecurityGroups({ Filters, MaxResults: 1000, NextToken }),
    (page) => page.SecurityGroups,
  );
}

async function modernBalancing(aws: Aws, vpcId: string): Promise<Tagged[]> {
  const elb = await aws.elbv2();
  const balancers = await allPages(
    (Marker) => elb.describeLoadBalancers({ Marker }),
    (page) =>
      page.LoadBalancers?.flatMap(({ VpcId, LoadBalancerArn = [] }) => (VpcId === vpcId ? LoadBalancerArn : [])),
  );
  const targetGroups = await allPages(
    (Marker) => elb.describeTargetGroups({ Marker }),
    (page) => page.TargetGroups?.flatMap(({ VpcId, TargetGroupArn = [] }) => (VpcId === vpcId ? TargetGroupArn : [])),
  );
  const tagged = (kind: Leftover["kind"], arns: readonly string[]): Promise<Tagged[]> =>
    inBatches(arns, async (ResourceArns) => {
      const { TagDescriptions = [] } = await elb.describeTags({ ResourceArns });
      return TagDescriptions.map(({ ResourceArn: id = "", Tags: tags }) => ({ kind, id, tags }));
    });
  return [...(await tagged("load balancer", balancers)), ...(await tagged("target group", targetGroups))];
}

async function classicBalancers(aws: Aws, vpcId: string): Promise<Tagged[]> {
  const elb = await aws.elb();
  const names = await allPages(
    (Marker) => elb.describeLoadBalancers({ Marker }),
    (page) =>
      page.LoadBalancerDescriptions?.flatMap(({ VPCId, LoadBalancerName = [] }) =>
        VPCId === vpcId ? LoadBalancerName : [],
      ),
  );
  return inBatches(names, async (LoadBalancerNames) => {
    const { TagDescriptions = [] } = await elb.describeTags({ LoadBalancerNames });
    return TagDescriptions.map(({ LoadBalancerName: id = "", Tags: tags }) => ({
      kind: "classic load balancer",
      id,
      tags,
    }));
  });
}

/** One id that a controller has just deleted fails its whole batch, which is then asked for one by one. */
async function inBatches(ids: readonly string[], read: (ids: string[]) => Promise<Tagged[]>): Promise<Tagged[]> {
  const all: Tagged[] = [];
  for (let start = 0; start < ids.length; start += TAGS_AT_ONCE) {
    const batch = ids.slice(start, start + TAGS_AT_ONCE);
    const whole = await unlessNotFound(read(batch));
    if (whole) all.push(...whole);
    else for (const id of batch) all.push(...((await unlessNotFound(read([id]))) ?? []));
  }
  return all;
}
