import { BUILT_IN_NAMESPACES, ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import type { KubeObject } from "../values/wanted-state.ts";

/** A Namespace for each of these names that a new cluster lacks. */
export function namespaceObjects(names: readonly string[]): KubeObject[] {
  return [...new Set(names)]
    .filter((name) => !BUILT_IN_NAMESPACES.includes(name))
    .sort()
    .map((name) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } }));
}

/** Only IRSA binds by annotation. With Pod Identity, give no role. */
export function serviceAccountObject(namespace: string, name: string, irsaRoleArn?: string): KubeObject {
  const annotations = irsaRoleArn === undefined ? {} : { annotations: { [ROLE_ANNOTATION]: irsaRoleArn } };
  return { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace, ...annotations } };
}
