import type { APIGroupList, APIResourceList } from "kubernetes-types/meta/v1.d.ts";
import { type Kube, KubeError, type Live } from "../clients/kube/index.ts";
import { apiPath } from "../clients/kube/kinds.ts";

/** What Kubernetes puts in every namespace, and what a controller of Hawser's writes there as it runs. */
const AMBIENT_KINDS = ["Event", "Lease"];
const AMBIENT = ["ServiceAccount default", "ConfigMap kube-root-ca.crt", "ConfigMap cluster-autoscaler-status"];

/** Why a namespace must not be deleted, if it holds anything but `leaving` and their dependents. */
export async function occupantOf(kube: Kube, namespace: string, leaving: readonly Live[]): Promise<string | undefined> {
  let contents: Live[];
  try {
    contents = await contentsOf(kube, namespace);
  } catch (error) {
    if (error instanceof KubeError) return "not all that it holds could be listed";
    throw error;
  }
  const going = new Set(leaving.map(({ metadata }) => metadata.uid));
  const byUid = new Map(contents.map((live) => [live.metadata.uid, live]));
  const goes = (uid: string | undefined, depth = 0): boolean => {
    const owners = byUid.get(uid)?.metadata.ownerReferences ?? [];
    return going.has(uid) || (owners.length > 0 && depth < 8 && owners.every((owner) => goes(owner.uid, depth + 1)));
  };
  const occupant = contents.find(
    ({ kind, metadata }) => !AMBIENT.includes(`${kind} ${metadata.name}`) && !goes(metadata.uid),
  );
  return occupant && `it holds ${occupant.kind} ${occupant.metadata.name}`;
}

async function contentsOf(kube: Kube, namespace: string): Promise<Live[]> {
  const { groups } = await kube.request<APIGroupList>({ method: "GET", path: "/apis" });
  const versions = ["v1", ...groups.flatMap(({ preferredVersion }) => preferredVersion?.groupVersion ?? [])];
  const contents: Live[] = [];
  for (const apiVersion of versions) {
    const path = apiPath(apiVersion);
    const { resources } = await kube.request<APIResourceList>({ method: "GET", path, once: true });
    for (const { name: plural, kind, namespaced, verbs } of resources) {
      const stored = namespaced && verbs.includes("list") && verbs.includes("delete");
      if (!stored || AMBIENT_KINDS.includes(kind)) continue;
      contents.push(...(await kube.list({ apiVersion, kind, plural, namespace })));
    }
  }
  return contents;
}
