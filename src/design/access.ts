import {
  type AccessMode,
  ADMIN_GROUP,
  ADMIN_POLICY,
  accessPolicyArn,
  defaultUsername,
  isRoleArn,
  nodeRow,
} from "../eks/access.ts";
import { samePrincipal } from "../values/arn.ts";
import type { AuthRow, AwsAuthRows } from "../values/wanted-state.ts";
import type { Context } from "./context.ts";
import type { NodeGroup } from "./nodes.ts";

export interface Entry {
  readonly arn: string;
  readonly username?: string;
  readonly groups: readonly string[];
  readonly policies: ReadonlyArray<{
    readonly name: string;
    readonly arn: string;
    readonly namespaces?: readonly string[];
  }>;
}

export interface Access {
  readonly mode: AccessMode;
  readonly entries: readonly Entry[];
  /** For each role of self-managed nodes, the first group that uses it. EKS makes a managed group's entry itself. */
  readonly nodeEntries: readonly NodeGroup[];
  readonly awsAuth?: AwsAuthRows;
}

export function designAccess(context: Context, groups: readonly NodeGroup[]): Access {
  const { accessMode: mode, lock } = context;
  // A principal has one entry, so one that an existing cluster has is left as it is.
  const lacksEntry = (arn: string): boolean => !lock.existing?.entries.some((known) => samePrincipal(known, arn));
  const selfManaged = onePerRole(groups.filter(({ managed }) => !managed));
  return {
    mode,
    entries: mode === "aws-auth" ? [] : entriesOf(context).filter(({ arn }) => lacksEntry(arn)),
    nodeEntries: mode === "aws-auth" ? [] : selfManaged.filter(({ role }) => lacksEntry(role.arn)),
    awsAuth: mode === "entries" ? undefined : rowsOf(context, onePerRole(groups)),
  };
}

function onePerRole(groups: readonly NodeGroup[]): NodeGroup[] {
  const seen = new Set<string>();
  return groups.filter(({ role }) => !seen.has(role.arn) && seen.add(role.arn));
}

function entriesOf({ spec, partition }: Context): Entry[] {
  const admins = (spec.access?.admins ?? []).map((arn) => ({ arn, policies: [{ name: ADMIN_POLICY }] }));
  return [...admins, ...(spec.access?.principals ?? [])].map((principal) => ({
    groups: [],
    ...principal,
    policies: (principal.policies ?? []).map((policy) => ({ ...policy, arn: accessPolicyArn(partition, policy.name) })),
  }));
}

function rowsOf({ spec }: Context, groups: readonly NodeGroup[]): AwsAuthRows {
  const { admins = [], principals = [], accounts = [] } = spec.access ?? {};
  const people: AuthRow[] = [
    ...admins.map((arn) => ({ arn, username: defaultUsername(arn), groups: [ADMIN_GROUP] })),
    ...principals.map(({ arn, username, groups: names = [] }) => ({
      arn,
      username: username ?? defaultUsername(arn),
      groups: names,
    })),
  ];
  return {
    roles: [...groups.map(({ role }) => nodeRow(role.arn)), ...people.filter(({ arn }) => isRoleArn(arn))],
    users: people.filter(({ arn }) => !isRoleArn(arn)),
    accounts,
  };
}
