import { type AccessEntry, type AwsAuthRow, isKnown, isPending, itemsOf } from "../../facts/index.ts";
import { nameInArn, parseArn, principalOfCaller, withoutRolePath } from "../../values/arn.ts";
import type { CheckContext } from "../context.ts";
import {
  ANY_ADMIN,
  ANY_NODE_ROW,
  awsAuthSubject,
  entriesFor,
  finalRows,
  honoursAwsAuth,
  isNodeEntry,
  isNodeRow,
  roleNamed,
  rowsFor,
} from "../derive/access.ts";
import { roleName } from "../derive/subjects.ts";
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

export const principalArnForm: Rule = {
  id: "principal-arn-form",
  summary: "A principal's ARN is in a form that never matches",
  symptom: "A role that looks mapped is Unauthorized.",
  cause:
    "aws-auth compares a role's ARN without its path, and never matches an instance profile, an STS session, a group or a placeholder. An access entry is the other way round: it needs the role's whole ARN, path included.",
  fix: "Use the role's ARN: without the path in aws-auth, and with it in an access entry.",
  delays: "anything",
  judges: ["awsAuth", "accessEntries"],
  hides: ["node-role-unmapped", "no-admin-access", "addon-cannot-schedule", "aws-auth-ownership"],
  check: (context) => [
    ...finalRows(context).flatMap((row) => (row.arn ? judgeRow(context, row, row.arn) : [])),
    ...itemsOf(context.facts.awsAuth).flatMap(({ builtFrom, location }) =>
      // A role's path may yet be cut out of the text, but nothing makes a role of an instance profile.
      itemsOf(builtFrom)
        .filter((arn) => arn.includes(":instance-profile/"))
        .map((arn) => judgeRow(context, { groups: ["system:nodes"], location }, arn)),
    ),
    ...itemsOf(context.facts.accessEntries).map((entry) => judgeEntry(context, entry)),
  ],
};

interface Slip {
  readonly message: string;
  readonly fix: string;
}

function slipOf(arn: string): Slip | undefined {
  const parts = parseArn(arn);
  if (!parts) return isPending(arn) ? undefined : { message: "is not an ARN", fix: "Use the ARN of a role or a user." };
  if (parts.resource.startsWith("instance-profile/")) {
    return { message: "is an instance profile, not a role", fix: "Use the ARN of the role in that instance profile." };
  }
  if (parts.resource.startsWith("assumed-role/")) {
    return { message: "is an STS session, not a role", fix: `Use ${principalOfCaller(`${arn}/`)}.` };
  }
  if (!/^((role|user|federated-user)\/|root$|«)/.test(parts.resource)) {
    return {
      message: "is not a role or a user",
      fix: "Use the ARN of a role or a user. For nodes, that is their role's.",
    };
  }
  const hasAccount = /^\d{12}$/.test(parts.account) || isPending(parts.account);
  return hasAccount ? undefined : { message: "has an account that is not 12 digits", fix: "Write the account's id." };
}

function judgeRow(context: CheckContext, row: AwsAuthRow, arn: string): Verdict {
  const plain = withoutRolePath(arn);
  const hasPath = plain !== arn;
  const slip = hasPath ? { message: "has a path", fix: `Use ${plain}.` } : slipOf(arn);
  const whose = isNodeRow(row) ? [hasPath ? roleName(arn) : ANY_NODE_ROW] : [ANY_ADMIN];
  const subject = { ...awsAuthSubject(row, whose), kind: "aws-auth row", name: nameInArn(arn) };
  if (!slip) return passed(subject);
  // Some tools write both forms, and the plain one works.
  if (hasPath && rowsFor(context)(arn).some((other) => other.arn === plain)) return passed(subject);
  // EKS leaves such a row beside the entry that it makes for a group's role.
  if (hasPath && isNodeRow(row) && entriesFor(context)(arn).some(isNodeEntry)) return passed(subject);
  const matters = honoursAwsAuth(context) && entriesFor(context)(arn).length === 0;
  return (matters ? error : warning)(subject, `${arn} ${slip.message}, so the row never matches.`, slip.fix);
}

function judgeEntry(context: CheckContext, entry: AccessEntry): Verdict {
  const arn = entry.principal;
  if (!isKnown(arn))
    return undecided({ name: "access entry", location: entry.location }, lacking(arn, "an access entry's principal"));
  const concerns = [roleName(arn), isNodeEntry(entry) ? ANY_NODE_ROW : ANY_ADMIN];
  const subject = subjectOf(entry, "access entry", nameInArn(arn), concerns);
  const slip = slipOf(arn);
  if (slip) return error(subject, `${arn} ${slip.message}, so EKS refuses the entry.`, slip.fix);
  if (withoutRolePath(arn) !== arn) return passed(subject);
  const whole = roleNamed(context)(arn).find((role) => withoutRolePath(role.id) !== role.id)?.id;
  if (!whole && !arn.includes(":role/AWSReservedSSO_")) return passedIfRead(subject, context.facts.roles);
  return error(
    subject,
    `${arn} has lost its path, so it names no role.`,
    `Use ${whole ?? "the whole ARN, with its path under aws-reserved/"}.`,
  );
}
