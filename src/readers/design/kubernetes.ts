import { CNI, EBS_DRIVER, EFS_DRIVER } from "../../eks/addons.ts";
import { all, type Facts, itemsOf, type Listing, some, type WorkloadPatch } from "../../facts/index.ts";
import type { Path } from "../../spec/source.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { readKubernetesObjects } from "../kubernetes-objects.ts";
import { ownListing, type Reading } from "./reading.ts";

const LEFT_TO_YOU = "The spec leaves it for you to install.";
const DRIVERS: Readonly<Record<string, string>> = { "efs.csi.aws.com": EFS_DRIVER, "ebs.csi.aws.com": EBS_DRIVER };

export function kubernetesFacts(reading: Reading): Facts {
  const { design, locate } = reading;
  const origins = new Map(design.identities.map(({ namespace, name, origin }) => [`${namespace}/${name}`, origin]));
  const read = readKubernetesObjects(
    design.kubernetes.objects.map((object) => ({
      object,
      stage: "planned",
      location: locate(pathOf(object, origins)),
    })),
  );
  const listing = <T>(found: Listing<T> | undefined, isWhole = true): Listing<T> =>
    isWhole ? ownListing(reading, itemsOf(found)) : some(itemsOf(found), LEFT_TO_YOU);
  const hasAddon = (name: string | undefined): boolean => design.addons.some((addon) => addon.name === name);
  const hasDrivers = design.storage.classes.every(({ provisioner }) => hasAddon(DRIVERS[String(provisioner)]));
  const makesAccounts = design.identities.every(({ madeBy }) => madeBy !== "user");
  const makesWorkloads = hasAddon(CNI) && hasDrivers && makesAccounts && design.autoscaler?.install !== false;
  return {
    serviceAccounts: listing(read.serviceAccounts, makesAccounts),
    workloads: listing(read.workloads, makesWorkloads),
    workloadPatches: listing(all(patchesOf(reading))),
    proxyConfigMaps: listing(read.proxyConfigMaps),
    storageClasses: listing(read.storageClasses),
    csiDrivers: listing(read.csiDrivers, hasDrivers),
    disruptionBudgets: listing(read.disruptionBudgets),
    webhooks: listing(read.webhooks),
  };
}

function pathOf({ kind, metadata }: KubeObject, origins: ReadonlyMap<string, Path>): Path {
  if (kind === "StorageClass") return ["storage", metadata.name];
  if (kind === "ConfigMap") return ["network", "proxy"];
  return (kind === "ServiceAccount" && origins.get(`${metadata.namespace}/${metadata.name}`)) || ["autoscaler"];
}

function patchesOf({ design, locate }: Reading): WorkloadPatch[] {
  return (design.kubernetes.patches ?? []).map(({ kind, namespace, name, configMap }) => ({
    id: `${kind} ${namespace}/${name}`,
    stage: "planned",
    location: locate(["network", "proxy"]),
    kind,
    namespace,
    name,
    env: {},
    envFrom: [configMap],
  }));
}
