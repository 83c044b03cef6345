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
import { error, lacking, passed, type Rule, undecided, type Verdict } from "../rule.ts";

export const nodeRoleUnmapped: Rule = {
  id: "node-role-unmapped",
  summary: "A node role has no access entry or aws-auth row that the cluster honours",
  symptom: "Nodes never join, and the kubelet logs Unauthorized.",
  cause:
    "EKS maps the role of a managed group when it creates the group, but never that of a self-managed one. API mode ignores aws-auth, CONFIG_MAP mode has no entries, and an entry overrides a row.",
  fix: "Give the role an access entry of type EC2_LINUX or EC2_WINDOWS, or a node row in aws-auth.",
  hides: ["addon-cannot-schedule"],
  check: (scene) => (scene.facts.cluster ? itemsOf(scene.facts.nodeGroups).map((group) => judge(scene, group)) : []),
};

function isMappedByEks(group: NodeGroup): boolean {
  return group.type === "managed" && (group.stage ?? "live") !== "live";
}

const rolesMappedByEks = derived(
  (scene) =>
    new Set(
      itemsOf(scene.facts.nodeGroups)
        .filter(isMappedByEks)
        .map(({ role }) => role),
    ),
);

/** The principals of the node mappings that the mode honours. */
const mappedPrincipals = derived((scene) => [
  ...(honoursEntries(scene)
    ? itemsOf(scene.facts.accessEntries)
        .filter(isNodeEntry)
        .map((entry) => entry.principal)
    : []),
  ...(honoursAwsAuth(scene)
    ? finalRows(scene)
        .filter(isNodeRow)
        .map((row) => row.arn ?? "")
    : []),
]);

const mayMapAnyone = derived((scene) => mappedPrincipals(scene).some((arn) => isAnyone(scene, arn)));

/** Whether the only doubt is text of aws-auth that is not known yet, and that text is built without this role. */
function isLeftOut(scene: CheckContext, role: string): boolean {
  const { awsAuth, accessEntries } = scene.facts;
  if (!isComplete(awsAuth) || (honoursEntries(scene) && !isComplete(accessEntries))) return false;
  return itemsOf(awsAuth).every(
    ({ mapRoles, builtFrom }) => isKnown(mapRoles) || (isComplete(builtFrom) && !itemsOf(builtFrom).includes(role)),
  );
}

function judge(scene: CheckContext, group: NodeGroup): Verdict {
  const { role } = group;
  const subject = groupSubject(group, [ANY_NODE_ROW, ...(typeof role === "string" ? [roleName(role)] : [])]);
  if (isMappedByEks(group)) return passed(subject);
  if (role === null)
    return error(subject, "Its instances have no role.", "Give its launch template an instance profile.");
  if (!isKnown(role) || isAnyone(scene, role)) return undecided(subject, lacking(role, "the nodes' role"));

  const type = known(group.image?.family) === "windows" ? "EC2_WINDOWS" : "EC2_LINUX";
  const entries = entriesFor(scene)(role);
  if (entries.some(isNodeEntry) || rolesMappedByEks(scene).has(role)) return passed(subject);
  if (entries.length > 0) {
    return error(
      subject,
      `The access entry of its ${roleName(role)} is of type STANDARD, which is not for nodes.`,
      `Make the entry again with the type ${type}.`,
    );
  }
  const hasRow = rowsFor(scene)(role).length > 0;
  if (hasRow && honoursAwsAuth(scene)) return passed(subject);
  const gap = isLeftOut(scene, role) ? undefined : accessGap(scene);
  if (gap || mayMapAnyone(scene))
    return undecided(subject, gap ?? "A node mapping names a role that is not known yet.");

  const lacks = [
    ...(honoursEntries(scene) ? ["no access entry"] : []),
    ...(honoursAwsAuth(scene) ? ["no row in aws-auth"] : []),
  ];
  return error(
    subject,
    `Its ${roleName(role)} has ${lacks.join(" and ")}${hasRow ? ", and API mode ignores its row in aws-auth" : ""}.`,
    honoursEntries(scene)
      ? `Give the role an access entry of type ${type}.`
      : "Add the role to mapRoles, with the username system:node:{{EC2PrivateDNSName}} and the groups system:bootstrappers and system:nodes.",
  );
}
