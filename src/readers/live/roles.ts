import type { Role as IamRole } from "@aws-sdk/client-iam";
import { type Facts, itemsOf, known, type Listing, type Role, Unknown } from "../../facts/index.ts";
import { parseArn, withoutRolePath } from "../../values/arn.ts";
import { type Answer, type Calls, distinct } from "./calls.ts";
import { readRole, roleOfDetails, trustOnly } from "./iam.ts";
import { detailsIfCheaper } from "./role-details.ts";

/**
 * The roles that something in the cluster uses, whole. Of the account's others, those that trust the cluster's issuer
 * or that it lets in, with their trust alone: it comes with the listing, where policies cost calls for each role.
 */
export async function readRoles(
  calls: Calls,
  facts: Facts,
  listed: Answer<readonly IamRole[]>,
): Promise<Listing<Role>> {
  const used = await readWhole(calls, rolesInUse(calls, facts), known(listed)?.length);
  const issuer = known(facts.cluster?.issuer);
  const admitted = new Set(principalsOf(facts).map(comparable));
  const others = (known(listed) ?? [])
    .map(trustOnly)
    .filter(
      ({ id, trust }) => admitted.has(comparable(id)) || (issuer && JSON.stringify(trust ?? "").includes(issuer)),
    );
  const byArn = new Map([...others, ...used].map((role) => [role.id, role]));
  return { items: [...byArn.values()], complete: listed instanceof Unknown ? listed : true };
}

async function readWhole(calls: Calls, arns: readonly string[], inAccount: number | undefined): Promise<Role[]> {
  const details = await detailsIfCheaper(calls, { wanted: arns.length, inAccount });
  return Promise.all(
    arns.map((arn) => {
      const role = details.get(arn);
      return role ? roleOfDetails(calls, role) : readRole(calls, arn);
    }),
  );
}

function comparable(arn: string): string {
  return withoutRolePath(arn).toLowerCase();
}

function rolesInUse({ caller }: Calls, facts: Facts): string[] {
  const { nodeGroups, fargateProfiles, capabilities, instanceProfiles, addons, podIdentities, serviceAccounts } = facts;
  const users = [
    nodeGroups,
    fargateProfiles,
    capabilities,
    instanceProfiles,
    addons,
    podIdentities,
    serviceAccounts,
  ].flatMap((it) => [...(it?.items ?? [])]);
  const arns = [
    facts.cluster?.role,
    facts.cluster?.autoModeSettings?.nodeRole,
    ...users.map(({ role }) => role),
    // A class names its role without the account.
    ...itemsOf(facts.nodeClasses).map(
      ({ role }) => role && (parseArn(role) ? role : `arn:${caller.partition}:iam::${caller.account}:role/${role}`),
    ),
    ...itemsOf(facts.accessEntries).map(({ type, principal }) => (type === "HYBRID_LINUX" ? principal : undefined)),
    ...itemsOf(facts.pods).map((pod) => pod.injectedRole),
  ];
  return distinct(arns).filter((arn) => /^arn:[\w-]+:iam::\d{12}:role\//.test(arn));
}

function principalsOf({ accessEntries, awsAuth }: Facts): string[] {
  const rows = itemsOf(awsAuth).flatMap(({ mapRoles }) => known(mapRoles)?.rows ?? []);
  return distinct([...itemsOf(accessEntries).map(({ principal }) => principal), ...rows.map(({ arn }) => arn)]);
}
