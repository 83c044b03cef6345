import {
  type AwsAuthSource,
  type DisruptionBudget,
  type Fact,
  isPending,
  type KubernetesFacts,
  type Listing,
  type Namespaced,
  type Ordered,
  type Tags,
  type Unknown,
  unknown,
} from "../facts/index.ts";
import { DEFAULT_CLASS_MARKS, ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import { isMeantAsAwsAuth, type LocateInKey, readAwsAuthData } from "./aws-auth.ts";
import { arrayOf, at, isRecord, type Json, recordOf, recordsOf, textMapOf, textOf } from "./json.ts";
import { readBalancer, readIngress } from "./kubernetes-balancers.ts";
import { readCondition, readPod, readVariables, readWorkloadSpec } from "./kubernetes-pods.ts";
import { isOfPools, readNodeClaim, readNodeClass, readNodePool } from "./kubernetes-pools.ts";
import { readClaim, readVolume } from "./kubernetes-volumes.ts";
import { readWebhooks } from "./kubernetes-webhooks.ts";

/** An object, with what its facts should say of where it comes from. */
export interface SourcedObject extends Pick<Ordered, "location" | "stage" | "waitsFor"> {
  /** With its `kind`. Text may hold `pending()` marks, and `annotations`, `data` and `parameters` may be `Unknown`. */
  readonly object: object;
  /** For aws-auth. By default `stored` if the object is live, and else `apply`. */
  readonly writes?: AwsAuthSource["writes"];
  /** For aws-auth, to place each row. By default rows have the object's location. */
  readonly locateInKey?: LocateInKey;
}

type Collection = keyof KubernetesFacts;

/** Says of each collection whether the objects are the whole of it. */
export type CompletenessOf = (collection: Collection) => true | Unknown;
export type Completeness = true | Unknown | CompletenessOf;

const AWS_AUTH = "ConfigMap kube-system/aws-auth";
const WORKLOADS = ["Deployment", "DaemonSet", "StatefulSet"];
const WEBHOOKS = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService"];

const DEFAULT_INGRESS_MARK = "ingressclass.kubernetes.io/is-default-class";

const CLASSES = ["EC2NodeClass", "NodeClass"];
const GLOBAL_KINDS = [
  "Node",
  "NodePool",
  "NodeClaim",
  "PersistentVolume",
  "StorageClass",
  "CSIDriver",
  "IngressClass",
  ...CLASSES,
  ...WEBHOOKS,
];

interface Entry {
  readonly source: SourcedObject;
  readonly object: Json;
  readonly kind: string;
  readonly thing: Ordered & { readonly name: string; readonly namespace: string };
}

/** Reads manifests, or the API's answers. Give the Services too, which tell the ports of webhooks. */
export function readKubernetesObjects(
  sources: readonly SourcedObject[],
  completeness: Completeness = unknown("The input does not show all that runs in the cluster."),
): KubernetesFacts {
  const entries = sources.map(entryOf);
  const list = <T>(name: Collection, kinds: readonly string[], read: (entry: Entry) => T | T[]): Listing<T> => ({
    items: entries.filter(({ kind }) => kinds.includes(kind)).flatMap(read),
    complete: typeof completeness === "function" ? completeness(name) : completeness,
  });
  const peers = (namespace: string): Json[] =>
    entries.filter(({ thing }) => thing.namespace === namespace).map(({ object }) => object);
  return {
    awsAuth: list("awsAuth", ["ConfigMap"], awsAuthOf),
    strayAwsAuth: list("strayAwsAuth", ["ConfigMap"], ({ thing, object }) =>
      thing.id !== AWS_AUTH && !isPending(thing.id) && isMeantAsAwsAuth(object) ? [thing] : [],
    ),
    serviceAccounts: list("serviceAccounts", ["ServiceAccount"], ({ thing, object }) => ({
      ...thing,
      role: fromMap(at(object, "metadata", "annotations"), (map) => map[ROLE_ANNOTATION] || null),
      audience: textOf(at(object, "metadata", "annotations", "eks.amazonaws.com/audience")),
    })),
    workloads: list("workloads", WORKLOADS, ({ thing, object, kind }) => ({
      ...thing,
      kind,
      ...(at(object, "status", "desiredNumberScheduled") === 0 && { parked: true }),
      ...(kind !== "DaemonSet" && { replicas: numberOf(at(object, "spec", "replicas") ?? 1) }),
      ...(isRecord(at(object, "spec", "template")) && readWorkloadSpec(kind, recordOf(object.spec))),
    })),
    workloadPatches: list("workloadPatches", [], () => []),
    proxyConfigMaps: list("proxyConfigMaps", ["ConfigMap"], ({ thing, object }) => {
      const variables = Object.entries(recordOf(object.data)).filter(([name]) => /^(https?|no)_proxy$/i.test(name));
      return variables.length > 0 ? [{ ...thing, env: readVariables(Object.fromEntries(variables)) }] : [];
    }),
    // A manifest does not show what EKS will inject, nor where the pod will run.
    pods: list("pods", ["Pod"], ({ thing, object }) =>
      isOver(object) || (thing.stage ?? "live") !== "live" ? [] : [{ ...thing, ...readPod(object, thing.namespace) }],
    ),
    nodes: list("nodes", ["Node"], ({ thing, object }) => ({
      ...thing,
      instanceId: /i-\w+$/.exec(textOf(at(object, "spec", "providerID")) ?? "")?.[0],
      version: /\d+\.\d+/.exec(textOf(at(object, "status", "nodeInfo", "kubeletVersion")) ?? "")?.[0],
      labels: textMapOf(at(object, "metadata", "labels")),
      taints: arrayOf(at(object, "spec", "taints")).map((taint) => ({ key: "", effect: "", ...textMapOf(taint) })),
      ...readCondition(object),
      leaving: isLeaving(object),
    })),
    nodePools: list("nodePools", ["NodePool"], ({ thing, object }) =>
      isOfPools(object) && !isDeleted(object) ? [{ ...thing, ...readNodePool(object) }] : [],
    ),
    nodeClasses: list("nodeClasses", CLASSES, ({ thing, object }) =>
      isOfPools(object) ? [{ ...thing, ...readNodeClass(object, thing.location) }] : [],
    ),
    nodeClaims: list("nodeClaims", ["NodeClaim"], ({ thing, object }) =>
      isOfPools(object) && !isDeleted(object) ? [{ ...thing, ...readNodeClaim(object) }] : [],
    ),
    cniSettings: list("cniSettings", ["ConfigMap"], ({ thing, object }) =>
      thing.id === "ConfigMap kube-system/amazon-vpc-cni"
        ? [{ ...thing, windowsIpam: fromMap(object.data, (data) => data["enable-windows-ipam"] === "true") }]
        : [],
    ),
    balancers: list("balancers", ["Service", "Ingress"], ({ thing, object, kind }) =>
      readBalancer(object).map((balancer) => ({ ...thing, kind, ...balancer })),
    ),
    ingresses: list("ingresses", ["Ingress"], ({ thing, object }) =>
      isDeleted(object) ? [] : [{ ...thing, ...readIngress(object) }],
    ),
    ingressClasses: list("ingressClasses", ["IngressClass"], ({ thing, object }) => ({
      ...thing,
      controller: textOf(at(object, "spec", "controller")),
      isDefault: fromMap(at(object, "metadata", "annotations"), (map) => map[DEFAULT_INGRESS_MARK] === "true"),
    })),
    claims: list("claims", ["PersistentVolumeClaim"], ({ thing, object }) => ({ ...thing, ...readClaim(object) })),
    storageClasses: list("storageClasses", ["StorageClass"], ({ thing, object }) => ({
      ...thing,
      provisioner: textOf(object.provisioner),
      isDefault: fromMap(at(object, "metadata", "annotations"), (map) =>
        DEFAULT_CLASS_MARKS.some((key) => map[key] === "true"),
      ),
      parameters: fromMap(object.parameters, (map) => map),
    })),
    volumes: list("volumes", ["PersistentVolume"], ({ thing, object }) =>
      readVolume(object).map((volume) => ({ ...thing, ...volume })),
    ),
    csiDrivers: list("csiDrivers", ["CSIDriver"], ({ thing }) => thing),
    disruptionBudgets: list("disruptionBudgets", ["PodDisruptionBudget"], ({ thing, object }) => ({
      ...thing,
      ...budgetOf(object),
    })),
    webhooks: list("webhooks", WEBHOOKS, ({ thing, object }) =>
      readWebhooks(object, peers).map((hook) => ({ ...thing, ...hook })),
    ),
  };
}

function entryOf(source: SourcedObject): Entry {
  const object = source.object as Json;
  const kind = textOf(object.kind) ?? "";
  const name = textOf(at(object, "metadata", "name")) ?? "";
  const namespace = textOf(at(object, "metadata", "namespace")) || "default";
  const { location, stage, waitsFor } = source;
  const id = GLOBAL_KINDS.includes(kind) ? `${kind} ${name}` : `${kind} ${namespace}/${name}`;
  return { source, object, kind, thing: { id, name, namespace, location, stage, waitsFor } };
}

function awsAuthOf({ source, object, thing }: Entry): AwsAuthSource[] {
  if (thing.id !== AWS_AUTH) return [];
  const writes = source.writes ?? ((thing.stage ?? "live") === "live" ? "stored" : "apply");
  const { data } = object;
  const hidden = data && !isRecord(data) ? unknown("The data of aws-auth is not known until the apply.") : undefined;
  const keys = hidden ? { mapRoles: hidden, mapUsers: hidden } : recordOf(data);
  // Each writer keeps an id of its own, so that merged facts still show that there are two.
  const id = writes === "stored" ? thing.id : `${thing.id} ${thing.location?.address ?? writes}`;
  return [{ ...thing, id, writes, ...readAwsAuthData(keys, source.locateInKey ?? (() => thing.location)) }];
}

/** Reads a map that may be absent, or not known yet. */
function fromMap<T>(map: unknown, read: (map: Tags) => T): Fact<T> {
  return map && !isRecord(map)
    ? unknown("Part of a Kubernetes object is not known until the apply.")
    : read(textMapOf(map));
}

function numberOf(value: unknown): number | undefined {
  return /^\d+$/.test(textOf(value) ?? "") ? Number(value) : undefined;
}

function isOver(pod: Json): boolean {
  const phase = at(pod, "status", "phase");
  return phase === "Succeeded" || phase === "Failed" || isDeleted(pod);
}

function isDeleted(object: Json): boolean {
  return at(object, "metadata", "deletionTimestamp") !== undefined;
}

/** An autoscaler taints a node before it ends its instance. */
function isLeaving(node: Json): boolean {
  const marks = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"];
  const isMarked = recordsOf(at(node, "spec", "taints")).some(({ key }) => marks.includes(String(key)));
  return isMarked || isDeleted(node);
}

function budgetOf(object: Json): Omit<DisruptionBudget, keyof Namespaced> {
  const spec = recordOf(object.spec);
  const amount = (value: unknown): number | string | undefined => numberOf(value) ?? (textOf(value) || undefined);
  const [disruptionsAllowed, expectedPods] = ["disruptionsAllowed", "expectedPods"].map((field) =>
    numberOf(at(object, "status", field)),
  );
  const isPlain = isRecord(spec.selector) && arrayOf(spec.selector.matchExpressions).length === 0;
  return {
    selector: isPlain
      ? textMapOf(at(spec, "selector", "matchLabels"))
      : unknown("A budget selects pods by expression."),
    minAvailable: amount(spec.minAvailable),
    maxUnavailable: amount(spec.maxUnavailable),
    status: expectedPods ? { disruptionsAllowed: disruptionsAllowed ?? 0, expectedPods } : undefined,
  };
}
