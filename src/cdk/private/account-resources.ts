import { type CustomResource, Stack } from "aws-cdk-lib";
import type * as iam from "aws-cdk-lib/aws-iam";
import type * as lambda from "aws-cdk-lib/aws-lambda";
import { Construct } from "constructs";
import { SPOT_SERVICE } from "../../eks/karpenter.ts";
import { actions, allow, arns, type PresetScope } from "../../eks/presets/scope.ts";
import type { Statement } from "../../iam/policy.ts";
import { ACCOUNT_RESOURCE_PREFIX, type AccountResources } from "../../values/custom-resource.ts";
import { bundledFunction, functionRole, servedResource } from "./functions.ts";
import type { Commons } from "./link.ts";
import { attachAwsPolicies, attachStatements, policyScopeOf } from "./roles.ts";

type Rights = (scope: PresetScope, stackId: string) => Statement[];

const readOwnStack = (stackId: string): Statement => allow("cloudformation:DescribeStackResource", stackId);

/** Each is a policy of its own, which outlasts the last resource that needs it. A shared one would shrink first. */
const RIGHTS = {
  Addons: (scope, stackId) => [
    readOwnStack(stackId),
    allow("eks:DescribeAddonVersions"),
    allow("eks:DescribeCluster", inCluster(scope, "cluster")),
    allow(actions("eks", "DeleteAddon", "DescribeAddon"), inCluster(scope, "addon")),
  ],
  Groups: (scope, stackId) => [readOwnStack(stackId), allow("eks:DescribeNodegroup", inCluster(scope, "nodegroup"))],
  Images: (scope) => [allow("ssm:GetParameter", arns({ ...scope, account: "" }, "ssm", "parameter/aws/service/*"))],
  Entries: (scope, stackId) => [
    readOwnStack(stackId),
    allow("autoscaling:DescribeAutoScalingGroups"),
    allow("eks:DescribeNodegroup", inCluster(scope, "nodegroup")),
    allow(actions("eks", "CreateAccessEntry", "ListNodegroups"), inCluster(scope, "cluster")),
    allow(
      actions("eks", "AssociateAccessPolicy", "DeleteAccessEntry", "DescribeAccessEntry"),
      inCluster(scope, "access-entry"),
    ),
  ],
  Associations: (scope, stackId) => [
    readOwnStack(stackId),
    allow(actions("eks", "CreatePodIdentityAssociation", "ListPodIdentityAssociations"), inCluster(scope, "cluster")),
    allow(
      actions("eks", "DeletePodIdentityAssociation", "UpdatePodIdentityAssociation"),
      inCluster(scope, "podidentityassociation"),
    ),
    allow("iam:GetRole"),
    allow("iam:PassRole", "*", { StringEquals: { "iam:PassedToService": "pods.eks.amazonaws.com" } }),
  ],
  Spot: () => [allow("iam:CreateServiceLinkedRole", "*", { StringEquals: { "iam:AWSServiceName": SPOT_SERVICE } })],
} as const satisfies Record<string, Rights>;

function inCluster(scope: PresetScope, kind: string): string[] {
  return arns(scope, "eks", `${kind}/${scope.clusterName}${kind === "cluster" ? "" : "/*"}`);
}

/** It calls only AWS's own APIs, so it needs no network of the user's, and cannot enter the cluster. */
class AccountFunction extends Construct {
  readonly role: iam.IRole = functionRole(this);
  readonly server: lambda.Function = bundledFunction(this, {
    handler: "account",
    description: "Asks AWS what Hawser's constructs need to know",
    role: this.role,
  });
}

export interface Asked<Name extends keyof AccountResources> {
  readonly name: Name;
  readonly rights?: keyof typeof RIGHTS;
  readonly properties: AccountResources[Name];
}

/** A resource whose attributes the function gives at deployment, and again whenever its properties change. */
export function askAccount<Name extends keyof AccountResources>(
  scope: Construct,
  link: Commons,
  { name, rights, properties }: Asked<Name>,
): CustomResource {
  const account = link.inStack(scope, "Account", (shared, id) => new AccountFunction(shared, id));
  const { role, server } = account;
  attachAwsPolicies(role, ["service-role/AWSLambdaBasicExecutionRole"]);
  const resource = servedResource(scope, `${name}${link.key}`, {
    server,
    type: ACCOUNT_RESOURCE_PREFIX + name,
    properties,
  });
  if (!rights) return resource;
  const statements = RIGHTS[rights](policyScopeOf(scope, link.name), Stack.of(scope).stackId);
  resource.node.addDependency(account.node.tryFindChild(rights) ?? attachStatements(account, rights, role, statements));
  return resource;
}
