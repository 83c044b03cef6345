import { isDeepStrictEqual } from "node:util";
import { CheckContext } from "../../checks/context.ts";
import { instancesOf } from "../../checks/derive/compute.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { fargateRow, nodeRow } from "../../eks/access.ts";
import { all, type Facts, itemsOf, known } from "../../facts/index.ts";
import { readAwsAuthData } from "../../readers/aws-auth.ts";
import { AWS_AUTH, AWS_AUTH_SUBJECT, writeAwsAuth } from "../../reconcile/aws-auth/config-map.ts";
import { type AuthData, indexOfRow, type Row, rowsIn, withoutRows, withRow } from "../../reconcile/aws-auth/rows.ts";
import { retryingConflicts } from "../../reconcile/conflicts.ts";
import { samePrincipal, withoutRolePath } from "../../values/arn.ts";
import type { AuthRow } from "../../values/wanted-state.ts";
import type { Repair } from "./repair.ts";

const LIST = "mapRoles";

/** Gives each node role that has no access entry a sound row in aws-auth. People's rows stay as they are. */
export async function nodeRowRepairs(kube: Kube, facts: Facts): Promise<Repair[]> {
  const mapRoles = known(itemsOf(facts.awsAuth)[0]?.mapRoles);
  const isReadable = facts.awsAuth?.complete === true && !mapRoles?.syntaxError;
  if (facts.cluster?.authenticationMode === "API" || !isReadable) return [];
  const needed = neededRows(facts);
  const before = (await kube.get(AWS_AUTH))?.data ?? {};
  const after = mended(before, needed);
  const diff = [...rowsOnlyIn(before, after, "-"), ...rowsOnlyIn(after, before, "+")];
  if (diff.length === 0) return [];
  const make = (): Promise<void> =>
    retryingConflicts(async () => {
      const live = await kube.get(AWS_AUTH);
      await writeAwsAuth(kube, live, mended(live?.data ?? {}, needed));
    });
  const outcome = { awsAuth: all([{ id: AWS_AUTH_SUBJECT, writes: "stored" as const, ...readAwsAuthData(after) }]) };
  return [{ subject: AWS_AUTH_SUBJECT, diff, outcome, make }];
}

function neededRows(facts: Facts): Row[] {
  const { fargateProfiles, accessEntries } = facts;
  // Auto Mode takes no row.
  const instances = instancesOf(new CheckContext(facts)).filter(({ type }) => type !== "auto-mode");
  const rowFor = (role: string | null | undefined, rowOf: (role: string) => AuthRow): Row[] => {
    if (!role || itemsOf(accessEntries).some(({ principal }) => samePrincipal(known(principal), role))) return [];
    const { username, groups } = rowOf(role);
    return [{ principal: withoutRolePath(role), username, groups }];
  };
  return [
    ...instances.flatMap(({ role, image }) =>
      rowFor(known(role), (arn) => nodeRow(arn, image?.family === "windows" ? "EC2_WINDOWS" : "EC2_LINUX")),
    ),
    ...itemsOf(fargateProfiles).flatMap(({ role }) => rowFor(known(role), fargateRow)),
  ];
}

function mended(data: AuthData, needed: readonly Row[]): AuthData {
  const living = withoutRows(data, LIST, (row) => isDeadNodeRow(row, needed));
  return needed.reduce((current, wanted) => {
    const rows = rowsIn(current, LIST);
    const row = rows[indexOfRow(rows, wanted.principal)];
    // Nodes that are named by their instance id have another template.
    const username = row?.username.startsWith("system:node:{{") ? row.username : wanted.username;
    const next = {
      principal: row?.principal ?? wanted.principal,
      username,
      groups: [...new Set([...(row?.groups ?? []), ...wanted.groups])],
    };
    return isDeepStrictEqual(row, next) ? current : withRow(current, LIST, next);
  }, living);
}

/** A row that is meant for nodes, and that the authenticator can never match. */
function isDeadNodeRow({ principal, groups }: Row, needed: readonly Row[]): boolean {
  if (!groups.includes("system:nodes")) return false;
  const hasPath = principal !== withoutRolePath(principal);
  return hasPath ? needed.some((row) => samePrincipal(row.principal, principal)) : !principal.includes(":role/");
}

function rowsOnlyIn(data: AuthData, other: AuthData, sign: string): string[] {
  const others = rowsIn(other, LIST);
  return rowsIn(data, LIST)
    .filter((row) => !others.some((candidate) => isDeepStrictEqual(row, candidate)))
    .flatMap(({ principal, username, groups }) => [
      `${sign} rolearn: ${principal}`,
      `${sign}   username: ${username}`,
      `${sign}   groups: [${groups.join(", ")}]`,
    ]);
}
