import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import { errorCode } from "../clients/aws/errors.ts";
import type { Live } from "../clients/kube/index.ts";
import { accessPolicyArn } from "../eks/access.ts";
import { AWS_AUTH, writeAwsAuth } from "../reconcile/aws-auth/config-map.ts";
import type { AuthData } from "../reconcile/aws-auth/rows.ts";
import { retryingConflicts } from "../reconcile/conflicts.ts";
import { partitionOf } from "../values/partition.ts";
import type { ClusterAccess, Entry } from "./access.ts";

export interface EditOptions {
  /** Where a copy of aws-auth is saved before it is written. */
  readonly backups: string;
  readonly onProgress?: (text: string) => void;
}

export interface Edit {
  readonly description: string;
  readonly make: (options: EditOptions) => Promise<unknown>;
}

/** What a command would do, to be shown before it is done. */
export interface AccessPlan {
  readonly edits: readonly Edit[];
  readonly notes: readonly string[];
}

export function mapEdit(access: ClusterAccess, description: string, change: (data: AuthData) => AuthData): Edit {
  const make: Edit["make"] = (options) =>
    retryingConflicts(async () => {
      const live = await access.kube.get(AWS_AUTH);
      const data = change(live?.data ?? {});
      await saveCopy(access, live, options);
      await writeAwsAuth(access.kube, live, data);
    });
  return { description, make };
}

/** Saved without its version, so that `kubectl replace -f` puts it back. */
export async function saveCopy(
  { cluster }: ClusterAccess,
  live: Live<"ConfigMap"> | undefined,
  { backups, onProgress }: EditOptions,
): Promise<void> {
  if (!live) return;
  const { name, namespace, labels, annotations, resourceVersion } = live.metadata;
  const copy = { ...live, metadata: { name, namespace, labels, annotations } };
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const path = join(backups, `aws-auth-${cluster}-${time}-${resourceVersion}.yaml`);
  await mkdir(backups, { recursive: true });
  await writeFile(path, stringify(copy, { version: "1.1", lineWidth: 0 }));
  onProgress?.(`Saved a copy of aws-auth as ${path}`);
}

/** Creates the entry, or brings `existing` up to it. Policies are only ever added or widened. */
export function entryEdit({ aws, cluster }: ClusterAccess, entry: Entry, existing?: Entry): Edit {
  const make = async (): Promise<void> => {
    const eks = await aws.eks();
    const { type, username, groups, tags } = entry;
    const target = { clusterName: cluster, principalArn: entry.principal };
    const login = type === "STANDARD" ? { username, kubernetesGroups: [...groups] } : {};
    if (!existing) {
      await eks.createAccessEntry({ ...target, ...login, type, tags }).catch(async (error: unknown) => {
        // EKS adds entries of its own, for the creator and for managed nodes, when entries are switched on.
        if (errorCode(error) !== "ResourceInUseException") throw error;
        if (type === "STANDARD" && groups.length > 0) await eks.updateAccessEntry({ ...target, ...login });
      });
    } else if (username !== existing.username || groups.length !== existing.groups.length) {
      await eks.updateAccessEntry({ ...target, ...login });
    }
    for (const { name, namespaces } of entry.policies) {
      await eks.associateAccessPolicy({
        ...target,
        policyArn: accessPolicyArn(partitionOf(aws.region).name, name),
        accessScope: namespaces ? { type: "namespace", namespaces: [...namespaces] } : { type: "cluster" },
      });
    }
  };
  const rights = entry.type === "STANDARD" ? describeRights(entry) : `nodes (${entry.type})`;
  const verb = existing ? "update" : "create";
  return { description: `${verb} the access entry of ${entry.principal}: ${rights}`, make };
}

export function describeRights({
  username,
  groups,
  policies,
}: Pick<Entry, "username" | "groups" | "policies">): string {
  const parts = [
    ...policies.map(({ name, namespaces }) => (namespaces ? `${name} in ${namespaces.join(", ")}` : name)),
    ...(groups.length > 0 ? [`groups ${groups.join(", ")}`] : []),
  ];
  return `${parts.join("; ") || "no policy or group"}${username ? `; as ${username}` : ""}`;
}
