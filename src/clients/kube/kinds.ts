import type { MutatingWebhookConfiguration } from "kubernetes-types/admissionregistration/v1.d.ts";
import type { DaemonSet, Deployment, ReplicaSet, StatefulSet } from "kubernetes-types/apps/v1.d.ts";
import type { CronJob } from "kubernetes-types/batch/v1.d.ts";
import type * as core from "kubernetes-types/core/v1.d.ts";
import type { ObjectMeta } from "kubernetes-types/meta/v1.d.ts";
import type { Ingress } from "kubernetes-types/networking/v1.d.ts";
import type { PodDisruptionBudget } from "kubernetes-types/policy/v1.d.ts";
import type { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from "kubernetes-types/rbac/v1.d.ts";
import type { CSIDriver, StorageClass } from "kubernetes-types/storage/v1.d.ts";

/** The kinds that can be named without an `apiVersion`, and that come back with their upstream type. */
export interface Kinds {
  ConfigMap: core.ConfigMap;
  CronJob: CronJob;
  Event: core.Event;
  Namespace: core.Namespace;
  Node: core.Node;
  PersistentVolume: core.PersistentVolume;
  PersistentVolumeClaim: core.PersistentVolumeClaim;
  Pod: core.Pod;
  Service: core.Service;
  ServiceAccount: core.ServiceAccount;
  DaemonSet: DaemonSet;
  Deployment: Deployment;
  ReplicaSet: ReplicaSet;
  StatefulSet: StatefulSet;
  ClusterRole: ClusterRole;
  ClusterRoleBinding: ClusterRoleBinding;
  Role: Role;
  RoleBinding: RoleBinding;
  CSIDriver: CSIDriver;
  StorageClass: StorageClass;
  Ingress: Ingress;
  PodDisruptionBudget: PodDisruptionBudget;
  MutatingWebhookConfiguration: MutatingWebhookConfiguration;
}

const KINDS_BY_VERSION: Readonly<Record<string, readonly string[]>> = {
  "apps/v1": ["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
  "rbac.authorization.k8s.io/v1": ["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"],
  "batch/v1": ["CronJob"],
  "storage.k8s.io/v1": ["CSIDriver", "StorageClass"],
  "networking.k8s.io/v1": ["Ingress"],
  "policy/v1": ["PodDisruptionBudget"],
  "admissionregistration.k8s.io/v1": ["MutatingWebhookConfiguration"],
} satisfies Record<string, (keyof Kinds)[]>;

/** An object as the server returns it, which always has a name. */
export type Live<Kind extends string = string> = (Kind extends keyof Kinds ? Kinds[Kind] : Record<string, unknown>) & {
  apiVersion: string;
  kind: Kind;
  metadata: ObjectMeta & { name: string };
};

/** The objects of one kind, in one namespace or in all. */
export interface Collection<Kind extends string = string> {
  readonly kind: Kind;
  /** Needed only for a kind that is not among `Kinds`. */
  readonly apiVersion?: string;
  /** Spares a discovery call for a custom kind. */
  readonly plural?: string;
  readonly namespace?: string;
}

export interface ObjectRef<Kind extends string = string> extends Collection<Kind> {
  readonly name: string;
}

export interface Manifest<Kind extends string = string> {
  readonly apiVersion: string;
  readonly kind: Kind;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

export function refOf<Kind extends string>(object: Manifest<Kind>): ObjectRef<Kind> & { apiVersion: string } {
  const { apiVersion, kind, metadata } = object;
  return { apiVersion, kind, ...(metadata.namespace && { namespace: metadata.namespace }), name: metadata.name };
}

/** As messages name an object: `ServiceAccount shop/checkout`. */
export function subjectOf({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

export function apiVersionOf({ apiVersion, kind }: Collection): string {
  return apiVersion ?? Object.entries(KINDS_BY_VERSION).find(([, kinds]) => kinds.includes(kind))?.[0] ?? "v1";
}

export function apiPath(apiVersion: string): string {
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
}

export function collectionPath(collection: Collection): string {
  const scope = collection.namespace ? `/namespaces/${encodeURIComponent(collection.namespace)}` : "";
  return `${apiPath(apiVersionOf(collection))}${scope}/${collection.plural ?? pluralOf(collection.kind)}`;
}

export function objectPath(ref: ObjectRef): string {
  return `${collectionPath(ref)}/${encodeURIComponent(ref.name)}`;
}

/** Kubernetes' own convention, which spares a discovery call for each API group. */
export function pluralOf(kind: string): string {
  const name = kind.toLowerCase();
  if (name === "endpoints") return name;
  if (/[^aeiou]y$/.test(name)) return `${name.slice(0, -1)}ies`;
  return name.endsWith("s") ? `${name}es` : `${name}s`;
}
