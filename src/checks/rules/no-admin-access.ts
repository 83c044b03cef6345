import { ADMIN_GROUP, ADMIN_POLICY } from "../../eks/access.ts";
import {
  type AccessEntry,
  type Cluster,
  type Facts,
  isComplete,
  isKnown,
  itemsOf,
  known,
  unreadIn,
} from "../../facts/index.ts";
import { withoutRolePath } from "../../values/arn.ts";
import type { CheckContext } from "../context.ts";
import {
  ANY_ADMIN,
  accessGap,
  entriesFor,
  finalRows,
  honoursAwsAuth,
  honoursEntries,
  isNodeEntry,
  isNodeRow,
} from "../derive/access.ts";
import { clusterSubject } from "../derive/subjects.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict, warning } from "../rule.ts";

export const noAdminAccess: Rule = {
  id: "no-admin-access",
  summary: "No principal is an administrator of the cluster",
  symptom: "Everyone is Unauthorized or Forbidden on a new cluster.",
  cause:
    "The creator's admin access is off, and no access entry or aws-auth row that the authentication mode honours grants it to anyone else. It is a warning where an entry can be added later and the input writes nothing to Kubernetes.",
  fix: `Give a principal an access entry with ${ADMIN_POLICY} for the whole cluster, or a row with ${ADMIN_GROUP}.`,
  delays: "nothing",
  judges: [],
  check: (context) => (context.facts.cluster ? [judge(context, context.facts.cluster)] : []),
};

function judge(context: CheckContext, cluster: Cluster): Verdict {
  const subject = { ...clusterSubject(cluster), concerns: [ANY_ADMIN] };
  const entries = honoursEntries(context)
    ? itemsOf(context.facts.accessEntries).filter((entry) => !isNodeEntry(entry))
    : [];
  const rows = (honoursAwsAuth(context) ? finalRows(context) : []).filter(
    (row) => row.arn && withoutRolePath(row.arn) === row.arn && !isNodeRow(row) && !entriesFor(context)(row.arn)[0],
  );
  if (cluster.creatorIsAdmin === true || entries.some(isAdmin)) return passed(subject);
  // An entry overrides a row.
  if (rows.some((row) => row.groups.includes(ADMIN_GROUP))) return passedIfRead(subject, context.facts.accessEntries);
  if (!isKnown(cluster.creatorIsAdmin))
    return undecided(subject, lacking(cluster.creatorIsAdmin, "who created the cluster"));
  const gap = accessGap(context);
  if (gap) return undecided(subject, gap);
  if (entries.some((entry) => !isComplete(entry.policies)))
    return undecided(subject, lacking(unreadIn(...entries.map(({ policies }) => policies)), "every entry's policies"));
  // On a cluster that exists, RBAC may already bind a group to cluster-admin. On a new one nobody could bind it.
  const hasGroups = [...entries, ...rows].some(({ groups }) => known(groups)?.length);
  if (hasGroups && cluster.stage !== "planned")
    return undecided(subject, "RBAC may make a mapped group an administrator.");
  // An entry can be added later, so the apply fails only if it must itself enter the cluster.
  const canWait = (cluster.stage ?? "live") !== "live" && honoursEntries(context) && !writesObjects(context.facts);
  return (canWait ? warning : error)(
    subject,
    "Its creator gets no access, and nobody else is made an administrator.",
    honoursEntries(context)
      ? `Give a principal an access entry with ${ADMIN_POLICY} for the whole cluster.`
      : "Let its creator keep admin access, so that someone can write aws-auth.",
  );
}

function writesObjects({ kubernetesProviders, awsAuth, workloads, serviceAccounts, storageClasses }: Facts): boolean {
  return [kubernetesProviders, awsAuth, workloads, serviceAccounts, storageClasses].some(
    (listing) => itemsOf<unknown>(listing).length > 0,
  );
}

function isAdmin(entry: AccessEntry): boolean {
  return itemsOf(entry.policies).some(({ name, scope }) => scope === "cluster" && name.endsWith(ADMIN_POLICY));
}
