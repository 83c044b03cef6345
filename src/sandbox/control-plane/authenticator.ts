import type { UserInfo } from "kubernetes-types/authentication/v1.d.ts";
import { principalOfCaller, samePrincipal } from "../../values/arn.ts";
import type { Identity } from "../account/sessions.ts";
import { regionIn } from "../account/view.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { ACCOUNT } from "../protocol.ts";
import { readAwsAuth } from "./aws-auth.ts";
import { verifyToken } from "./tokens.ts";

/** The key, among a user's extras, of the access entry that let them in. */
export const ENTRY_KEY = "eks.amazonaws.com/access-entry";

interface Mapping {
  readonly username?: string | null;
  readonly groups?: readonly string[] | null;
  readonly entry?: string;
}

export async function authenticate(world: World, cluster: Cluster, token: string): Promise<UserInfo | undefined> {
  const session = await verifyToken(token, {
    cluster: cluster.name,
    gatewayHost: new URL(world.endpoint).host,
    findSession: (id) => world.sessions.find(id, cluster.region, () => world.moto.view()),
  });
  const mapping = session && (await mappingOf(world, cluster, session.identity));
  if (!session || !mapping) return undefined;
  const { arn, principalId, sessionName = "" } = session.identity;
  const values: Record<string, string | undefined> = {
    AccountID: ACCOUNT,
    AccessKeyID: session.credentials.accessKeyId,
    SessionName: sessionName.replaceAll("@", "-"),
    SessionNameRaw: sessionName,
    EC2PrivateDNSName: regionIn(await world.moto.view(), cluster.region).instances[sessionName]?.dnsName,
  };
  const fill = (template: string): string => template.replace(/\{\{(\w+)\}\}/g, (whole, name) => values[name] ?? whole);
  const username = fill(mapping.username ?? "");
  if (username.includes("{{EC2PrivateDNSName}}")) return undefined;
  return {
    username,
    uid: `aws-iam-authenticator:${ACCOUNT}:${principalId}`,
    groups: (mapping.groups ?? []).map(fill),
    extra: {
      arn: [arn],
      canonicalArn: [principalOfCaller(arn)],
      sessionName: [sessionName],
      ...(mapping.entry && { [ENTRY_KEY]: [mapping.entry] }),
    },
  };
}

async function mappingOf({ habits }: World, cluster: Cluster, identity: Identity): Promise<Mapping | undefined> {
  const canonical = principalOfCaller(identity.arn);
  // An entry is bound to the principal's id, so it does not serve a role that was deleted and made again.
  const entry = [...cluster.entries.values()].find(({ principalId }) => principalId === identity.principalId);
  if (entry && !habits.isUnderWay("accessEntry", `${cluster.name} ${entry.description.principalArn}`)) {
    const { username, kubernetesGroups, principalArn } = entry.description;
    return { username, groups: kubernetesGroups, entry: principalArn };
  }
  if (cluster.mode === "API") return undefined;
  const { roles, users, accounts } = await readAwsAuth(cluster.plane.admin);
  const row =
    roles.findLast(({ rolearn }) => rolearn?.toLowerCase() === canonical.toLowerCase()) ??
    users.findLast(({ userarn }) => userarn?.toLowerCase() === canonical.toLowerCase());
  // In this mode the creator appears nowhere, and no row takes their rights away.
  if (cluster.mode === "CONFIG_MAP" && cluster.creator && samePrincipal(cluster.creator.principalArn, canonical)) {
    return { username: "kubernetes-admin", groups: ["system:masters"] };
  }
  if (row) return { username: row.username, groups: row.groups };
  return accounts.includes(ACCOUNT) ? { username: canonical } : undefined;
}
