import type { AccessMode } from "../eks/access.ts";
import { type ClusterAccess, type Entry, entryFor, isAdmin, isForNodes, type MapRow, type Policy } from "./access.ts";

export interface Grant {
  readonly principal: string;
  readonly source: "entry" | "aws-auth";
  readonly kind: "admin" | "nodes" | "other";
  readonly username?: string;
  readonly groups: readonly string[];
  readonly policies: readonly Policy[];
  /** The specs and constructs that keep this row of aws-auth. */
  readonly owners?: readonly string[];
  /** Why this row has no effect, if it has none. */
  readonly ignored?: string;
}

export interface AccessListing {
  readonly cluster: string;
  readonly mode: AccessMode;
  readonly grants: readonly Grant[];
  /** Why aws-auth is missing from the list, if it is. */
  readonly unread?: string;
}

export function listAccess(access: ClusterAccess): AccessListing {
  const common = (grant: Entry | MapRow, source: Grant["source"]): Omit<Grant, "policies"> => ({
    principal: grant.principal,
    source,
    kind: isForNodes(grant) ? "nodes" : isAdmin(grant) ? "admin" : "other",
    username: grant.username || undefined,
    groups: grant.groups,
  });
  const grants = [
    ...access.entries.map((entry) => ({ ...common(entry, "entry"), policies: entry.policies })),
    ...access.rows.map((row) => ({
      ...common(row, "aws-auth"),
      policies: [],
      owners: row.owners,
      ignored: row.inert ?? (entryFor(access, row.principal) && "an access entry overrides it"),
    })),
  ];
  return { cluster: access.cluster, mode: access.mode, grants, unread: access.unread?.message };
}
