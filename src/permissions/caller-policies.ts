import type { IAM } from "@aws-sdk/client-iam";
import { allPages } from "../clients/aws/pages.ts";
import type { Permissions } from "../iam/evaluate.ts";
import { readPolicy } from "../iam/parse.ts";
import type { Policy } from "../iam/policy.ts";
import { nameInArn, parseArn } from "../values/arn.ts";
import { HawserError } from "../values/failure.ts";

/** What it takes to read a user's policies. A role's are read as `doctor` reads them. */
export const USER_READS: readonly string[] = [
  ...["ListAttachedUserPolicies", "ListUserPolicies", "GetUserPolicy", "ListGroupsForUser"],
  ...["ListAttachedGroupPolicies", "ListGroupPolicies", "GetGroupPolicy"],
].map((name) => `iam:${name}`);

export interface Principal extends Permissions {
  /** The role's or the user's, with its path. */
  readonly arn: string;
}

/** A role, a user or a group, each of which IAM has its own calls for. */
interface Holder {
  attached(Marker?: string): Promise<{ Marker?: string; AttachedPolicies?: Array<{ PolicyArn?: string }> }>;
  inline(Marker?: string): Promise<{ Marker?: string; PolicyNames?: string[] }>;
  document(PolicyName: string): Promise<{ PolicyDocument?: string }>;
}

/** The policies and the boundary of whoever STS says is calling. Throws if any of them cannot be read. */
export async function readCaller(iam: IAM, callerArn: string): Promise<Principal> {
  const [kind, RoleName = ""] = parseArn(callerArn)?.resource.split("/") ?? [];
  if (kind !== "assumed-role" && kind !== "user")
    throw new HawserError("operation", "It is neither a role nor a user.");
  const UserName = nameInArn(callerArn);
  const [principal, holders] = await Promise.all(
    kind === "user"
      ? [iam.getUser({ UserName }).then(({ User }) => User), userAndGroups(iam, UserName)]
      : [iam.getRole({ RoleName }).then(({ Role }) => Role), [role(iam, RoleName)]],
  );
  const boundaryArn = principal?.PermissionsBoundary?.PermissionsBoundaryArn;
  const [policies, boundary] = await Promise.all([
    Promise.all(holders.map((holder) => policiesOf(iam, holder))),
    boundaryArn ? managedPolicy(iam, boundaryArn) : undefined,
  ]);
  return { arn: principal?.Arn ?? callerArn, policies: policies.flat(), boundary };
}

function role(iam: IAM, RoleName: string): Holder {
  return {
    attached: (Marker) => iam.listAttachedRolePolicies({ RoleName, Marker }),
    inline: (Marker) => iam.listRolePolicies({ RoleName, Marker }),
    document: (PolicyName) => iam.getRolePolicy({ RoleName, PolicyName }),
  };
}

async function userAndGroups(iam: IAM, UserName: string): Promise<Holder[]> {
  const groups = await allPages(
    (Marker) => iam.listGroupsForUser({ UserName, Marker }),
    (page) => page.Groups,
  );
  const user: Holder = {
    attached: (Marker) => iam.listAttachedUserPolicies({ UserName, Marker }),
    inline: (Marker) => iam.listUserPolicies({ UserName, Marker }),
    document: (PolicyName) => iam.getUserPolicy({ UserName, PolicyName }),
  };
  return [
    user,
    ...groups.map(
      ({ GroupName }): Holder => ({
        attached: (Marker) => iam.listAttachedGroupPolicies({ GroupName, Marker }),
        inline: (Marker) => iam.listGroupPolicies({ GroupName, Marker }),
        document: (PolicyName) => iam.getGroupPolicy({ GroupName, PolicyName }),
      }),
    ),
  ];
}

async function policiesOf(iam: IAM, { attached, inline, document }: Holder): Promise<Policy[]> {
  const [arns, names] = await Promise.all([
    allPages(attached, (page) => page.AttachedPolicies?.flatMap(({ PolicyArn }) => PolicyArn ?? [])),
    allPages(inline, (page) => page.PolicyNames),
  ]);
  return Promise.all([
    ...arns.map((arn) => managedPolicy(iam, arn)),
    ...names.map(async (name) => readPolicy(name, (await document(name)).PolicyDocument)),
  ]);
}

async function managedPolicy(iam: IAM, PolicyArn: string): Promise<Policy> {
  const VersionId = (await iam.getPolicy({ PolicyArn })).Policy?.DefaultVersionId;
  const { PolicyVersion } = await iam.getPolicyVersion({ PolicyArn, VersionId });
  return readPolicy(nameInArn(PolicyArn), PolicyVersion?.Document);
}
