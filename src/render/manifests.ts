import type { Design } from "../design/design.ts";
import { toTemplateYaml, toYaml } from "../eks/yaml.ts";
import { withoutRolePath } from "../values/arn.ts";
import type { Install } from "../values/install.ts";
import { isChart, objectsOf } from "../values/install.ts";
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

const ORDER_NOTE = "# Apply the folder above, then these, each once those in its `after` are healthy.";

/** The Kubernetes half as plain YAML. A value that only the AWS half can tell is written as a `${variable}`. */
export function renderManifests({ kubernetes, installs }: Design): Files {
  const { objects, awsAuth, patches = [] } = kubernetes;
  const files = new Map<string, string>();
  const append = (name: string, object: KubeObject): void => {
    files.set(name, `${files.get(name) ?? `${HEADER}\n`}---\n${manifest(object)}`);
  };
  for (const object of objects) append(FILE_OF_KIND[object.kind] ?? "objects.yaml", object);
  for (const install of installs) {
    if (isChart(install)) files.set(fileOf(install), `${HEADER}\n${manifest(install.source.values)}`);
    for (const object of objectsOf(install)) append(fileOf(install), object);
  }
  if (!installs.every(needsNoOrder))
    files.set("installs/order.yaml", `${HEADER}\n${ORDER_NOTE}\n${manifest(installs.map(describeInstall))}`);
  // These two are in a folder of their own, where `kubectl apply -f` on the whole does not look.
  if (awsAuth) files.set("merge/aws-auth.yaml", `${HEADER}\n${MERGE_NOTE}\n${manifest(awsAuthMap(awsAuth))}`);
  if (patches.length > 0)
    files.set("merge/proxy-patches.yaml", `${HEADER}\n${PATCH_NOTE}\n${manifest(patches.map(describePatch))}`);
  return files;
}

/** A controller that is only plain objects can be applied with the rest. */
function needsNoOrder({ controller, source }: Install): boolean {
  return controller !== undefined && source.kind === "objects";
}

function fileOf(install: Install): string {
  if (isChart(install)) return `installs/${install.namespace}.${install.source.release}.values.yaml`;
  return needsNoOrder(install) ? `${install.name}.yaml` : `installs/${install.name}.objects.yaml`;
}

function describeInstall(install: Install): object {
  const { name, namespace, after, minutes } = install;
  const order = { ...(after.length > 0 && { after }), waitMinutes: minutes };
  if (!isChart(install)) return { name, namespace, objects: fileOf(install), ...order };
  const { release, chart, repository, version, locked } = install.source;
  const address = { chart, repository, version: locked?.version ?? version };
  return { name, namespace, release, ...address, values: fileOf(install), ...order };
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
