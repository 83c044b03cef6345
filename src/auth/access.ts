import pLimit from "p-limit";
import { requireCluster } from "../clients/aws/cluster.ts";
import { unlessNotFound } from "../clients/aws/errors.ts";
import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import { addressOf, connectKube, type Kube } from "../clients/kube/index.ts";
import { type AccessMode, ADMIN_GROUP, ADMIN_POLICY, accessModeOf } from "../eks/access.ts";
import { AWS_AUTH } from "../reconcile/aws-auth/config-map.ts";
import { AUTH_LISTS, type AuthList, indexOfRow, type Row, rowsIn } from "../reconcile/aws-auth/rows.ts";
import { readClaims } from "../reconcile/inventory.ts";
import { nameInArn, parseArn, samePrincipal, withoutRolePath } from "../values/arn.ts";
import { HawserError } from "../values/failure.ts";

export interface Policy {
  readonly name: string;
  /** Absent for the whole cluster. */
  readonly namespaces?: readonly string[];
}

export interface Entry {
  readonly principal: string;
  readonly type: string;
  readonly username?: string;
  readonly groups: readonly string[];
  readonly policies: readonly Policy[];
  readonly tags?: Readonly<Record<string, string>>;
}

export interface MapRow extends Row {
  readonly list: AuthList;
  /** The specs and constructs that keep this row. */
  readonly owners: readonly string[];
  /** Why the row lets nobody in, if so. */
  readonly inert?: string;
}

/** Who may enter a cluster, by either way. */
export interface ClusterAccess {
  readonly aws: Aws;
  readonly kube: Kube;
  readonly cluster: string;
  readonly mode: AccessMode;
  readonly entries: readonly Entry[];
  readonly rows: readonly MapRow[];
  /** Set if aws-auth counts but could not be read. Entries can still be added, which is the way out of a lockout. */
  readonly unread?: HawserError;
}

export async function readAccess(aws: Aws, cluster: string): Promise<ClusterAccess> {
  const described = await requireCluster(aws, cluster, "Check --region and --profile.");
  const mode = accessModeOf(described.accessConfig?.authenticationMode);
  const kube = connectKube(aws, addressOf(described));
  const known = { aws, kube, cluster, mode, entries: mode === "aws-auth" ? [] : await readEntries(aws, cluster) };
  try {
    return { ...known, rows: mode === "entries" ? [] : await readRows(kube) };
  } catch (error) {
    if (mode === "aws-auth" || !(error instanceof HawserError)) throw error;
    return { ...known, rows: [], unread: error };
  }
}

async function readEntries(aws: Aws, clusterName: string): Promise<Entry[]> {
  const limit = pLimit(4);
  const eks = await aws.eks();
  const principals = await allPages(
    (nextToken) => eks.listAccessEntries({ clusterName, nextToken }),
    (page) => page.accessEntries,
  );
  const entries = await Promise.all(
    principals.sort().map((arn) => limit(() => unlessNotFound(readEntry(aws, clusterName, arn)))),
  );
  return entries.filter((entry) => entry !== undefined);
}

async function readEntry(aws: Aws, clusterName: string, principalArn: string): Promise<Entry> {
  const eks = await aws.eks();
  const { accessEntry = {} } = await eks.describeAccessEntry({ clusterName, principalArn });
  const associated = await allPages(
    (nextToken) => eks.listAssociatedAccessPolicies({ clusterName, principalArn, nextToken }),
    (page) => page.associatedAccessPolicies,
  );
  const policies = associated.map(({ policyArn = "", accessScope }) => ({
    name: nameInArn(policyArn),
    ...(accessScope?.type === "namespace" && { namespaces: accessScope.namespaces ?? [] }),
  }));
  const { type = "STANDARD", username, kubernetesGroups: groups = [], tags } = accessEntry;
  return { principal: principalArn, type, username, groups, policies, tags };
}

async function readRows(kube: Kube): Promise<MapRow[]> {
  const [map, claims] = await Promise.all([kube.get(AWS_AUTH), readClaims(kube)]);
  return AUTH_LISTS.flatMap((list) =>
    rowsIn(map?.data ?? {}, list).map((row, index, rows) => ({
      ...row,
      list,
      owners: claims
        .filter(({ claim }) => claim.type === "aws-auth" && indexOfRow([row], claim.principal) === 0)
        .map(({ owner }) => owner),
      inert: whyInert(list, row, indexOfRow(rows, row.principal) !== index),
    })),
  );
}

function whyInert(list: AuthList, { principal }: Row, shadowed: boolean): string | undefined {
  if (shadowed) return "a later row overrides it";
  if (list === "mapAccounts") return undefined;
  if (!/^(role\/|user\/|federated-user\/|root$)/.test(parseArn(principal)?.resource ?? ""))
    return "it names no role or user";
  return withoutRolePath(principal) === principal ? undefined : "a role's ARN with a path never matches";
}

export function isAdmin(grant: Entry | MapRow): boolean {
  if ("policies" in grant) return grant.policies.some(({ name, namespaces }) => name === ADMIN_POLICY && !namespaces);
  return grant.groups.includes(ADMIN_GROUP);
}

export function isForNodes(grant: Entry | MapRow): boolean {
  return "type" in grant ? grant.type !== "STANDARD" : grant.groups.includes("system:nodes");
}

export function entryFor({ entries }: Pick<ClusterAccess, "entries">, principal: string): Entry | undefined {
  return entries.find((entry) => samePrincipal(entry.principal, principal));
}

/** What decides a login: each entry, and each row that works and that no entry overrides. */
export function grantsInForce(access: ClusterAccess): (Entry | MapRow)[] {
  return [...access.entries, ...access.rows.filter((row) => !row.inert && !entryFor(access, row.principal))];
}
