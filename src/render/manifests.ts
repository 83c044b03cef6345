import type { Design } from "../design/design.ts";
import { toTemplateYaml, toYaml } from "../eks/yaml.ts";
import { withoutRolePath } from "../values/arn.ts";
import { fillPlaceholders } from "../values/placeholder.ts";
import type { AuthRow, AwsAuthRows, EnvironmentPatch, KubeObject } from "../values/wanted-state.ts";
import { type Files, HEADER } from "./root.ts";
import { variableName } from "./terraform/references.ts";

const FILE_OF_KIND: Readonly<Record<string, string>> = {
  Namespace: "0-namespaces.yaml",
  ConfigMap: "proxy.yaml",
  ServiceAccount: "service-accounts.yaml",
  StorageClass: "storage-classes.yaml",
};

const MERGE_NOTE = "# Merge these rows into kube-system/aws-auth. Applying this file as it is would erase any others.";
const PATCH_NOTE = "# Add this to every container of each workload, before any node starts.";

/** The Kubernetes half as plain YAML. A value that only the AWS half can tell is written as a `${variable}`. */
export function renderManifests({ kubernetes }: Design): Files {
  const { objects, awsAuth, patches = [] } = kubernetes;
  const files = new Map<string, string>();
  for (const object of objects) {
    const name = FILE_OF_KIND[object.kind] ?? "autoscaler.yaml";
    files.set(name, `${files.get(name) ?? `${HEADER}\n`}---\n${manifest(object)}`);
  }
  // These two are in a folder of their own, where `kubectl apply -f` on the whole does not look.
  if (awsAuth) files.set("merge/aws-auth.yaml", `${HEADER}\n${MERGE_NOTE}\n${manifest(awsAuthMap(awsAuth))}`);
  if (patches.length > 0)
    files.set("merge/proxy-patches.yaml", `${HEADER}\n${PATCH_NOTE}\n${manifest(patches.map(describePatch))}`);
  return files;
}

function manifest(value: unknown): string {
  return fillPlaceholders(toTemplateYaml(value), (reference) => `\${${variableName(reference)}}`);
}

function awsAuthMap({ roles, users, accounts }: AwsAuthRows): KubeObject {
  const rows = (key: string, list: readonly AuthRow[]): object[] =>
    list.map(({ arn, username, groups }) => ({ [key]: withoutRolePath(arn), username, groups }));
  const lists = { mapRoles: rows("rolearn", roles), mapUsers: rows("userarn", users), mapAccounts: accounts };
  const data = Object.entries(lists).flatMap(([key, list]) => (list.length > 0 ? [[key, toYaml(list)]] : []));
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "aws-auth", namespace: "kube-system" },
    data: Object.fromEntries(data),
  };
}

function describePatch({ kind, namespace, name, configMap }: EnvironmentPatch): object {
  return { workload: `${kind} ${namespace}/${name}`, envFrom: [{ configMapRef: { name: configMap } }] };
}
