import { nameInArn } from "../../values/arn.ts";
import type { Aws } from "./session.ts";

/**
 * A user's ARN as IAM spells it. IAM finds a user by name alone, but aws-auth and access entries match the path too, so
 * a namesake on another path is someone else, and gives undefined.
 */
export async function userArnInIam(aws: Aws, arn: string): Promise<string | undefined> {
  const found = (await (await aws.iam()).getUser({ UserName: nameInArn(arn) })).User?.Arn;
  return found?.toLowerCase() === arn.toLowerCase() ? found : undefined;
}
