import { INLINE_POLICY, type Role } from "../../design/roles.ts";
import { type Block, type Code, call, code, data, declare, type Expression, ref } from "../hcl/tree.ts";

export function roleBlocks(label: string, role: Role): Block[] {
  if (role.brought) return [];
  const name = ref(`aws_iam_role.${label}`, "name");
  const blocks = [
    declare(`aws_iam_role.${label}`, {
      name: role.name,
      path: role.path === "/" ? undefined : role.path,
      permissions_boundary: role.boundary,
      assume_role_policy: call("jsonencode", data(role.trust)),
    }),
    role.policies.length > 0 &&
      declare(`aws_iam_role_policy_attachment.${label}`, {
        for_each: call("toset", role.policies),
        role: name,
        policy_arn: code`each.key`,
      }),
    role.inline &&
      declare(`aws_iam_role_policy.${label}`, {
        name: INLINE_POLICY,
        role: name,
        policy: call("jsonencode", data(role.inline)),
      }),
  ];
  return blocks.flatMap((block) => block || []);
}

export function roleArn(label: string, role: Role): Expression {
  return role.brought ? role.arn : ref(`aws_iam_role.${label}`, "arn");
}

/** Whatever uses a role depends on these: the role must have its rights first, and keep them until the end. */
export function rightsOf(label: string, role: Role): Code[] {
  if (role.brought) return [];
  return [
    ...(role.policies.length > 0 ? [ref(`aws_iam_role_policy_attachment.${label}`)] : []),
    ...(role.inline ? [ref(`aws_iam_role_policy.${label}`)] : []),
  ];
}
