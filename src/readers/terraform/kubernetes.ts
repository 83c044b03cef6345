import {
  type AwsAuthSource,
  all,
  type Fact,
  isKnown,
  itemsOf,
  type KubernetesFacts,
  known,
  type Listing,
  mergeFacts,
  pending,
  some,
  Unknown,
  type WorkloadPatch,
} from "../../facts/index.ts";
import { ROLE_ANNOTATION } from "../../values/kubernetes-names.ts";
import { readAwsAuthData } from "../aws-auth.ts";
import { completenessBeside } from "../helm-releases.ts";
import { at, isRecord, type Json, recordOf, recordsOf } from "../json.ts";
import { readKubernetesObjects, type SourcedObject } from "../kubernetes-objects.ts";
import { readEnvironment } from "../kubernetes-pods.ts";
import { parseYaml, toManifest, withMarks } from "./documents.ts";
import { readRelease } from "./helm.ts";
import { attributeOf } from "./identities.ts";
import { FILE_SYSTEM, idsIn, KEY, type Kind, PROFILE, ROLE, soleSource } from "./links.ts";
import type { Path, Resource } from "./resource.ts";
import type { Stack } from "./stack.ts";
import { trace } from "./trace.ts";

const KINDS: Readonly<Record<string, string>> = {
  kubernetes_config_map: "ConfigMap",
  kubernetes_config_map_data: "ConfigMap",
  kubernetes_service_account: "ServiceAccount",
  kubernetes_default_service_account: "ServiceAccount",
  kubernetes_deployment: "Deployment",
  kubernetes_daemonset: "DaemonSet",
  kubernetes_daemon_set: "DaemonSet",
  kubernetes_stateful_set: "StatefulSet",
  kubernetes_service: "Service",
  kubernetes_namespace: "Namespace",
  kubernetes_ingress: "Ingress",
  kubernetes_ingress_class: "IngressClass",
  kubernetes_persistent_volume_claim: "PersistentVolumeClaim",
  kubernetes_storage_class: "StorageClass",
  kubernetes_csi_driver: "CSIDriver",
  kubernetes_pod_disruption_budget: "PodDisruptionBudget",
  kubernetes_validating_webhook_configuration: "ValidatingWebhookConfiguration",
  kubernetes_mutating_webhook_configuration: "MutatingWebhookConfiguration",
  kubernetes_api_service: "APIService",
};

export function isKubernetesType(type: string): boolean {
  return /^(kubernetes|kubectl|helm)_/.test(type);
}

/** Reads kubernetes, kubectl and helm resources. `gap` says why the cluster may hold more than these. */
export function readKubernetes(
  stack: Stack,
  resources: readonly Resource[],
  gap: Unknown | undefined,
): KubernetesFacts {
  const read = resources.map((resource) => ({ resource, objects: objectsOf(stack, resource) }));
  const releases = resources
    .filter(({ type }) => type === "helm_release")
    .map((release) => readRelease(stack, release));
  const hidden = read.map(({ objects }) => objects).find((objects) => objects instanceof Unknown);
  const completeness = completenessBeside(releases, gap ?? hidden);
  const sourced = read.flatMap(({ resource, objects }) =>
    (known(objects) ?? []).map((object) => sourcedFrom(resource, object)),
  );
  const facts = readKubernetesObjects(sourced, completeness);
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  const awsAuth = itemsOf(facts.awsAuth).map((source) =>
    withHistory(stack, source, byAddress.get(source.location?.address ?? "")),
  );
  const patches = resources.filter(({ type }) => type === "kubernetes_env").map(readPatch);
  const annotated = resources
    .filter(({ type }) => type === "kubernetes_annotations")
    .map((patch) => readAnnotations(stack, patch));
  return {
    ...mergeFacts(facts, ...releases, ...annotated),
    awsAuth: { items: awsAuth, complete: completeness("awsAuth") },
    workloadPatches: { items: patches, complete: completeness("workloads") },
  };
}

function sourcedFrom(resource: Resource, object: Json): SourcedObject {
  const writes =
    resource.type === "kubernetes_config_map_data"
      ? "patch"
      : resource.type === "kubectl_manifest"
        ? "apply"
        : "create";
  return { object, ...resource.origin, writes };
}

export function objectsOf(stack: Stack, resource: Resource): Fact<Json[]> {
  if (resource.type === "kubectl_manifest") {
    const body = resource.text("yaml_body");
    const documents = typeof body === "string" ? parseYaml(resource, body) : body;
    const namespace = known(resource.text("override_namespace"));
    if (!isKnown(documents)) return documents;
    return recordsOf(documents).map((each) =>
      namespace ? { ...each, metadata: { ...recordOf(each.metadata), namespace } } : each,
    );
  }
  if (resource.type === "kubernetes_manifest") {
    const manifest = resource.get("manifest");
    // A state file wraps a value of no fixed type together with its type.
    const object = isRecord(manifest) && !("kind" in manifest) ? manifest.value : manifest;
    return object instanceof Unknown ? object : [resolved(stack, resource, recordOf(object), () => ["manifest"])];
  }
  const kind = KINDS[resource.type];
  if (!kind) return [];
  const object = { ...recordOf(toManifest(resource.get())), kind };
  return [resolved(stack, resource, object, (field) => (field === "parameters" ? [field] : ["metadata", 0, field]))];
}

/**
 * Fills in what references tell. A map with one unknown value is unknown as a whole, but annotations that are built from
 * a role can only be there to name it, and so it is with parameters and a file system or a key.
 */
function resolved(stack: Stack, resource: Resource, object: Json, pathOf: (map: string) => Path): Json {
  const role = (): string | undefined => soleSource(stack, resource, pathOf("annotations"), ROLE);
  const parameter = (kind: Kind): string | undefined => soleSource(stack, resource, pathOf("parameters"), kind);
  const filled = { ...object };
  if (object.kind === "ServiceAccount" && at(object, "metadata", "annotations") instanceof Unknown && role()) {
    filled.metadata = { ...recordOf(object.metadata), annotations: { [ROLE_ANNOTATION]: role() } };
  }
  if (object.parameters instanceof Unknown) {
    const [fileSystemId, kmsKeyId] = [parameter(FILE_SYSTEM), parameter(KEY)];
    if (fileSystemId) filled.parameters = { fileSystemId, provisioningMode: pending("mode") };
    else if (kmsKeyId) filled.parameters = { kmsKeyId };
  }
  const resolvers: Record<string, () => string | undefined> = {
    [ROLE_ANNOTATION]: role,
    fileSystemId: () => parameter(FILE_SYSTEM),
    kmsKeyId: () => parameter(KEY),
    kmsKeyID: () => parameter(KEY),
    role,
    instanceProfile: () => soleSource(stack, resource, pathOf("instanceProfile"), PROFILE),
  };
  return recordOf(withMarks(filled, (field) => (Object.hasOwn(resolvers, field) ? resolvers[field]?.() : undefined)));
}

function withHistory(stack: Stack, source: AwsAuthSource, resource: Resource | undefined): AwsAuthSource {
  if (!resource) return source;
  const before = resource.before.data ?? at(resource.before, "manifest", "data");
  const previous = resource.actions.includes("update") && isRecord(before) ? readAwsAuthData(before) : undefined;
  if (isKnown(source.mapRoles)) return { ...source, id: resource.address, previous };
  const found = trace(stack, resource, [resource.type === "kubernetes_manifest" ? "manifest" : "data"]);
  const byArn = found.sources.filter(
    ({ resource: each, attribute }) => each.type !== PROFILE.type || attribute[0] === "arn",
  );
  const arns = [...new Set([ROLE, PROFILE].flatMap((kind) => idsIn(stack, byArn, kind)))];
  const isWhole =
    arns.length > 0 && !found.hasLocal && !found.hasDistantLocal && !JSON.stringify(found.constants).includes("arn:");
  return {
    ...source,
    id: resource.address,
    previous,
    builtFrom: isWhole ? all(arns) : some(arns, "A local takes part in aws-auth."),
  };
}

function targetOf(patch: Resource): { kind: string; namespace: string; name: string } {
  const namespace = known(patch.text("metadata", 0, "namespace")) ?? "default";
  return { kind: attributeOf(patch, "kind"), namespace, name: attributeOf(patch, "metadata", 0, "name") };
}

function readPatch(patch: Resource): WorkloadPatch {
  const env = patch.get("env");
  const container = recordOf(withMarks(toManifest({ env }), () => undefined));
  return {
    id: patch.address,
    ...patch.origin,
    ...targetOf(patch),
    ...(env instanceof Unknown ? { env } : readEnvironment([container])),
  };
}

/** Annotations that are laid over an object that something else makes. Only those that they set are facts. */
function readAnnotations(stack: Stack, patch: Resource): KubernetesFacts {
  const { kind, ...metadata } = targetOf(patch);
  const annotations = patch.get("annotations");
  const object = resolved(stack, patch, { kind, metadata: { ...metadata, annotations } }, () => ["annotations"]);
  const facts = readKubernetesObjects([{ object, ...patch.origin }]);
  const setsDefault = Object.keys(recordOf(annotations)).some((key) => key.endsWith("/is-default-class"));
  const partial = <T>(items: readonly T[]): Listing<T> => some(items, "Other annotations are not seen.");
  return {
    serviceAccounts: partial(itemsOf(facts.serviceAccounts).filter(({ role }) => role !== null)),
    storageClasses: partial(
      setsDefault ? itemsOf(facts.storageClasses).map((each) => ({ ...each, parameters: undefined })) : [],
    ),
  };
}
