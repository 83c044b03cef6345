import type { Role as IamRole, RoleDetail } from "@aws-sdk/client-iam";
import { allPages } from "../../clients/aws/pages.ts";
import { userArnInIam } from "../../clients/aws/users.ts";
import {
  all,
  type Fact,
  known,
  type Listing,
  mapFact,
  type OidcProvider,
  type Policy,
  type Role,
  Unknown,
  unknown,
} from "../../facts/index.ts";
import { parsePolicy } from "../../iam/parse.ts";
import type { PolicyDocument } from "../../iam/policy.ts";
import { nameInArn, parseArn } from "../../values/arn.ts";
import { messageOf } from "../../values/failure.ts";
import { type Answer, type Calls, describeEach, joined, unread } from "./calls.ts";

export function documentOf(text: Fact<string | null>): Fact<PolicyDocument> {
  try {
    return mapFact(text, (found) => (found === null ? unknown("The policy was just deleted.") : parsePolicy(found)));
  } catch (error) {
    return unknown(`The policy cannot be read: ${messageOf(error)}.`);
  }
}

/** IAM finds things by name, so it would answer for this account's namesake. */
function elsewhere({ caller }: Calls, arn: string): Unknown | undefined {
  const { account = caller.account, partition = caller.partition } = parseArn(arn) ?? {};
  const isHere = partition === caller.partition && (account === caller.account || account === "aws");
  return isHere ? undefined : unknown(`${arn} belongs to another account.`);
}

/** The role of this name, whatever path the ARN gives it. */
export function describeRole(calls: Calls, arn: string): Promise<Answer<IamRole | null>> {
  return calls.once(`role ${arn}`, async () => {
    const iam = await calls.aws.iam();
    return (
      elsewhere(calls, arn) ??
      calls.lookUp("iam:GetRole", async () => (await iam.getRole({ RoleName: nameInArn(arn) })).Role)
    );
  });
}

export async function findUser(calls: Calls, arn: string): Promise<Answer<string | null>> {
  return elsewhere(calls, arn) ?? calls.lookUp("iam:GetUser", () => userArnInIam(calls.aws, arn));
}

/** A role with its trust, its policies and its boundary. */
export async function readRole(calls: Calls, arn: string): Promise<Role> {
  const role = await describeRole(calls, arn);
  if (role === null) return { ...unreadRole(arn, unknown(`The role ${arn} does not exist.`)), missing: true };
  if (role instanceof Unknown) return unreadRole(arn, role);
  const boundaryArn = role.PermissionsBoundary?.PermissionsBoundaryArn;
  const [attached, inline, boundary] = await Promise.all([
    attachedPolicies(calls, nameInArn(arn)),
    inlinePolicies(calls, nameInArn(arn)),
    boundaryArn ? policyInUse(calls, boundaryArn) : null,
  ]);
  return { ...trustOnly(role), policies: joined(attached, inline), boundary };
}

/** As `readRole`, of a role whose details are at hand. */
export async function roleOfDetails(calls: Calls, role: RoleDetail): Promise<Role> {
  const { AttachedManagedPolicies = [], RolePolicyList = [], PermissionsBoundary } = role;
  const boundaryArn = PermissionsBoundary?.PermissionsBoundaryArn;
  const [attached, boundary] = await Promise.all([
    Promise.all(AttachedManagedPolicies.flatMap(({ PolicyArn }) => (PolicyArn ? policyInUse(calls, PolicyArn) : []))),
    boundaryArn ? policyInUse(calls, boundaryArn) : null,
  ]);
  const inline = RolePolicyList.map(({ PolicyName: name = "", PolicyDocument }) => ({
    name,
    document: documentOf(PolicyDocument),
  }));
  return { ...trustOnly(role), policies: all([...attached, ...inline]), boundary };
}

function unreadRole(id: string, why: Unknown): Role {
  return { id, location: { address: id }, trust: why, policies: unread(why), boundary: why };
}

export function trustOnly({ Arn: id = "", AssumeRolePolicyDocument }: IamRole | RoleDetail): Role {
  return { id, location: { address: id }, trust: documentOf(AssumeRolePolicyDocument) };
}

export async function listRoles(calls: Calls): Promise<Answer<IamRole[]>> {
  const iam = await calls.aws.iam();
  return calls.ask("iam:ListRoles", () =>
    allPages(
      (Marker) => iam.listRoles({ MaxItems: 1000, Marker }),
      (page) => page.Roles,
    ),
  );
}

async function attachedPolicies(calls: Calls, RoleName: string): Promise<Listing<Policy>> {
  const iam = await calls.aws.iam();
  const attached = calls.ask("iam:ListAttachedRolePolicies", () =>
    allPages(
      (Marker) => iam.listAttachedRolePolicies({ RoleName, Marker }),
      (page) => page.AttachedPolicies?.flatMap(({ PolicyArn }) => PolicyArn ?? []),
    ),
  );
  return describeEach(attached, (arn) => policyInUse(calls, arn));
}

async function inlinePolicies(calls: Calls, RoleName: string): Promise<Listing<Policy>> {
  const iam = await calls.aws.iam();
  const names = calls.ask("iam:ListRolePolicies", () =>
    allPages(
      (Marker) => iam.listRolePolicies({ RoleName, Marker }),
      (page) => page.PolicyNames,
    ),
  );
  return describeEach(names, async (PolicyName) => {
    const text = await calls.lookUp(
      "iam:GetRolePolicy",
      async () => (await iam.getRolePolicy({ RoleName, PolicyName })).PolicyDocument,
    );
    return text === null ? null : { name: PolicyName, document: documentOf(text) };
  });
}

async function policyInUse(calls: Calls, arn: string): Promise<Policy> {
  const policy = (await readPolicy(calls, arn)) ?? unknown(`The policy ${arn} does not exist.`);
  if (!(policy instanceof Unknown)) return policy;
  // The rules know the policies of AWS's that matter.
  return parseArn(arn)?.account === "aws" ? { name: arn } : { name: arn, document: policy };
}

/** A managed policy, in its default version. */
export function readPolicy(calls: Calls, PolicyArn: string): Promise<Answer<Policy | null>> {
  return calls.once(`policy ${PolicyArn}`, async () => {
    const iam = await calls.aws.iam();
    const VersionId =
      elsewhere(calls, PolicyArn) ??
      (await calls.lookUp("iam:GetPolicy", async () => (await iam.getPolicy({ PolicyArn })).Policy?.DefaultVersionId));
    if (typeof VersionId !== "string") return VersionId;
    const text = await calls.lookUp(
      "iam:GetPolicyVersion",
      async () => (await iam.getPolicyVersion({ PolicyArn, VersionId })).PolicyVersion?.Document,
    );
    return { name: PolicyArn, document: documentOf(text) };
  });
}

export function readProfile(calls: Calls, nameOrArn: string): Promise<Answer<{ readonly role: string | null } | null>> {
  return calls.once(`profile ${nameOrArn}`, async () => {
    const iam = await calls.aws.iam();
    const read = async (): Promise<{ role: string | null }> => {
      const { InstanceProfile } = await iam.getInstanceProfile({ InstanceProfileName: nameInArn(nameOrArn) });
      return { role: InstanceProfile?.Roles?.[0]?.Arn ?? null };
    };
    return elsewhere(calls, nameOrArn) ?? calls.lookUp("iam:GetInstanceProfile", read);
  });
}

export async function readOidcProviders(calls: Calls, issuerFact: Fact<string>): Promise<Listing<OidcProvider>> {
  const issuer = known(issuerFact);
  if (!issuer) return unread(unknown("The cluster has no issuer yet."));
  const iam = await calls.aws.iam();
  const id = `arn:${calls.caller.partition}:iam::${calls.caller.account}:oidc-provider/${issuer}`;
  const provider = await calls.lookUp("iam:GetOpenIDConnectProvider", () =>
    iam.getOpenIDConnectProvider({ OpenIDConnectProviderArn: id }),
  );
  if (provider instanceof Unknown) return unread(provider);
  return all(provider ? [{ id, location: { address: id }, issuer, audiences: provider.ClientIDList ?? [] }] : []);
}
