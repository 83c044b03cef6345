import { unlessNotFound } from "../clients/aws/errors.ts";
import { AUTH_LISTS, type AuthData, withoutRows } from "../reconcile/aws-auth/rows.ts";
import { principalOfCaller, samePrincipal } from "../values/arn.ts";
import { HawserError } from "../values/failure.ts";
import { type ClusterAccess, entryFor, grantsInForce, isAdmin, isForNodes } from "./access.ts";
import { type AccessPlan, type Edit, mapEdit } from "./edits.ts";
import { nodesUsing } from "./node-roles.ts";
import { arnInIam, parsePrincipal } from "./principals.ts";

/** Takes the principal out of both aws-auth and the entries: with only its entry gone, its row would count again. */
export async function planRemoval(access: ClusterAccess, text: string): Promise<AccessPlan> {
  if (access.unread) throw access.unread;
  // A mistaken row, such as one for an instance profile, can be named as it stands.
  const principal = text && access.rows.some((row) => row.principal === text) ? text : parsePrincipal(text);
  const { aws, cluster } = access;
  const named = (grant: { readonly principal: string }): boolean => samePrincipal(grant.principal, principal);
  const entry = entryFor(access, principal);
  const rows = access.rows.filter(named);
  if (!entry && rows.length === 0) return { edits: [], notes: [`${principal} has no entry and no row in ${cluster}.`] };

  const grants = grantsInForce(access);
  if (grants.filter(named).some(isAdmin)) await requireOtherAdmin(access, principal);
  const user = grants.filter(named).some(isForNodes) && (await nodesUsing(access, principal));
  if (user)
    throw new HawserError(
      "operation",
      `${principal} is the role of ${user}, which would be cut off. Remove those nodes first.`,
    );

  const edits: Edit[] = [];
  const without = (data: AuthData): AuthData => AUTH_LISTS.reduce((rest, list) => withoutRows(rest, list, named), data);
  // The row goes first, while a caller who removes their own entry can still reach it.
  if (rows.length > 0) edits.push(mapEdit(access, `remove ${principal} from aws-auth`, without));
  if (entry) {
    const target = { clusterName: cluster, principalArn: entry.principal };
    const make = async (): Promise<unknown> => unlessNotFound((await aws.eks()).deleteAccessEntry(target));
    edits.push({ description: `delete the access entry of ${entry.principal}`, make });
  }
  const owners = [...new Set(rows.flatMap((row) => row.owners))];
  const own = samePrincipal(principalOfCaller((await aws.caller()).arn), principal);
  const notes = [
    ...owners.map((owner) => `The next apply of ${owner} will put this row back: remove it there too.`),
    ...(own ? ["This is the identity that you are using now."] : []),
  ];
  return { edits, notes };
}

/** An administrator whose role has been deleted is none. */
async function requireOtherAdmin(access: ClusterAccess, principal: string): Promise<void> {
  for (const other of grantsInForce(access).filter(isAdmin)) {
    if (!samePrincipal(other.principal, principal) && (await arnInIam(access.aws, other.principal))) return;
  }
  throw new HawserError(
    "operation",
    `${principal} is the last administrator of ${access.cluster}. Add another first, with \`hawser auth add ARN --admin\`.`,
  );
}
