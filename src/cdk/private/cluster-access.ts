// How a function gets into the cluster: its role, and its way to the API.
import { Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import type * as lambda from "aws-cdk-lib/aws-lambda";
import { Construct } from "constructs";
import { proxyVariables } from "../../eks/proxy.ts";
import { adminEntry } from "./admin-entry.ts";
import { functionRole } from "./functions.ts";
import type { Link } from "./link.ts";
import { proxyOf } from "./proxy.ts";
import { attachAwsPolicies } from "./roles.ts";
import { fail, warn } from "./validate.ts";

export interface Network extends Pick<lambda.FunctionProps, "vpc" | "securityGroups" | "environment"> {
  readonly vpcSubnets?: { readonly subnets: ec2.ISubnet[] };
}

/** An administrator's role, with its policy and its entry. Each stack has one, so that none changes the cluster's. */
export class ClusterAccess extends Construct {
  static of(user: Construct, link: Link): ClusterAccess {
    return link.inStack(user, "Handler", (scope, id) => new ClusterAccess(scope, id, user, link));
  }

  readonly role: iam.IRole;
  readonly network: Network;

  private constructor(scope: Construct, id: string, user: Construct, link: Link) {
    super(scope, id);
    const { name, handlerRole: brought, isOpen } = link.traits;
    this.network = networkOf(this, link);
    needEntries(user, link);
    this.role = brought ?? functionRole(this);
    attachAwsPolicies(this.role, [`service-role/AWSLambda${isOpen ? "Basic" : "VPCAccess"}ExecutionRole`]);
    const clusterArn = Stack.of(this).formatArn({ service: "eks", resource: "cluster", resourceName: name });
    const describe = new iam.PolicyStatement({ actions: ["eks:DescribeCluster"], resources: [clusterArn] });
    new iam.Policy(this, "Policy", { roles: [this.role], statements: [describe] });
    if (!brought) adminEntry(this, link, this.role.roleArn);
  }
}

export function needEntries(user: Construct, { traits }: Link): void {
  if (traits.handlerRole || traits.takesEntries) return;
  const cure = "Import it with Cluster.fromAttributes and a handlerRole that aws-auth maps to system:masters.";
  fail(user, `The cluster takes no access entries, so Hawser cannot let its own function in. ${cure}`);
}

/** A function gets no public address, so it needs private subnets. The group that EKS makes admits it to the API. */
export function networkOf(scope: Construct, link: Link): Network {
  if (link.traits.isOpen) return {};
  const vpc = link.need(scope, "vpc", link.traits.vpc);
  const chosen = vpc.selectSubnets(link.traits.subnets);
  const selected = chosen.hasPublic ? vpc.selectSubnets() : chosen;
  if (selected.hasPublic && !selected.isPendingLookup) {
    fail(link.cluster, "The API is not open to all, and the VPC has no private subnet to reach it from. Add one.");
  }
  const proxy = proxyOf(scope, link);
  const groupId = link.need(scope, "clusterSecurityGroupId", link.traits.securityGroupId);
  return {
    vpc,
    vpcSubnets: { subnets: selected.subnets },
    securityGroups: [ec2.SecurityGroup.fromSecurityGroupId(scope, "ClusterSecurityGroup", groupId)],
    environment: proxy && proxyVariables(proxy),
  };
}

/** `needs` are the VPC endpoints without which the function cannot do its `work`. */
export function warnIfIsolated(
  scope: Construct,
  { vpc, vpcSubnets, environment }: Network,
  { id, work, needs }: Readonly<Record<"id" | "work" | "needs", string>>,
): void {
  if (environment || !vpcSubnets?.subnets.some((subnet) => vpc?.isolatedSubnets.includes(subnet))) return;
  warn(scope, id, `The function that ${work} runs in isolated subnets. It needs VPC endpoints for ${needs}.`);
}
