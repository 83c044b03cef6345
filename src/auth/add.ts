import { isDeepStrictEqual } from "node:util";
import { ADMIN_GROUP, defaultUsername, isRoleArn, nodeRow } from "../eks/access.ts";
import { describeLogin } from "../reconcile/aws-auth/merge.ts";
import { type AuthData, indexOfRow, type Login, rowsIn, withoutRows, withRow } from "../reconcile/aws-auth/rows.ts";
import { samePrincipal, withoutRolePath } from "../values/arn.ts";
import { HawserError } from "../values/failure.ts";
import { type ClusterAccess, type Entry, entryFor, isForNodes, type MapRow, type Policy } from "./access.ts";
import { type AccessPlan, entryEdit, mapEdit } from "./edits.ts";
import { arnInIam, isAccount } from "./principals.ts";
import { entryLike } from "./translate.ts";

export interface Addition {
  readonly principal: string;
  readonly admin?: boolean;
  readonly nodes?: boolean;
  readonly username?: string;
  readonly groups: readonly string[];
  readonly policies: readonly Policy[];
  /** By default, entries wherever the cluster has them. */
  readonly to?: "entries" | "aws-auth";
}

/** Adds to what the principal already has, so that it can never lock anyone out. */
export async function planAddition(access: ClusterAccess, addition: Addition): Promise<AccessPlan> {
  const { cluster, mode } = access;
  const { principal, nodes, to = mode === "aws-auth" || isAccount(principal) ? "aws-auth" : "entries" } = addition;
  if (mode !== "both" && mode !== to) {
    const cure = to === "entries" ? "Run `hawser auth migrate --to both` first." : "Give a role or user an entry.";
    throw new HawserError("input", `Cluster ${cluster} does not use ${to}. ${cure}`);
  }
  if (nodes && !isRoleArn(principal)) throw new HawserError("input", `Nodes run as a role, and ${principal} is none.`);
  const present = entryFor(access, principal) ?? rowFor(access, principal);
  if (present && isForNodes(present) !== Boolean(nodes || addition.groups.includes("system:nodes"))) {
    const as = isForNodes(present) ? "nodes" : "people or programs";
    throw new HawserError("operation", `${principal} is already let in for ${as}. One role cannot serve both.`);
  }
  return to === "entries" ? toEntries(access, addition) : toAwsAuth(access, addition);
}

function toAwsAuth(access: ClusterAccess, addition: Addition): AccessPlan {
  if (access.unread) throw access.unread;
  if (addition.policies.length > 0) {
    throw new HawserError("input", "Access policies need an access entry. In aws-auth, use --admin or --group.");
  }
  const principal = withoutRolePath(addition.principal);
  const list = isAccount(principal) ? "mapAccounts" : isRoleArn(principal) ? "mapRoles" : "mapUsers";
  const old = rowFor(access, principal);
  const login = loginFor(addition, old);
  const notes = entryFor(access, principal) ? [`${principal} has an access entry, which overrides this row.`] : [];
  if (old && isDeepStrictEqual(login, { username: old.username, groups: old.groups })) return { edits: [], notes };
  const change = (data: AuthData): AuthData => {
    const rows = rowsIn(data, list);
    const last = indexOfRow(rows, principal);
    const tidy = withoutRows(data, list, (row, index) => index !== last && samePrincipal(row.principal, principal));
    return withRow(tidy, list, { ...loginFor(addition, rows[last]), principal });
  };
  const description = `map ${principal} in aws-auth${list === "mapAccounts" ? "" : ` as ${describeLogin(login)}`}`;
  const kept = (old?.owners ?? []).map(
    (owner) => `The next apply of ${owner} will undo this: change it there instead.`,
  );
  return { edits: [mapEdit(access, description, change)], notes: [...notes, ...kept] };
}

async function toEntries(access: ClusterAccess, addition: Addition): Promise<AccessPlan> {
  const existing = entryFor(access, addition.principal);
  const principal = existing?.principal ?? (await arnInIam(access.aws, addition.principal));
  if (!principal) throw new HawserError("operation", `${addition.principal} does not exist in IAM. Create it first.`);
  if (existing && isForNodes(existing)) return { edits: [], notes: [] };
  // A new entry overrides the principal's row, so it takes over the row's rights.
  const base = existing ? { username: "", groups: existing.groups } : rowFor(access, principal);
  const login = loginFor(addition, base ?? { username: "", groups: [] });
  const like = entryLike({ ...login, principal });
  if (typeof like === "string") throw new HawserError("input", `${principal} cannot get this entry: ${like}.`);
  const policies = widened([...(existing?.policies ?? []), ...like.policies, ...addition.policies]);
  const entry: Entry = { ...existing, ...like, username: like.username ?? existing?.username, policies };
  const notes = access.unread ? ["aws-auth could not be read. This entry overrides any row there for it."] : [];
  return { edits: isDeepStrictEqual(entry, existing) ? [] : [entryEdit(access, entry, existing)], notes };
}

function loginFor({ principal, admin, nodes, username, groups }: Addition, old: Login | undefined): Login {
  if (isAccount(principal)) return { username: "", groups: [] };
  const base = nodes ? nodeRow(principal) : { username: defaultUsername(principal), groups: [] };
  return {
    username: username ?? (nodes ? old?.username || base.username : (old?.username ?? base.username)),
    groups: [...new Set([...(old?.groups ?? []), ...base.groups, ...(admin ? [ADMIN_GROUP] : []), ...groups])],
  };
}

/** Associating a policy again replaces its scope, so each gets all the scopes that it had or is given. */
function widened(policies: readonly Policy[]): Policy[] {
  return [...new Set(policies.map(({ name }) => name))].map((name) => {
    const scopes = policies.filter((policy) => policy.name === name).map(({ namespaces }) => namespaces);
    return scopes.includes(undefined)
      ? { name }
      : { name, namespaces: [...new Set(scopes.flatMap((one) => one ?? []))] };
  });
}

function rowFor({ rows }: ClusterAccess, principal: string): MapRow | undefined {
  return rows.find((row) => !row.inert && samePrincipal(row.principal, principal));
}
