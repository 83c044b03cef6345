import { randomUUID } from "node:crypto";
import type { CreateAddonRequest } from "@aws-sdk/client-eks";
import type { DaemonSet, Deployment } from "kubernetes-types/apps/v1.d.ts";
import { findPrincipal } from "../account/rights.ts";
import { tolerate } from "../control-plane/kube-client.ts";
import { inUse, invalidParameter, notFound } from "../gateway/errors.ts";
import type { Addon, CatalogueEntry } from "../model/addon.ts";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";
import { CATALOGUE, versionsOf } from "./addon-catalogue.ts";
import { type Installation, objectsOf, readConfig } from "./addon-objects.ts";
import { requireActive } from "./clusters.ts";
import { associate } from "./pod-identity.ts";
import type { EksRequest } from "./request.ts";

type Settings = Pick<
  CreateAddonRequest,
  "addonVersion" | "configurationValues" | "serviceAccountRoleArn" | "podIdentityAssociations"
>;

/** Pods come and go with nodes. EKS too does not call an add-on degraded at once. */
const GRACE_MS = 10_000;

function addonOf({ cluster, input }: EksRequest<{ addonName?: string }>): Addon {
  const addon = cluster.addons.get(input.addonName ?? "");
  if (!addon) throw notFound(`No addon: ${input.addonName} found in cluster: ${cluster.name}`);
  return addon;
}

async function install(cluster: Cluster, installation: Installation): Promise<Map<string, number>> {
  const generations = new Map<string, number>();
  for (const { path, body } of objectsOf({
    ...installation,
    endpoint: cluster.plane.endpoint,
    ipFamily: cluster.ipFamily,
  })) {
    const { metadata, kind } = await cluster.plane.admin.request<Deployment>(
      "APPLY",
      `${path}?fieldManager=eks&force=true`,
      body,
    );
    generations.set(`${kind} ${metadata?.name}`, metadata?.generation ?? 0);
  }
  return generations;
}

export async function installUnmanagedAddons(cluster: Cluster): Promise<void> {
  for (const [name, entry] of Object.entries(CATALOGUE)) {
    if (!["vpc-cni", "kube-proxy", "coredns"].includes(name)) continue;
    await install(cluster, {
      region: cluster.region,
      entry,
      version: versionsOf(name, cluster.description.version)[1],
      config: {},
    });
  }
}

function ownedAssociations(cluster: Cluster, { description }: Addon): Cluster["associations"] {
  return new Map([...cluster.associations].filter(([, { ownerArn }]) => ownerArn === description.addonArn));
}

function refuseLeap(from: string | undefined, to: string): void {
  const [before, after] = [from ?? to, to].map((version) => Number(version.split(".")[1]));
  if (Math.abs(Number(after) - Number(before)) > 1)
    throw invalidParameter("Updating VPC-CNI can only go up or down 1 minor version at a time");
}

function lacksPrerequisite({ plane }: Cluster, { needs }: CatalogueEntry): boolean {
  const serves = ({ metadata, status }: Deployment): boolean =>
    metadata?.name === needs && Boolean(status?.readyReplicas);
  return needs !== undefined && !plane.deployments.all().some(serves);
}

async function configure(world: World, cluster: Cluster, addon: Addon, wanted: Settings): Promise<void> {
  const { description, entry } = addon;
  const offered = versionsOf(description.addonName, cluster.description.version);
  const {
    addonVersion = description.addonVersion ?? offered[1],
    configurationValues = description.configurationValues,
  } = wanted;
  const { serviceAccountRoleArn: irsaRole = description.serviceAccountRoleArn } = wanted;
  if (addonVersion !== description.addonVersion && !offered.includes(addonVersion))
    throw invalidParameter("Addon version specified is not supported");
  if (description.addonName === "vpc-cni") refuseLeap(description.addonVersion, addonVersion);
  if (wanted.podIdentityAssociations?.length && !entry.callsAwsAs)
    throw invalidParameter(`Pod Identity feature is not supported for addon version: ${addonVersion}`);
  const config = readConfig(configurationValues);
  const view = await world.moto.view();
  if (irsaRole && !findPrincipal(view, irsaRole)) throw invalidParameter(`Role ${irsaRole} does not exist`);
  if (wanted.podIdentityAssociations)
    for (const id of ownedAssociations(cluster, addon).keys()) cluster.associations.delete(id);
  for (const association of wanted.podIdentityAssociations ?? []) {
    associate(view, cluster, {
      ...association,
      namespace: entry.namespace ?? "kube-system",
      ownerArn: description.addonArn,
    });
  }
  const owned = [...ownedAssociations(cluster, addon).values()];
  const identity = [irsaRole, ...owned.map(({ roleArn }) => roleArn)].join(" ").trim();
  addon.generations = await install(cluster, {
    region: cluster.region,
    entry,
    version: addonVersion,
    config,
    irsaRole,
    identity,
  });
  addon.since = Date.now();
  world.habits.begin("addon", cluster.region, `${description.addonArn}`);
  Object.assign(description, {
    addonVersion,
    configurationValues,
    serviceAccountRoleArn: irsaRole || undefined,
    modifiedAt: new Date(),
  });
  description.podIdentityAssociations = owned.map(({ associationArn = "" }) => associationArn);
}

export async function createAddon({ world, cluster, input }: EksRequest<CreateAddonRequest>): Promise<object> {
  requireActive(cluster);
  const { addonName = "", tags = {} } = input;
  const entry = Object.hasOwn(CATALOGUE, addonName) ? CATALOGUE[addonName] : undefined;
  if (!entry)
    throw invalidParameter(
      `Addon ${addonName} specified is not supported in ${cluster.description.version} kubernetes version`,
    );
  if (cluster.addons.has(addonName)) throw inUse("Addon already exists.");
  const description = {
    ...{
      addonName,
      tags,
      clusterName: cluster.name,
      status: "CREATING" as const,
      createdAt: new Date(),
      health: { issues: [] },
    },
    addonArn: cluster.arnOf("addon", `${addonName}/${randomUUID()}`),
  };
  const addon = { description, entry, generations: new Map(), since: Date.now() };
  if (lacksPrerequisite(cluster, entry)) {
    const issue = { code: "K8sResourceNotFound", message: `${entry.needs} is not installed on this cluster.` };
    Object.assign(description, { status: "CREATE_FAILED", health: { issues: [issue] } });
  } else await configure(world, cluster, addon, input);
  cluster.addons.set(addonName, addon);
  return { addon: description };
}

export function describeAddon(request: EksRequest<{ addonName: string }>): object {
  return { addon: addonOf(request).description };
}

export async function updateAddon(request: EksRequest<Settings & { addonName: string }>): Promise<object> {
  const { world, cluster, input } = request;
  const addon = addonOf(request);
  if (addon.update) throw inUse("Addon cannot be updated as it is currently in UPDATING state");
  await configure(world, cluster, addon, input);
  addon.description.status = "UPDATING";
  addon.update = cluster.recordUpdate("AddonUpdate", "InProgress");
  return { update: addon.update };
}

export async function deleteAddon(request: EksRequest<{ addonName: string; preserve?: string }>): Promise<object> {
  const { cluster, input } = request;
  const addon = addonOf(request);
  const { description, entry } = addon;
  const objects = objectsOf({
    region: cluster.region,
    entry,
    version: "",
    config: readConfig(description.configurationValues),
  });
  for (const { path } of input.preserve === "true" || cluster.plane.failure ? [] : objects.reverse()) {
    await cluster.plane.admin.request("DELETE", path).catch(tolerate(404));
  }
  for (const id of ownedAssociations(cluster, addon).keys()) cluster.associations.delete(id);
  cluster.addons.delete(description.addonName);
  return { addon: { ...description, status: "DELETING" } };
}

function isRolledOut(workload: Deployment | DaemonSet | undefined, generation = 0): boolean {
  const { spec, status } = (workload ?? {}) as Deployment & DaemonSet;
  if (!status || (status.observedGeneration ?? 0) < generation) return false;
  const wanted = spec?.replicas ?? status.desiredNumberScheduled;
  return (
    (status.updatedReplicas ?? status.updatedNumberScheduled ?? 0) >= wanted &&
    (status.readyReplicas ?? status.numberReady ?? 0) >= wanted
  );
}

/** Brings each add-on's status up to date with its pods. */
export function watchAddons(world: World, { addons, plane }: Cluster): void {
  for (const addon of addons.values()) {
    if (addon.description.status === "CREATE_FAILED") continue;
    if (world.habits.isUnderWay("addon", `${addon.description.addonArn}`)) {
      addon.since = Date.now();
      continue;
    }
    const healthy = addon.entry.workloads.every(({ kind, name }) => {
      const workload = (kind === "DaemonSet" ? plane.daemonSets : plane.deployments).get(
        name,
        addon.entry.namespace ?? "kube-system",
      );
      return isRolledOut(workload, addon.generations.get(`${kind} ${name}`));
    });
    if (healthy) addon.since = Date.now();
    else if (Date.now() - addon.since < (addon.update ? world.conditions.patienceMs : GRACE_MS)) continue;
    const issue = {
      code: "InsufficientNumberOfReplicas" as const,
      message: "The add-on is unhealthy because it doesn't have the desired number of replicas.",
    };
    Object.assign(addon.description, {
      status: healthy ? "ACTIVE" : "DEGRADED",
      health: { issues: healthy ? [] : [issue] },
    });
    if (addon.update)
      Object.assign(
        addon.update,
        healthy
          ? { status: "Successful" }
          : { status: "Failed", errors: [{ errorCode: issue.code, errorMessage: issue.message }] },
      );
    addon.update = undefined;
  }
}
