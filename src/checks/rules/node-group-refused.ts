import { type GroupSetting, itemsOf, known, type NodeGroup, type TemplateSetting } from "../../facts/index.ts";
import { groupSubject } from "../derive/subjects.ts";
import { error, lacking, passed, type Rule, undecided, type Verdict, worstOf } from "../rule.ts";

export const nodeGroupRefused: Rule = {
  id: "node-group-refused",
  summary: "EKS refuses a managed group's settings",
  symptom: "The cluster is built, and then creating or updating the group fails with InvalidParameterException.",
  cause:
    "With a launch template, the disk size and SSH access belong in the template, and instance types in only one of the two. A template that names an image rules out an AMI type and a version, and no template may name an instance profile or a subnet. The desired size must lie between the minimum and the maximum, also where the code ignores changes to it.",
  fix: "Keep each setting in the one place where EKS takes it.",
  delays: "its subject",
  judges: [],
  check: ({ facts }) =>
    itemsOf(facts.nodeGroups)
      .filter(({ request }) => request)
      .map((group) => worstOf(groupSubject(group), [judgeSize(group), ...judgeTemplate(group)])),
};

function judgeSize(group: NodeGroup): Verdict {
  const subject = groupSubject(group);
  const size = known(group.size);
  if (!size) return undecided(subject, lacking(group.size, "the group's size"));
  const { min, max, desired = min } = size;
  if (min <= desired && desired <= max) return passed(subject);
  return error(
    subject,
    `Its desired size ${desired} is not between its minimum ${min} and its maximum ${max}.`,
    group.stage === "planned"
      ? "Correct its sizes."
      : 'If the code ignores changes to the desired size, set it first with "aws eks update-nodegroup-config".',
  );
}

/**
 * Each setting of a group, and that of a template which rules it out. With none, any template does.
 * https://docs.aws.amazon.com/eks/latest/userguide/launch-templates.html
 */
const RULED_OUT: Readonly<Record<GroupSetting, TemplateSetting | undefined>> = {
  "disk size": undefined,
  "remote access": undefined,
  "instance types": "instance type",
  "AMI type": "image",
  version: "image",
  "release version": "image",
};

function judgeTemplate(group: NodeGroup): Verdict[] {
  const subject = groupSubject(group);
  const { own = [], template } = group.request ?? {};
  if (!template) return [];
  const ofGroup = own.flatMap((setting) => {
    const rival = RULED_OUT[setting];
    if (rival && !template.includes(rival)) return [];
    const message = `It sets its ${setting} beside a launch template${rival ? ` that names an ${rival}` : ""}, which EKS refuses.`;
    return error(
      subject,
      message,
      rival ? `Remove the group's ${setting}, or the template's ${rival}.` : "Set that in the launch template instead.",
    );
  });
  const ofTemplate = template
    .filter((setting) => setting === "instance profile" || setting === "subnet")
    .map((setting) =>
      error(
        subject,
        `Its launch template sets the ${setting}, which EKS refuses.`,
        "Remove it: EKS takes the role and the subnets from the group.",
      ),
    );
  return [...ofGroup, ...ofTemplate];
}
