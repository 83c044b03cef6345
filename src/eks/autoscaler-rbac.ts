import type { KubeObject } from "../values/wanted-state.ts";

const RBAC = "rbac.authorization.k8s.io";
const READ = ["get", "list", "watch"];

function rule(
  group: string,
  resources: readonly string[],
  verbs: readonly string[],
  resourceNames?: readonly string[],
): object {
  return { apiGroups: [group], resources, ...(resourceNames && { resourceNames }), verbs };
}

/** It reads all that the scheduler reads, and stops at start if it cannot list one of them. */
const CLUSTER_RULES = [
  rule(
    "",
    [
      "namespaces",
      "nodes",
      "persistentvolumeclaims",
      "persistentvolumes",
      "pods",
      "replicationcontrollers",
      "services",
    ],
    READ,
  ),
  rule("apps", ["daemonsets", "deployments", "replicasets", "statefulsets"], READ),
  rule("batch", ["cronjobs", "jobs"], READ),
  rule("policy", ["poddisruptionbudgets"], READ),
  rule(
    "storage.k8s.io",
    ["csidrivers", "csinodes", "csistoragecapacities", "storageclasses", "volumeattachments"],
    READ,
  ),
  rule("resource.k8s.io", ["deviceclasses", "resourceclaims", "resourceslices"], READ),
  rule("", ["nodes", "pods/status"], ["update"]),
  rule("", ["pods/eviction"], ["create"]),
  rule("", ["events"], ["create", "patch"]),
];

/** Its lease and its status live in its own namespace. */
const NAMESPACE_RULES = [
  rule("coordination.k8s.io", ["leases"], ["create"]),
  rule("coordination.k8s.io", ["leases"], ["get", "update"], ["cluster-autoscaler"]),
  rule("", ["configmaps"], ["create", "list", "watch"]),
  rule(
    "",
    ["configmaps"],
    ["delete", "get", "update", "watch"],
    ["cluster-autoscaler-status", "cluster-autoscaler-priority-expander"],
  ),
];

export function autoscalerRbac(name: string, namespace: string): KubeObject[] {
  const apiVersion = `${RBAC}/v1`;
  const granted = (kind: string, metadata: KubeObject["metadata"], rules: readonly object[]): KubeObject[] => [
    { apiVersion, kind, metadata, rules },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata,
      roleRef: { apiGroup: RBAC, kind, name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    },
  ];
  return [...granted("ClusterRole", { name }, CLUSTER_RULES), ...granted("Role", { name, namespace }, NAMESPACE_RULES)];
}
