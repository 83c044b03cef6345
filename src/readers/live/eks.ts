import type * as sdk from "@aws-sdk/client-eks";
import { parse } from "yaml";
import { allPages } from "../../clients/aws/pages.ts";
import { TYPES_WITHOUT_POLICIES } from "../../eks/access.ts";
import { PAUSED_TAG } from "../../eks/tags.ts";
import {
  type AccessEntry,
  type Addon,
  all,
  type Cluster,
  type Fact,
  type FargateProfile,
  isKnown,
  type Listing,
  mapFact,
  type PodIdentityAssociation,
  Unknown,
  unknown,
} from "../../facts/index.ts";
import { isJsonObject, type JsonObject } from "../../values/json.ts";
import { idOf } from "../surroundings.ts";
import { type Answer, type Calls, describeEach, listingOf } from "./calls.ts";
import { healthOf } from "./health.ts";

export type Described = sdk.Cluster & { readonly name: string };

export async function describeCluster(calls: Calls, name: string): Promise<Answer<Described | null>> {
  const eks = await calls.aws.eks();
  return calls.lookUp("eks:DescribeCluster", async () => {
    const { cluster } = await eks.describeCluster({ name });
    return cluster && { ...cluster, name };
  });
}

export async function listClusters(calls: Calls): Promise<Answer<string[]>> {
  const eks = await calls.aws.eks();
  return calls.ask("eks:ListClusters", () =>
    allPages(
      (nextToken) => eks.listClusters({ nextToken }),
      (page) => page.clusters,
    ),
  );
}

export function clusterOf(cluster: Described): Cluster {
  const { resourcesVpcConfig: network = {}, kubernetesNetworkConfig: services = {} } = cluster;
  const mode = cluster.accessConfig?.authenticationMode ?? "CONFIG_MAP";
  const secretsKey = cluster.encryptionConfig?.[0]?.provider?.keyArn;
  const remote = cluster.remoteNetworkConfig;
  const rangesOf = (networks: ReadonlyArray<{ cidrs?: string[] }> = []): string[] =>
    networks.flatMap(({ cidrs = [] }) => cidrs);
  const logs = cluster.logging?.clusterLogging?.some(({ enabled }) => enabled);
  return {
    id: cluster.arn ?? cluster.name,
    location: { address: cluster.arn },
    name: cluster.name,
    health: healthOf(cluster),
    version: cluster.version,
    role: cluster.roleArn,
    vpc: network.vpcId,
    subnets: network.subnetIds,
    securityGroups: network.securityGroupIds ?? [],
    clusterSecurityGroup: network.clusterSecurityGroupId,
    privateAccess: network.endpointPrivateAccess,
    publicAccess: network.endpointPublicAccess,
    publicAccessCidrs: network.publicAccessCidrs,
    endpoint: cluster.endpoint,
    certificateAuthority: cluster.certificateAuthority?.data,
    issuer: cluster.identity?.oidc?.issuer?.replace("https://", ""),
    ipFamily: services.ipFamily ?? "ipv4",
    serviceCidr: services.ipFamily === "ipv6" ? services.serviceIpv6Cidr : services.serviceIpv4Cidr,
    authenticationMode: mode,
    creatorIsAdmin: mode === "CONFIG_MAP",
    isPaused: cluster.tags?.[PAUSED_TAG] !== undefined,
    autoMode: cluster.computeConfig?.enabled ?? false,
    autoModeSettings: {
      blockStorage: cluster.storageConfig?.blockStorage?.enabled ?? false,
      loadBalancing: services.elasticLoadBalancing?.enabled ?? false,
      pools: cluster.computeConfig?.nodePools ?? [],
      nodeRole: cluster.computeConfig?.nodeRoleArn || null,
    },
    remoteNetworks: remote
      ? { nodes: rangesOf(remote.remoteNodeNetworks), pods: rangesOf(remote.remotePodNetworks) }
      : null,
    secretsKey: secretsKey ? { key: secretsKey, location: { address: cluster.arn } } : null,
    logKey: logs ? unknown("Hawser does not read CloudWatch Logs.") : null,
  };
}

/** Without those that are being deleted. */
export async function describeNodegroups(calls: Calls, clusterName: string): Promise<Listing<sdk.Nodegroup>> {
  const eks = await calls.aws.eks();
  const names = calls.ask("eks:ListNodegroups", () =>
    allPages(
      (nextToken) => eks.listNodegroups({ clusterName, nextToken }),
      (page) => page.nodegroups,
    ),
  );
  return describeEach(names, (nodegroupName) =>
    calls.lookUp("eks:DescribeNodegroup", async () => {
      const { nodegroup } = await eks.describeNodegroup({ clusterName, nodegroupName });
      return nodegroup?.status === "DELETING" ? undefined : nodegroup;
    }),
  );
}

export async function readFargateProfiles(calls: Calls, clusterName: string): Promise<Listing<FargateProfile>> {
  const eks = await calls.aws.eks();
  const names = calls.ask("eks:ListFargateProfiles", () =>
    allPages(
      (nextToken) => eks.listFargateProfiles({ clusterName, nextToken }),
      (page) => page.fargateProfileNames,
    ),
  );
  return describeEach(names, (name) =>
    calls.lookUp("eks:DescribeFargateProfile", async (): Promise<FargateProfile | undefined> => {
      const { fargateProfile: profile } = await eks.describeFargateProfile({ clusterName, fargateProfileName: name });
      if (profile?.status === "DELETING") return undefined;
      return {
        id: `Fargate profile ${name}`,
        location: { address: profile?.fargateProfileArn },
        ...(profile?.status === "CREATING" && { stage: "recorded" }),
        name,
        health: healthOf(profile),
        role: profile?.podExecutionRoleArn,
        subnets: profile?.subnets,
        selectors: profile?.selectors?.map(({ namespace = "", labels = {} }) => ({ namespace, labels })),
      };
    }),
  );
}

export async function readAddons(calls: Calls, { name: clusterName, version }: Cluster): Promise<Listing<Addon>> {
  const eks = await calls.aws.eks();
  const names = calls.ask("eks:ListAddons", () =>
    allPages(
      (nextToken) => eks.listAddons({ clusterName, nextToken }),
      (page) => page.addons,
    ),
  );
  return describeEach(names, async (addonName) => {
    const [addon, compatibleVersions] = await Promise.all([
      calls.lookUp("eks:DescribeAddon", async () => (await eks.describeAddon({ clusterName, addonName })).addon),
      isKnown(version) ? offeredVersions(calls, addonName, version) : version,
    ]);
    return mapFact(addon, (found) => found && addonOf(addonName, found, compatibleVersions)) ?? null;
  });
}

async function offeredVersions(calls: Calls, addonName: string, kubernetesVersion: string): Promise<Fact<string[]>> {
  const eks = await calls.aws.eks();
  const versions = await calls.ask("eks:DescribeAddonVersions", () =>
    allPages(
      (nextToken) => eks.describeAddonVersions({ addonName, kubernetesVersion, nextToken }),
      (page) => page.addons?.flatMap(({ addonVersions = [] }) => addonVersions.flatMap((it) => it.addonVersion ?? [])),
    ),
  );
  return mapFact(versions, (list) => (list.length > 0 ? list : unknown(`EKS lists no version of ${addonName}.`)));
}

function addonOf(name: string, addon: sdk.Addon, compatibleVersions: Fact<string[]>): Addon {
  return {
    id: idOf.addon(name),
    location: { address: addon.addonArn },
    name,
    health: healthOf(addon),
    version: addon.addonVersion,
    compatibleVersions,
    role: addon.serviceAccountRoleArn || null,
    configuration: configurationOf(addon.configurationValues),
  };
}

/** EKS takes JSON or YAML. */
function configurationOf(text = ""): Fact<JsonObject> {
  try {
    const values: unknown = parse(text, { logLevel: "error", uniqueKeys: false });
    return isJsonObject(values) ? values : {};
  } catch {
    return unknown("The add-on's configuration does not parse.");
  }
}

export async function readAccessEntries(calls: Calls, cluster: Cluster): Promise<Listing<AccessEntry>> {
  // EKS refuses the call in this mode.
  if (cluster.authenticationMode === "CONFIG_MAP") return all([]);
  const eks = await calls.aws.eks();
  const clusterName = cluster.name;
  const principals = calls.ask("eks:ListAccessEntries", () =>
    allPages(
      (nextToken) => eks.listAccessEntries({ clusterName, nextToken }),
      (page) => page.accessEntries,
    ),
  );
  return describeEach(principals, async (principalArn) => {
    const entry = await calls.lookUp(
      "eks:DescribeAccessEntry",
      async () => (await eks.describeAccessEntry({ clusterName, principalArn })).accessEntry,
    );
    if (entry === null || entry instanceof Unknown) return entry;
    if (TYPES_WITHOUT_POLICIES.includes(entry.type ?? "")) return entryOf(entry, []);
    const policies = await calls.lookUp("eks:ListAssociatedAccessPolicies", () =>
      allPages(
        (nextToken) => eks.listAssociatedAccessPolicies({ clusterName, principalArn, nextToken }),
        (page) => page.associatedAccessPolicies,
      ),
    );
    return entryOf(entry, policies ?? []);
  });
}

function entryOf(entry: sdk.AccessEntry, policies: Answer<sdk.AssociatedAccessPolicy[]>): AccessEntry {
  return {
    id: idOf.accessEntry(entry.principalArn ?? ""),
    location: { address: entry.accessEntryArn },
    principal: entry.principalArn,
    type: entry.type ?? "STANDARD",
    groups: entry.kubernetesGroups ?? [],
    policies: listingOf(policies, ({ policyArn = "", accessScope }) => ({
      name: policyArn,
      scope: accessScope?.type ?? "cluster",
    })),
  };
}

export async function readPodIdentities(calls: Calls, clusterName: string): Promise<Listing<PodIdentityAssociation>> {
  const eks = await calls.aws.eks();
  const summaries = calls.ask("eks:ListPodIdentityAssociations", () =>
    allPages(
      (nextToken) => eks.listPodIdentityAssociations({ clusterName, nextToken }),
      (page) => page.associations?.filter(({ associationId }) => associationId),
    ),
  );
  return describeEach(summaries, async ({ associationId, associationArn, namespace = "", serviceAccount = "" }) => {
    const role = await calls.lookUp("eks:DescribePodIdentityAssociation", async () => {
      const { association } = await eks.describePodIdentityAssociation({ clusterName, associationId });
      // With a target, the first role only leads to the one whose rights the pod has.
      return association?.targetRoleArn ? unknown("The association chains to another role.") : association?.roleArn;
    });
    const id = idOf.podIdentity(namespace, serviceAccount);
    return role === null ? null : { id, location: { address: associationArn }, namespace, serviceAccount, role };
  });
}
