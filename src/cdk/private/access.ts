import { Resource, Stack, Token } from "aws-cdk-lib";
import { CfnAccessEntry, CfnNodegroup } from "aws-cdk-lib/aws-eks";
import * as iam from "aws-cdk-lib/aws-iam";
import { Construct, DependencyGroup, type IConstruct, type IDependable } from "constructs";
import { ADMIN_GROUP, AUTO_NODE_POLICY, accessPolicyArn, type NodeEntryType, nodeRow } from "../../eks/access.ts";
import { withoutRolePath } from "../../values/arn.ts";
import type { AwsAuthRows } from "../../values/wanted-state.ts";
import { adminEntry, adminPolicyArn } from "./admin-entry.ts";
import { identityOf, keepEntry } from "./keepers.ts";
import { applyObjects } from "./kubernetes-objects.ts";
import { keyOf, type Link } from "./link.ts";
import { refuse, warn } from "./validate.ts";

const NO_ROWS: AwsAuthRows = { roles: [], users: [], accounts: [] };

export function admitAdmin(link: Link, admin: iam.IRole | iam.IUser): void {
  const { cluster, traits } = link;
  const { arn, rows } = describe(cluster, admin);
  const subject = `access for admin ${JSON.stringify(identityOf(admin, arn))}`;
  if (link.isClaimed(subject)) return;
  const scope = link.once(subject, () => new Construct(cluster, `Admin${keyOf(arn, admin)}`));
  if (traits.accessMode !== "aws-auth") enterAdmin(scope, link, admin, arn);
  if (traits.accessMode !== "entries") applyObjects(scope, link, { objects: [], awsAuth: rows });
}

function enterAdmin(scope: Construct, link: Link, admin: IConstruct, arn: string): void {
  const entry = adminEntry(scope, link, arn);
  // Its logical id then follows from the import's path, as with `fromRoleName`, and so changes with a rename.
  if (Token.isUnresolved(arn) && !Resource.isOwnedResource(admin))
    keepEntry(entry, link, admin, { PrincipalArn: arn, PolicyArn: adminPolicyArn(scope) });
}

function describe(cluster: IConstruct, admin: iam.IRole | iam.IUser): { arn: string; rows: AwsAuthRows } {
  const groups = [ADMIN_GROUP];
  if (Construct.isConstruct(admin) && "roleArn" in admin) {
    const row = { arn: admin.roleArn, username: `${admin.roleName}:{{SessionName}}`, groups };
    return { arn: row.arn, rows: { ...NO_ROWS, roles: [row] } };
  }
  if (Construct.isConstruct(admin) && "userArn" in admin) {
    const row = { arn: admin.userArn, username: admin.userName, groups };
    return { arn: row.arn, rows: { ...NO_ROWS, users: [row] } };
  }
  return refuse(cluster, "An admin", admin, "Give a role or a user, such as iam.Role.fromRoleArn(scope, id, arn).");
}

/**
 * Lets self-managed nodes of this role join. A principal can have one entry, so groups that share a role share what
 * this returns.
 */
export function admitNodes(user: Construct, link: Link, role: iam.IRole, type: NodeEntryType): IDependable {
  // Auto Mode reads no aws-auth.
  const accessMode = type === "EC2" ? "entries" : link.traits.accessMode;
  const isOwn = role.node.scope === user;
  const place = (): Construct =>
    isOwn
      ? (user.node.tryFindChild("Access") ?? new Construct(user, "Access"))
      : link.inStack(user, `NodeRole${keyOf(role.roleArn, role)}`, (scope, id) => new Construct(scope, id));
  const first = link.once<IConstruct>(subjectOf(role), () => {
    if (accessMode !== "aws-auth") nodeEntry(place(), link, role, { type, isOwn });
    return place();
  });
  // Each stack claims the row for itself, so that it stays for as long as one of them does.
  if (accessMode !== "entries" && (Stack.of(first) !== Stack.of(user) || first === place()))
    link.once(`${subjectOf(role)} in ${Stack.of(user).node.path}`, () =>
      applyObjects(place(), link, { objects: [], awsAuth: { ...NO_ROWS, roles: [nodeRow(role.roleArn, type)] } }),
    );
  if (first instanceof CfnNodegroup) {
    const message = `These nodes share their role with ${first.node.path}, and EKS takes its entry away with that group.`;
    warn(user, "shared-node-role", `${message} Give them a role of their own.`);
  }
  return new DependencyGroup(first, place());
}

function nodeEntry(
  scope: Construct,
  link: Link,
  role: iam.IRole,
  { type, isOwn }: { type: NodeEntryType; isOwn: boolean },
): void {
  const policyArn = type === "EC2" ? accessPolicyArn(Stack.of(scope).partition, AUTO_NODE_POLICY) : undefined;
  const entry = new CfnAccessEntry(scope, "Entry", {
    clusterName: link.traits.name,
    principalArn: role.roleArn,
    type,
    accessPolicies: policyArn === undefined ? undefined : [{ policyArn, accessScope: { type: "cluster" } }],
  });
  entry.node.addDependency(link.ready);
  // Nodes in other stacks may have the role too.
  if (!isOwn) keepEntry(entry, link, role, { PrincipalArn: role.roleArn, Type: type, PolicyArn: policyArn });
}

/** EKS admits a managed group's role itself. It takes over an entry that is there, but one that comes later conflicts. */
export function admitManagedNodes(
  user: Construct,
  group: Construct,
  link: Link,
  role: iam.IRole,
  type: NodeEntryType,
): void {
  // EKS has been seen to leave a role's path in its aws-auth row, which then never matches.
  const first =
    link.traits.accessMode === "aws-auth" && hasPath(role)
      ? admitNodes(user, link, role, type)
      : link.once<IConstruct>(subjectOf(role), () => group);
  if (first !== group) group.node.addDependency(first);
}

function hasPath(role: iam.IRole): boolean {
  const resource = role.node.defaultChild;
  return resource instanceof iam.CfnRole
    ? (resource.path ?? "/") !== "/"
    : withoutRolePath(role.roleArn) !== role.roleArn;
}

function subjectOf(role: iam.IRole): string {
  return `access for node role ${JSON.stringify(identityOf(role, role.roleArn))}`;
}
