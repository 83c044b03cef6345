export interface Arn {
  readonly partition: string;
  readonly service: string;
  readonly region: string;
  readonly account: string;
  readonly resource: string;
}

export function parseArn(text: string | undefined): Arn | undefined {
  const [scheme, partition, service, region = "", account = "", ...rest] = text?.split(":") ?? [];
  if (scheme !== "arn" || !partition || !service || rest.length === 0) return undefined;
  return { partition, service, region, account, resource: rest.join(":") };
}

/** The name of a role, user, policy or instance profile: what follows its path. */
export function nameInArn(arn: string): string {
  return arn.slice(arn.lastIndexOf("/") + 1);
}

/** A role's ARN as aws-auth must hold it. Any other ARN, a user's too, is returned as it is. */
export function withoutRolePath(arn: string): string {
  return arn.replace(/:role\/.*\//, ":role/");
}

/** The principal behind a caller's ARN. A session does not tell its role's path, so the result has none. */
export function principalOfCaller(arn: string): string {
  return arn.replace(/:sts::(\d+):assumed-role\/([^/]+)\/.*/, ":iam::$1:role/$2");
}

/** Compares as the authenticator does: with no role path and no letter case. */
export function samePrincipal(a: string | undefined, b: string): boolean {
  return a !== undefined && withoutRolePath(a).toLowerCase() === withoutRolePath(b).toLowerCase();
}
