import { ADMIN_GROUP, ADMIN_POLICY } from "../eks/access.ts";
import type { Row } from "../reconcile/aws-auth/rows.ts";
import type { Entry } from "./access.ts";
import { isAccount } from "./principals.ts";

const NODE_GROUPS = ["system:bootstrappers", "system:nodes", "system:node-proxier", "eks:kube-proxy-windows"];
const RESERVED = /^(system|eks|aws|amazon|iam):/;

/** The entry that gives the same rights as a row, or the reason why EKS would take none. */
export function entryLike(row: Row): Entry | string {
  const { principal, username } = row;
  if (isAccount(principal)) return "an entry cannot name a whole account";
  if (row.groups.includes("system:nodes")) return nodeEntryLike(row);
  // Every login is in system:authenticated anyway.
  const groups = row.groups.filter((group) => group !== ADMIN_GROUP && group !== "system:authenticated");
  const reserved = [username, ...groups].find((name) => RESERVED.test(name));
  if (reserved) return `an entry cannot use the reserved name ${reserved}`;
  if (/^[^:]*\{\{SessionName/.test(username)) return `an entry needs a colon before the session's name in ${username}`;
  const policies = row.groups.includes(ADMIN_GROUP) ? [{ name: ADMIN_POLICY }] : [];
  return { principal, type: "STANDARD", username: username || undefined, groups, policies };
}

function nodeEntryLike({ principal, username, groups }: Row): Entry | string {
  const extra = groups.find((group) => !NODE_GROUPS.includes(group));
  if (extra) return `an entry for nodes cannot carry the group ${extra}`;
  const entry = (type: string): Entry => ({ principal, type, groups: [], policies: [] });
  if (groups.includes("eks:kube-proxy-windows")) return entry("EC2_WINDOWS");
  if (username === "system:node:{{EC2PrivateDNSName}}") return entry("EC2_LINUX");
  if (username !== "system:node:{{SessionName}}") return `no type of entry gives nodes the name ${username}`;
  if (groups.includes("system:node-proxier")) return entry("FARGATE_LINUX");
  return "its nodes are named by session, which takes an entry of type EC2 or HYBRID_LINUX; create the right one";
}
