import { Fn, Resource, Stack, Token } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import type { Construct } from "constructs";
import { CNI } from "../../eks/addons.ts";
import type { ControllerName } from "../../eks/controllers/index.ts";
import type { ReachKey } from "../../eks/presets/reach.ts";
import type { PresetScope } from "../../eks/presets/scope.ts";
import { presetStatements } from "../../eks/presets.ts";
import { CNI_POLICY, irsaTrust, NODE_POLICIES } from "../../eks/roles.ts";
import type { PolicyDocument, Statement } from "../../iam/policy.ts";
import type { Link } from "./link.ts";

/** Lets a role take the very trust policy that the spec's roles get. */
class TrustedBy extends iam.PrincipalBase {
  readonly policyFragment: iam.PrincipalPolicyFragment = new iam.PrincipalPolicyFragment({});
  readonly #trust: PolicyDocument;

  constructor(trust: PolicyDocument) {
    super();
    this.#trust = trust;
  }

  override addToAssumeRolePolicy(document: iam.PolicyDocument): void {
    document.addStatements(...statementsOf(this.#trust.Statement));
  }

  dedupeString(): undefined {
    return undefined;
  }
}

function statementsOf(statements: readonly Statement[]): iam.PolicyStatement[] {
  return statements.map((statement) => iam.PolicyStatement.fromJson(statement));
}

/**
 * A template can compute no key of an object, such as `<issuer>:sub`. But IAM's resources also take a document as one
 * string, which can be computed. That spares the Lambda function behind `CfnJson`.
 */
function hasComputedKey(statements: readonly Statement[]): boolean {
  const keys = statements.flatMap(({ Condition = {} }) => Object.values(Condition).flatMap(Object.keys));
  return keys.some((key) => Token.isUnresolved(key));
}

export function roleTrusting(scope: Construct, id: string, trust: PolicyDocument): iam.Role {
  const role = new iam.Role(scope, id, { assumedBy: new TrustedBy(trust) });
  if (hasComputedKey(trust.Statement)) {
    const resource = role.node.defaultChild as iam.CfnRole;
    resource.assumeRolePolicyDocument = Stack.of(role).toJsonString(role.assumeRolePolicy);
  }
  return role;
}

/** CloudFormation cannot attach them to an imported role, which must have them already. */
export function attachAwsPolicies(role: iam.IRole, names: readonly string[]): void {
  if (!Resource.isOwnedResource(role)) return;
  for (const name of names) role.addManagedPolicy(iam.ManagedPolicy.fromAwsManagedPolicyName(name));
}

export function irsaRole(scope: Construct, link: Link, namespace: string, name: string, sharedWith?: string): iam.Role {
  const providerArn = link.need(scope, "oidcProviderArn", link.traits.oidcProviderArn());
  // The ARN ends in the issuer, so one export serves for both.
  const issuer = Fn.select(1, Fn.split(":oidc-provider/", providerArn));
  return roleTrusting(scope, "Role", irsaTrust({ providerArn, issuer, namespace, name, sharedWith }));
}

export function presetOf(
  scope: Construct,
  link: Link,
  preset: ControllerName,
  limits: Pick<PresetScope, ReachKey | "keys" | "karpenter"> = {},
): readonly Statement[] {
  const { name, ipFamily } = link.traits;
  return presetStatements(preset, { ...policyScopeOf(scope, name), ipFamily, ...limits });
}

export function policyScopeOf(scope: Construct, clusterName: string): PresetScope {
  const { partition, region, account } = Stack.of(scope);
  return { partition, region, account, clusterName };
}

/** Where the CNI is not Hawser's, it may rely on the node's role. For IPv6, AWS has no policy of its own. */
export function grantNodeRights(scope: Construct, link: Link, role: iam.IRole): void {
  const { isOurs, ipFamily } = link.traits;
  attachAwsPolicies(role, isOurs ? NODE_POLICIES : [...NODE_POLICIES, CNI_POLICY]);
  if (isOurs || ipFamily !== "ipv6" || !Resource.isOwnedResource(role) || role.node.tryFindChild("Ipv6")) return;
  attachStatements(role, "Ipv6", role, presetOf(scope, link, CNI));
}

export function attachStatements(
  scope: Construct,
  id: string,
  role: iam.IRole,
  statements: readonly Statement[],
): iam.Policy {
  const policy = new iam.Policy(scope, id, { roles: [role], statements: statementsOf(statements) });
  if (hasComputedKey(statements)) {
    (policy.node.defaultChild as iam.CfnPolicy).policyDocument = Stack.of(policy).toJsonString(policy.document);
  }
  return policy;
}
