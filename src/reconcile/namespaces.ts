import type { APIGroupList, APIResourceList, OwnerReference } from "kubernetes-types/meta/v1.d.ts";
import { type Kube, KubeError, type Live } from "../clients/kube/index.ts";
import { apiPath } from "../clients/kube/kinds.ts";
import { keyOfObject } from "../values/api-groups.ts";

/** What Kubernetes puts in every namespace, and what a controller of Hawser's writes there as it runs. */
const AMBIENT_KINDS = ["Event", "Lease", "Endpoints"];
const AMBIENT = ["ServiceAccount default", "ConfigMap kube-root-ca.crt", "ConfigMap cluster-autoscaler-status"];

/** Why a namespace must not be deleted, if it holds anything but `leaving` and their dependents. */
export async function occupantOf(
  kube: Kube,
  namespace: string,
  leaving: ReadonlySet<string>,
): Promise<string | undefined> {
  let contents: Map<string, Live[]>;
  try {
    contents = await contentsOf(kube, namespace);
  } catch (error) {
    if (error instanceof KubeError) return "not all that it holds could be listed";
    throw error;
  }
  const byUid = new Map([...contents.values()].flat().map((live) => [live.metadata.uid, live]));
  const goes = (live: Live, depth = 0): boolean => {
    const { deletionTimestamp, ownerReferences: owners = [] } = live.metadata;
    const ownerGoes = ({ uid, kind }: OwnerReference): boolean => {
      const owner = byUid.get(uid);
      // An owner of a kind that was not listed may be outside the namespace.
      return owner ? goes(owner, depth + 1) : contents.has(kind);
    };
    if (deletionTimestamp || leaving.has(keyOfObject(live))) return true;
    return owners.length > 0 && depth < 8 && owners.every(ownerGoes);
  };
  const occupant = [...byUid.values()].find(
    (live) => !AMBIENT.includes(`${live.kind} ${live.metadata.name}`) && !goes(live),
  );
  return occupant && `it holds ${occupant.kind} ${occupant.metadata.name}`;
}

/** By kind. */
async function contentsOf(kube: Kube, namespace: string): Promise<Map<string, Live[]>> {
  const { groups } = await kube.request<APIGroupList>({ method: "GET", path: "/apis" });
  const versions = ["v1", ...groups.flatMap(({ preferredVersion }) => preferredVersion?.groupVersion ?? [])];
  const contents = new Map<string, Live[]>();
  for (const apiVersion of versions) {
    const path = apiPath(apiVersion);
    const { resources } = await kube.request<APIResourceList>({ method: "GET", path, once: true });
    for (const { name: plural, kind, namespaced, verbs } of resources) {
      const stored = namespaced && verbs.includes("list") && verbs.includes("delete");
      if (!stored || AMBIENT_KINDS.includes(kind)) continue;
      const listed = await kube.list({ apiVersion, kind, plural, namespace });
      contents.set(kind, [...(contents.get(kind) ?? []), ...listed]);
    }
  }
  return contents;
}
