import { answered } from "../clients/aws/answers.ts";
import { type AccessMode, ADMIN_GROUP, ADMIN_POLICY, accessModeOf, defaultUsername, isRoleArn } from "../eks/access.ts";
import { indexOfRow, type Row, rowsIn } from "../reconcile/aws-auth/rows.ts";
import { nameInArn, parseArn, samePrincipal, withoutRolePath } from "../values/arn.ts";
import { orNone, type Sketch, unlessDefault } from "./sketch.ts";
import type { Entry, Snapshot } from "./snapshot.ts";

const OF_OTHER_NODES = "It lets in nodes that are in no group of the spec.";

/** Call this once the spec has its groups. */
export function sketchAccess(sketch: Sketch): void {
  const { cluster, entries, awsAuth } = sketch.live;
  const mode = accessModeOf(cluster.accessConfig?.authenticationMode);
  sketch.require(["access", "mode"], unlessDefault(mode, "entries"));
  // With entries alone EKS reads no row.
  const map = mode === "entries" ? {} : awsAuth;
  const rows = [...rowsIn(map, "mapRoles"), ...rowsIn(map, "mapUsers")];
  const known = rolesOfCompute(sketch);
  const isOthers = (arn: string): boolean => !known.some((role) => samePrincipal(role, arn));
  for (const entry of entries.filter(
    ({ principalArn = "" }) => isOthers(principalArn) && !isServiceLinked(principalArn),
  ))
    sketchEntry(sketch, mode, entry, rows);
  for (const row of rows.filter(({ principal }, index) => isOthers(principal) && indexOfRow(rows, principal) === index))
    sketchRow(sketch, mode, row);
  for (const { principal } of rowsIn(map, "mapAccounts"))
    sketch.take({
      subject: `aws-auth account ${principal}`,
      keys: ["access", "accounts"],
      isItem: true,
      value: principal,
    });
}

/** EKS lets these in itself, or the spec does with their group. */
function rolesOfCompute({ live, parts }: Sketch): string[] {
  const isTaken = (name: string | undefined): boolean => parts.some(({ ids }) => ids?.includes(name ?? ""));
  return [
    ...live.managedGroups.map(({ group }) => group.nodeRole),
    ...live.scalingGroups.flatMap(({ group, role }) => (isTaken(group.AutoScalingGroupName) ? [role] : [])),
    ...live.profiles.map(({ podExecutionRoleArn }) => podExecutionRoleArn),
    ...live.capabilities.map(({ roleArn }) => roleArn),
    live.cluster.computeConfig?.nodeRoleArn,
  ].filter((role) => role !== undefined);
}

function isServiceLinked(arn: string): boolean {
  return arn.includes(":role/aws-service-role/");
}

/** The name that EKS gives where an entry has none. */
function usernameOfEks(arn: string): string {
  const { partition, account } = parseArn(arn) ?? {};
  return isRoleArn(arn) ? `arn:${partition}:sts::${account}:assumed-role/${nameInArn(arn)}/{{SessionName}}` : arn;
}

function isAdminRow({ principal, username, groups }: Row): boolean {
  return username === defaultUsername(principal) && groups.join() === ADMIN_GROUP;
}

function sketchEntry(sketch: Sketch, mode: AccessMode, entry: Entry, rows: readonly Row[]): void {
  const { type = "STANDARD", tags = {} } = entry;
  const arn = answered(entry.principalArn, "an entry's principal");
  const accessEntryArn = answered(entry.accessEntryArn, "an entry's ARN");
  const username = unlessDefault(entry.username, usernameOfEks(arn));
  const groups = orNone(entry.kubernetesGroups);
  const policies = entry.policies.map(({ policyArn = "", accessScope }) => ({
    name: nameInArn(policyArn),
    namespaces: accessScope?.type === "namespace" ? accessScope.namespaces : undefined,
  }));
  const row = rows[indexOfRow(rows, withoutRolePath(arn))];
  const isAdmin = !username && !groups && JSON.stringify(policies) === JSON.stringify([{ name: ADMIN_POLICY }]);
  const isInAdmins = isAdmin && (mode === "entries" || (row !== undefined && isAdminRow(row)));
  const hasTwin =
    isInAdmins || (row?.username === (username ?? defaultUsername(arn)) && row.groups.join() === (groups ?? []).join());
  const via = mode === "both" && !hasTwin ? "entry" : undefined;
  const isTaken = sketch.take({
    subject: `Access entry ${arn}`,
    keys: ["access", isInAdmins ? "admins" : "principals"],
    isItem: true,
    value: isInAdmins ? arn : { arn, via, username, groups, policies: orNone(policies) },
    tags,
    ids: [accessEntryArn, ...entry.policies.map(({ policyArn }) => `${entry.clusterName}#${arn}#${policyArn}`)],
    obstacle: type !== "STANDARD" && OF_OTHER_NODES,
  });
  if (row && !(isTaken && hasTwin) && type === "STANDARD")
    sketch.leave(`aws-auth row ${row.principal}`, "EKS goes by its access entry.");
}

function sketchRow(sketch: Sketch, mode: AccessMode, row: Row): void {
  const { principal: arn, username, groups } = row;
  if (hasEntry(sketch.live, arn)) return;
  const isInAdmins = mode === "aws-auth" && isAdminRow(row);
  const principal = {
    arn,
    via: mode === "both" ? "aws-auth" : undefined,
    username: unlessDefault(username, defaultUsername(arn)),
    groups: orNone(groups),
  };
  sketch.take({
    subject: `aws-auth row ${arn}`,
    keys: ["access", isInAdmins ? "admins" : "principals"],
    isItem: true,
    value: isInAdmins ? arn : principal,
    obstacle:
      (groups.includes("system:nodes") && OF_OTHER_NODES) ||
      (withoutRolePath(arn) !== arn && "Its role has a path, so it matches nobody, and Hawser's row would."),
  });
}

function hasEntry({ entries }: Snapshot, arn: string): boolean {
  return entries.some(({ principalArn = "" }) => samePrincipal(principalArn, arn));
}
