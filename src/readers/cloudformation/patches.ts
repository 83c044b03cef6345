import { itemsOf, type KubernetesFacts, type Listing, some, unknown, type WorkloadPatch } from "../../facts/index.ts";
import { at, isRecord, type Json, recordOf, recordsOf, textOf } from "../json.ts";
import { readKubernetesObjects } from "../kubernetes-objects.ts";
import { readEnvironment } from "../kubernetes-pods.ts";
import type { Item, Model } from "./model.ts";
import { json } from "./values.ts";

export const PATCH = "Custom::AWSCDK-EKS-KubernetesPatch";

/** The kinds that rules read, by the names that kubectl takes for them. */
const KINDS: ReadonlyArray<readonly [RegExp, string]> = [
  [/^(ds|daemonsets?)\b/i, "DaemonSet"],
  [/^(deploy|deployments?)\b/i, "Deployment"],
  [/^(cm|configmaps?)\b/i, "ConfigMap"],
  [/^(sa|serviceaccounts?)\b/i, "ServiceAccount"],
  [/^(sc|storageclass(es)?)\b/i, "StorageClass"],
];

export interface Patch {
  readonly item: Item;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** Undefined for a JSON patch, and for one that is not known yet. */
  readonly fields: Json | undefined;
}

export function patchOf(item: Item): Patch[] {
  const { ResourceName, ResourceNamespace, ApplyPatchJson } = item.properties;
  const [type = "", name = ""] = textOf(ResourceName)?.split("/") ?? [];
  const kind = KINDS.find(([names]) => names.test(type))?.[1];
  const fields = json(ApplyPatchJson);
  const namespace = textOf(ResourceNamespace) ?? "default";
  return kind ? [{ item, kind, namespace, name, fields: isRecord(fields) ? fields : undefined }] : [];
}

export function isOfWorkload({ kind }: Patch): boolean {
  return kind === "DaemonSet" || kind === "Deployment";
}

export function workloadPatchOf(model: Model, { item, kind, namespace, name, fields }: Patch): WorkloadPatch {
  const containers = recordsOf(at(fields, "spec", "template", "spec", "containers"));
  const environment = fields ? readEnvironment(containers) : { env: unknown("A JSON patch is not followed.") };
  return { ...model.thing(item, `${kind} ${namespace}/${name}`), kind, namespace, name, ...environment };
}

/** What a patch lays over an object that something else makes. Only what it sets is a fact. */
export function patchFacts(model: Model, { item, kind, namespace, name, fields }: Patch): KubernetesFacts {
  const { location, stage, waitsFor } = model.ordered(item);
  const object = { ...fields, kind, metadata: { ...recordOf(fields?.metadata), namespace, name } };
  const facts = readKubernetesObjects([{ object, location, stage, waitsFor, writes: "patch" }]);
  const sets = (key: string): boolean => JSON.stringify(fields ?? {}).includes(`${key}":`);
  const ifSet = <T>(key: string, listing: Listing<T> | undefined): Listing<T> =>
    some(sets(key) ? itemsOf(listing) : [], "A patch shows only what it sets.");
  const classes = ifSet("/is-default-class", facts.storageClasses);
  return {
    awsAuth: facts.awsAuth,
    serviceAccounts: ifSet("/role-arn", facts.serviceAccounts),
    cniSettings: ifSet("enable-windows-ipam", facts.cniSettings),
    storageClasses: { ...classes, items: classes.items.map((each) => ({ ...each, parameters: undefined })) },
  };
}
