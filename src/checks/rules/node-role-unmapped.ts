import { isComplete, isKnown, itemsOf, known, type NodeGroup } from "../../facts/index.ts";
import { type CheckContext, derived } from "../context.ts";
import {
  ANY_NODE_ROW,
  accessGap,
  entriesFor,
  finalRows,
  honoursAwsAuth,
  honoursEntries,
  isAnyone,
  isNodeEntry,
  isNodeRow,
  rowsFor,
} from "../derive/access.ts";
import { groupSubject, roleName } from "../derive/subjects.ts";
import { error, lacking, passed, passedIfRead, type Rule, undecided, type Verdict } from "../rule.ts";

export const nodeRoleUnmapped: Rule = {
  id: "node-role-unmapped",
  summary: "A node role has no access entry or aws-auth row that the cluster honours",
  symptom: "Nodes never join, and the kubelet logs Unauthorized.",
  cause:
    "EKS maps the role of a managed group when it creates the group, but never that of a self-managed one. API mode ignores aws-auth, CONFIG_MAP mode has no entries, and an entry overrides a row.",
  fix: "Give the role an access entry of type EC2_LINUX or EC2_WINDOWS, or a node row in aws-auth.",
  delays: "anything",
  judges: ["nodeGroups"],
  hides: ["addon-cannot-schedule"],
  check: (context) =>
    context.facts.cluster ? itemsOf(context.facts.nodeGroups).map((group) => judge(context, group)) : [],
};

function isMappedByEks(group: NodeGroup): boolean {
  return group.type === "managed" && (group.stage ?? "live") !== "live";
}

const rolesMappedByEks = derived(
  (context) =>
    new Set(
      itemsOf(context.facts.nodeGroups)
        .filter(isMappedByEks)
        .map(({ role }) => role),
    ),
);

/** The principals of the node mappings that the mode honours. */
const mappedPrincipals = derived((context) => [
  ...(honoursEntries(context)
    ? itemsOf(context.facts.accessEntries)
        .filter(isNodeEntry)
        .map((entry) => entry.principal)
    : []),
  ...(honoursAwsAuth(context)
    ? finalRows(context)
        .filter(isNodeRow)
        .map((row) => row.arn ?? "")
    : []),
]);

const mayMapAnyone = derived((context) => mappedPrincipals(context).some((arn) => isAnyone(context, arn)));

/** Whether the only doubt is text of aws-auth that is not known yet, and that text is built without this role. */
function isLeftOut(context: CheckContext, role: string): boolean {
  const { awsAuth, accessEntries } = context.facts;
  if (!isComplete(awsAuth) || (honoursEntries(context) && !isComplete(accessEntries))) return false;
  return itemsOf(awsAuth).every(
    ({ mapRoles, builtFrom }) => isKnown(mapRoles) || (isComplete(builtFrom) && !itemsOf(builtFrom).includes(role)),
  );
}

function judge(context: CheckContext, group: NodeGroup): Verdict {
  const { role } = group;
  const subject = groupSubject(group, [ANY_NODE_ROW, ...(typeof role === "string" ? [roleName(role)] : [])]);
  if (isMappedByEks(group)) return passed(subject);
  if (role === null)
    return error(subject, "Its instances have no role.", "Give its launch template an instance profile.");
  if (!isKnown(role) || isAnyone(context, role)) return undecided(subject, lacking(role, "the nodes' role"));

  const type = known(group.image?.family) === "windows" ? "EC2_WINDOWS" : "EC2_LINUX";
  const entries = entriesFor(context)(role);
  if (entries.some(isNodeEntry) || rolesMappedByEks(context).has(role)) return passed(subject);
  if (entries.length > 0) {
    return error(
      subject,
      `The access entry of its ${roleName(role)} is of type STANDARD, which is not for nodes.`,
      `Make the entry again with the type ${type}.`,
    );
  }
  const hasRow = rowsFor(context)(role).length > 0;
  if (hasRow && honoursAwsAuth(context)) return passedIfRead(subject, context.facts.accessEntries);
  const gap = isLeftOut(context, role) ? undefined : accessGap(context);
  if (gap || mayMapAnyone(context))
    return undecided(subject, gap ?? "A node mapping names a role that is not known yet.");

  const lacks = [
    ...(honoursEntries(context) ? ["no access entry"] : []),
    ...(honoursAwsAuth(context) ? ["no row in aws-auth"] : []),
  ];
  return error(
    subject,
    `Its ${roleName(role)} has ${lacks.join(" and ")}${hasRow ? ", and API mode ignores its row in aws-auth" : ""}.`,
    honoursEntries(context)
      ? `Give the role an access entry of type ${type}.`
      : "Add the role to mapRoles, with the username system:node:{{EC2PrivateDNSName}} and the groups system:bootstrappers and system:nodes.",
  );
}
