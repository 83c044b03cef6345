import { listOf, type PolicyDocument, policyOf, type Statement } from "../iam/policy.ts";
import { coversAction } from "../iam/statement.ts";
import { MANAGED_POLICY_LIMIT, sizeOf } from "./policy-size.ts";

/** Reads of settings alone, which may be folded into one wildcard each. Secrets and objects are read by other verbs. */
const READ_FAMILY = /^((ec2|eks|autoscaling|elasticloadbalancing|elasticfilesystem):(Describe|List)|iam:List)/;

/** Wildcards, each with what stands for its `*` in every write that AWS has of that form. */
const WRITE_FAMILIES: Readonly<Record<string, readonly string[]>> = {
  "autoscaling:*Processes": ["Resume", "Suspend"],
  "ec2:CreateLaunchTemplate*": ["", "Version"],
  "ec2:ReplaceRoute*": ["", "TableAssociation"],
  "ec2:RevokeSecurityGroup*": ["Egress", "Ingress"],
  "eks:*AccessEntry": ["Create", "Delete", "Update"],
  "eks:*Addon": ["Create", "Delete", "Update"],
  "eks:*PodIdentityAssociation": ["Create", "Delete", "Update"],
  "eks:UpdateNodegroup*": ["Config", "Version"],
  "elasticfilesystem:*MountTarget": ["Create", "Delete"],
  "iam:*InstanceProfile": ["AddRoleTo", "Create", "Delete", "RemoveRoleFrom", "Tag", "Untag"],
  "logs:*RetentionPolicy": ["Delete", "Put"],
};

type Shortening = (statements: readonly Statement[]) => Statement[];

/** The least harm to a reader first. None allows a write that was not allowed. */
const SHORTENINGS: readonly Shortening[] = [foldReads, mergeServices, (statements) => statements.map(foldWrites)];

/** The policy in its most exact form that fits a managed policy, or else in its shortest. */
export function shortened(exact: PolicyDocument): PolicyDocument {
  return SHORTENINGS.reduce(
    (policy, shorten) => (sizeOf(policy) <= MANAGED_POLICY_LIMIT ? policy : policyOf(shorten(policy.Statement))),
    exact,
  );
}

function foldReads(statements: readonly Statement[]): Statement[] {
  const [read, ...others] = statements;
  if (read?.Sid !== "Read") return [...statements];
  const actions = listOf(read.Action).map((action) => READ_FAMILY.exec(action)?.[0].concat("*") ?? action);
  const folded = { ...read, Action: [...new Set(actions)] };
  const isNew = (action: string): boolean => coversAction(folded, action) !== "yes";
  return [folded, ...others.map((statement) => ({ ...statement, Action: listOf(statement.Action).filter(isNew) }))];
}

/** An action counts only on the ARNs of its own service, so statements of different services can be one. */
function mergeServices(statements: readonly Statement[]): Statement[] {
  const servicesOf = ({ Action }: Statement): string[] => listOf(Action).map((action) => action.replace(/:.*/, ""));
  const isPlain = ({ Condition, Resource }: Statement): boolean => !Condition && !listOf(Resource).includes("*");
  const merged: Statement[] = [];
  for (const { Sid: _, ...statement } of statements) {
    const isApart = (other: Statement): boolean =>
      !servicesOf(other).some((one) => servicesOf(statement).includes(one));
    const index = isPlain(statement) ? merged.findIndex((other) => isPlain(other) && isApart(other)) : -1;
    const joined = (key: "Action" | "Resource"): string[] => [
      ...listOf(merged[index]?.[key]),
      ...listOf(statement[key]),
    ];
    if (index < 0) merged.push(statement);
    else merged[index] = { Effect: "Allow", Action: joined("Action"), Resource: joined("Resource") };
  }
  return merged;
}

function foldWrites(statement: Statement): Statement {
  let actions = listOf(statement.Action);
  for (const [wildcard, fillings] of Object.entries(WRITE_FAMILIES)) {
    const members = fillings.map((filling) => wildcard.replace("*", filling));
    if (members.every((member) => actions.includes(member)))
      actions = [...actions.filter((action) => !members.includes(action)), wildcard].sort();
  }
  return { ...statement, Action: actions };
}
