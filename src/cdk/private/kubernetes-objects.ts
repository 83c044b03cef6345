import { createRequire } from "node:module";
import { dirname } from "node:path";
import { CustomResource, Duration, RemovalPolicy, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as lambda from "aws-cdk-lib/aws-lambda";
import { LogGroup, RetentionDays } from "aws-cdk-lib/aws-logs";
import { Construct } from "constructs";
import { proxyVariables } from "../../eks/proxy.ts";
import { OBJECTS_RESOURCE_TYPE, type ObjectsProperties, type OwnedState } from "../../values/custom-resource.ts";
import { adminEntry } from "./admin-entry.ts";
import type { Link } from "./link.ts";
import { proxyOf } from "./proxy.ts";
import { restOf } from "./rest-of.ts";
import { attachAwsPolicies } from "./roles.ts";
import { fail, warn } from "./validate.ts";

const FUNCTION_TIMEOUT = Duration.minutes(10);

/** Hands a wanted state to Hawser's reconciler. Each call owns what it lists, and prunes only that. */
export function applyObjects(scope: Construct, link: Link, state: OwnedState): CustomResource {
  const handler = handlerFor(scope, link);
  const caBundle = handler.isBoundToVpc ? link.traits.proxy?.caBundle : undefined;
  const properties: ObjectsProperties = {
    ClusterName: link.traits.name,
    // As one string, since CloudFormation turns the numbers and booleans in a custom resource's properties into text.
    State: Stack.of(scope).toJsonString(state),
    CaBundle: caBundle,
  };
  // Another cluster means another function, and CloudFormation lets no resource change its function.
  const resource = new CustomResource(scope, `Objects${link.key}`, {
    resourceType: OBJECTS_RESOURCE_TYPE,
    serviceToken: handler.functionArn,
    // Without it, a function that cannot answer holds the stack for an hour.
    serviceTimeout: FUNCTION_TIMEOUT.plus(Duration.minutes(2)),
    properties,
  });
  // The function's policy and entry, and so the cluster, must also outlive the resource, for its deletion.
  resource.node.addDependency(restOf(handler.node.scope ?? handler, handler));
  return resource;
}

/** Each stack has a function of its own, so that no stack changes the cluster's by needing one. */
function handlerFor(user: Construct, link: Link): lambda.Function {
  const shared = link.sharedScope(user);
  const made = shared.node.tryFindChild("Handler")?.node.findChild("Function") as lambda.Function | undefined;
  if (made) return made;
  const scope = new Construct(shared, "Handler");
  const network = link.traits.isOpen ? undefined : networkOf(scope, link);
  return new lambda.Function(scope, "Function", {
    description: "Applies Kubernetes objects for Hawser's constructs",
    runtime: lambda.Runtime.NODEJS_24_X,
    code: lambda.Code.fromAsset(dirname(createRequire(import.meta.url).resolve("#cdk-handler"))),
    handler: "index.handler",
    memorySize: 256,
    timeout: FUNCTION_TIMEOUT,
    // By its ARN, so that the function adds no policy or dependency of its own.
    role: iam.Role.fromRoleArn(scope, "FunctionRole", handlerRole(user, scope, link).roleArn, { mutable: false }),
    logGroup: new LogGroup(scope, "Logs", { retention: RetentionDays.ONE_MONTH, removalPolicy: RemovalPolicy.DESTROY }),
    ...network,
  });
}

function handlerRole(user: Construct, scope: Construct, link: Link): iam.IRole {
  const { name, handlerRole: brought, takesEntries, isOpen } = link.traits;
  if (!brought && !takesEntries) {
    const cure = "Import it with Cluster.fromAttributes and a handlerRole that aws-auth maps to system:masters.";
    fail(user, `The cluster takes no access entries, so Hawser cannot let its own function in. ${cure}`);
  }
  const role = brought ?? new iam.Role(scope, "Role", { assumedBy: new iam.ServicePrincipal("lambda.amazonaws.com") });
  attachAwsPolicies(role, [`service-role/AWSLambda${isOpen ? "Basic" : "VPCAccess"}ExecutionRole`]);
  const clusterArn = Stack.of(scope).formatArn({ service: "eks", resource: "cluster", resourceName: name });
  const describe = new iam.PolicyStatement({ actions: ["eks:DescribeCluster"], resources: [clusterArn] });
  new iam.Policy(scope, "Policy", { roles: [role], statements: [describe] });
  if (!brought) adminEntry(scope, link, role.roleArn);
  return role;
}

type Network = Pick<lambda.FunctionProps, "vpc" | "vpcSubnets" | "securityGroups" | "environment">;

/** A function gets no public address, so it needs private subnets. The group that EKS makes admits it to the API. */
function networkOf(scope: Construct, link: Link): Network {
  const vpc = link.need(scope, "vpc", link.traits.vpc);
  const chosen = vpc.selectSubnets(link.traits.subnets);
  const selected = chosen.hasPublic ? vpc.selectSubnets() : chosen;
  if (selected.hasPublic && !selected.isPendingLookup) {
    fail(link.cluster, "The API is not open to all, and the VPC has no private subnet to reach it from. Add one.");
  }
  const proxy = proxyOf(scope, link);
  if (!proxy && selected.subnets.some((subnet) => vpc.isolatedSubnets.includes(subnet))) {
    const needs = "It needs VPC endpoints for eks and, to answer CloudFormation, for s3.";
    warn(scope, "isolated-handler", `The function that applies Kubernetes objects runs in isolated subnets. ${needs}`);
  }
  const groupId = link.need(scope, "clusterSecurityGroupId", link.traits.securityGroupId);
  return {
    vpc,
    vpcSubnets: { subnets: selected.subnets },
    securityGroups: [ec2.SecurityGroup.fromSecurityGroupId(scope, "ClusterSecurityGroup", groupId)],
    environment: proxy && proxyVariables(proxy),
  };
}
