import { isAccessDenied, isNotFound } from "../clients/aws/errors.ts";
import type { Aws } from "../clients/aws/session.ts";
import { userArnInIam } from "../clients/aws/users.ts";
import { isRoleArn } from "../eks/access.ts";
import { nameInArn, parseArn, principalOfCaller } from "../values/arn.ts";
import { HawserError } from "../values/failure.ts";

export function isAccount(principal: string): boolean {
  return /^\d{12}$/.test(principal);
}

/** What a user typed, as a role, a user or an account. A session's ARN, as STS prints it, stands for its role. */
export function parsePrincipal(text: string): string {
  const principal = principalOfCaller(text.trim());
  if (isAccount(principal) || /^arn:[\w-]+:iam::\d{12}:((role|user)\/[\x21-\x7e]*[^/\s]|root)$/.test(principal))
    return principal;
  const hint = principal.includes(":instance-profile/")
    ? " Give the ARN of the role inside that instance profile."
    : "";
  throw new HawserError("input", `"${text}" is not the ARN of an IAM role or user, nor a 12-digit account.${hint}`);
}

/** The ARN as IAM has it, with the path that aws-auth drops and an entry needs. Undefined if IAM says there is none. */
export async function arnInIam(aws: Aws, arn: string): Promise<string | undefined> {
  const { account, resource = "" } = parseArn(arn) ?? {};
  if (account !== (await aws.caller()).account || !/^(role|user)\//.test(resource)) return arn;
  const iam = await aws.iam();
  try {
    if (isRoleArn(arn)) return (await iam.getRole({ RoleName: nameInArn(arn) })).Role?.Arn;
    return await userArnInIam(aws, arn);
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (isAccessDenied(error)) return arn;
    throw error;
  }
}
