import { ADMIN_POLICY, TYPES_WITHOUT_POLICIES } from "../../eks/access.ts";
import { type AccessEntry, isComplete, isKnown, itemsOf, known, type Step } from "../../facts/index.ts";
import { nameInArn, samePrincipal } from "../../values/arn.ts";
import { type CheckContext, derived } from "../context.ts";
import { byPrincipal, entriesFor, hasBuiltInRole, honoursEntries, isAnyone, isNodeEntry } from "../derive/access.ts";
import { stepOf, stepsOf } from "../derive/order.ts";
import { clusterSubject, roleName } from "../derive/subjects.ts";
import {
  error,
  lacking,
  passed,
  passedIfRead,
  type Rule,
  subjectOf,
  undecided,
  type Verdict,
  warning,
} from "../rule.ts";

export const accessEntryConflict: Rule = {
  id: "access-entry-conflict",
  summary: "A principal gets two access entries, or an entry or a change of mode is one that EKS forbids",
  symptom: "The apply fails with 409 ResourceInUseException, or EKS refuses the entry.",
  cause:
    "A principal has one entry. EKS itself makes one for the cluster's creator, and for the role of each managed group, Fargate profile and capability, and of Auto Mode's built-in pools. A node's entry takes no policy, and no entry takes a group that starts with system:. A policy needs an entry, and an entry with no policy and no group is a warning. The mode moves only from CONFIG_MAP to API_AND_CONFIG_MAP, and from there to API.",
  fix: "Declare each principal once, and leave out those that EKS maps.",
  delays: "anything",
  judges: ["accessEntries"],
  hides: ["node-role-unmapped"],
  check: (context) => [
    ...judgeMode(context),
    ...stepsOf(context, "access").map((grant) => judgeGrant(context, grant)),
    ...itemsOf(context.facts.accessEntries).map((entry) => judge(context, entry)),
  ],
};

const MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

function judgeMode({ facts: { cluster } }: CheckContext): Verdict[] {
  const [from, to] = [known(cluster?.previous?.authenticationMode), known(cluster?.authenticationMode)];
  if (!cluster || !from || !to || from === to) return [];
  const move = MODES.indexOf(to) - MODES.indexOf(from);
  if (move === 1) return [passed(clusterSubject(cluster))];
  return [
    error(
      clusterSubject(cluster),
      `EKS refuses to change its authentication mode from ${from} to ${to}.`,
      move < 0 ? `Keep ${from}.` : "Apply API_AND_CONFIG_MAP first.",
    ),
  ];
}

/** A policy is given to an entry, and does not make one. */
function judgeGrant(context: CheckContext, { id, location, principal }: Step): Verdict {
  const { cluster, accessEntries } = context.facts;
  const subject = { name: id, location };
  if (!isKnown(principal)) return undecided(subject, lacking(principal, "whom an access policy is for"));
  if (entriesFor(context)(principal)[0] || usersOfRole(context)(principal)[0] || hasBuiltInRole(context, principal))
    return passed(subject);
  const creator = cluster?.creatorIsAdmin === false ? null : known(cluster?.creator);
  if (creator && samePrincipal(creator, principal)) return passed(subject);
  const showsAll =
    isComplete(accessEntries) && !itemsOf(accessEntries).some((entry) => isAnyone(context, entry.principal));
  if (cluster?.stage !== "planned" || creator === undefined || !showsAll)
    return undecided(subject, "An access policy is for a principal whose entry the input does not show.");
  return error(
    subject,
    `It gives a policy to ${principal}, which has no access entry.`,
    "Add an entry for that principal, and take principal_arn from it.",
  );
}

/** Auto Mode's type, EC2, does take a policy. */

const usersOfRole = derived(({ facts: { nodeGroups, fargateProfiles, capabilities } }) => {
  const managed = itemsOf(nodeGroups).filter((group) => group.type === "managed");
  return byPrincipal([...managed, ...itemsOf(fargateProfiles), ...itemsOf(capabilities)], (user) => user.role);
});

function judge(context: CheckContext, entry: AccessEntry): Verdict {
  const arn = entry.principal;
  if (!isKnown(arn))
    return undecided({ name: "access entry", location: entry.location }, lacking(arn, "an access entry's principal"));
  const subject = subjectOf(entry, "access entry", nameInArn(arn), [roleName(arn)]);
  if (!honoursEntries(context)) {
    return error(
      subject,
      "The cluster is in CONFIG_MAP mode, which has no access entries.",
      "Set the authentication mode to API_AND_CONFIG_MAP.",
    );
  }
  if (TYPES_WITHOUT_POLICIES.includes(entry.type) && itemsOf(entry.policies).length > 0) {
    return error(
      subject,
      `It has an access policy, which an entry of type ${entry.type} cannot have.`,
      "Remove the policy association.",
    );
  }
  if (entry.stage !== "planned") return passed(subject);
  const { accessEntries, nodeGroups, fargateProfiles } = context.facts;
  const reserved = isNodeEntry(entry) ? undefined : known(entry.groups)?.find((group) => group.startsWith("system:"));
  if (reserved)
    return error(
      subject,
      `EKS refuses the group ${reserved} in an entry.`,
      `Use an access policy, such as ${ADMIN_POLICY}.`,
    );
  const rival = rivalOf(context, entry, arn);
  if (rival) return error(subject, `${rival}, and a principal can have only one.`, "Remove this entry.");
  // In Terraform a policy is a resource of its own, which is easily left out.
  if (stepOf(context, entry) && givesNothing(entry)) {
    const message = "It has no access policy and no group, so it may do nothing unless RBAC names its user.";
    return warning(
      subject,
      message,
      "Associate an access policy with it. In terraform-aws-eks the key is policy_associations.",
    );
  }
  return passedIfRead(subject, accessEntries, nodeGroups, fargateProfiles);
}

function givesNothing(entry: AccessEntry): boolean {
  return (
    !isNodeEntry(entry) &&
    known(entry.groups)?.length === 0 &&
    isComplete(entry.policies) &&
    itemsOf(entry.policies).length === 0
  );
}

function rivalOf(context: CheckContext, entry: AccessEntry, arn: string): string | undefined {
  const { cluster } = context.facts;
  const same = entriesFor(context)(arn);
  const first = same.find((other) => other.stage !== "planned") ?? same[0];
  if (first && first !== entry) return `${first.location?.address ?? "Another entry"} is for the same principal`;
  if (cluster?.creatorIsAdmin === true && isKnown(cluster.creator) && samePrincipal(cluster.creator, arn)) {
    return "EKS makes an entry for this principal, which creates the cluster";
  }
  if (hasBuiltInRole(context, arn)) return "EKS makes an entry for this role, which Auto Mode's built-in pools have";
  // EKS uses an entry that is there before the group.
  const user = usersOfRole(context)(arn).find(({ waitsFor }) => !itemsOf(waitsFor).includes(entry.id));
  return user && `EKS makes an entry for this role when it creates ${user.name}`;
}
