import { itemsOf, known, type NodeGroup, Unknown } from "../../facts/index.ts";
import { groupSubject } from "../derive/subjects.ts";
import { error, passed, type Rule, undecided, type Verdict, warning } from "../rule.ts";

export const launchRefused: Rule = {
  id: "launch-refused",
  summary: "EC2 refuses to launch a group's instances",
  symptom: "The group stays short of nodes, and a managed one fails to create.",
  cause:
    "The account's quota is used up, as that for GPUs is in a new account, a policy forbids the launch, or the template names something that is gone. Only the Auto Scaling group's activities say so. What a retry may cure, such as a zone with no capacity, is a warning.",
  fix: "Raise the quota, correct the template, or give the group more instance types and zones.",
  delays: "anything",
  judges: ["nodeGroups"],
  hides: ["addon-cannot-schedule"],
  check: (context) =>
    itemsOf(context.facts.nodeGroups)
      .filter(({ launchFailure }) => launchFailure !== undefined)
      .map(judge),
};

/** The refusals that no retry cures, by the words of EC2, each with its fix. */
const LASTING: ReadonlyArray<readonly [RegExp, string]> = [
  [/vCPU limit|spot instance count exceeded/i, "Ask for a higher EC2 quota in Service Quotas, or shrink the group."],
  [/Free Tier/i, "Move the account to a paid plan, or use a type that the free one allows."],
  [/not authorized/i, "Look for the service control policy that forbids this launch, and meet its condition."],
  [/does not exist|architecture|InvalidKMSKey/, "Correct the launch template, or the thing that it names."],
];

/** A denial ends in a long encoded message. */
const LONGEST_QUOTE = 400;

function judge(group: NodeGroup): Verdict {
  const { launchFailure: failure, securityGroups, subnets } = group;
  const subject = groupSubject(group, [
    ...(known(securityGroups) ?? []).map((id) => `security group ${id}`),
    ...(known(subnets) ?? []).map((id) => `subnet ${id}`),
  ]);
  if (failure instanceof Unknown) return undecided(subject, failure);
  if (!failure) return passed(subject);
  const quoted = failure.slice(0, LONGEST_QUOTE).replace(/\.$/, "");
  const message = `It is short of instances, and its last launch failed: "${quoted}".`;
  const fix = LASTING.find(([words]) => words.test(failure))?.[1];
  return fix
    ? error(subject, message, fix)
    : warning(subject, message, "Auto Scaling tries again. If it lasts, give the group more instance types or zones.");
}
