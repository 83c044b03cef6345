import { createHash } from "node:crypto";
import type { Container } from "kubernetes-types/core/v1.d.ts";
import { type Live, subjectOf } from "../clients/kube/index.ts";
import type { EnvironmentPatch, WantedState } from "../values/wanted-state.ts";
import { type Change, changeOf, differences } from "./change.ts";
import { retryingConflicts } from "./conflicts.ts";
import type { Pass } from "./pass.ts";

type Workload = Live<EnvironmentPatch["kind"]>;

/** Returns the workloads that do not exist. */
export async function patchEnvironment(pass: Pass, wanted: WantedState): Promise<string[]> {
  const absent: string[] = [];
  for (const patch of wanted.patches ?? []) {
    await pass.claim({ type: "environment", ...patch });
    const digest = digestOf(patch, wanted);
    if (!(await edit(pass, patch, digest, environmentChange(patch)))) absent.push(subjectOf(patch));
  }
  return absent;
}

export async function releaseEnvironment(pass: Pass, patch: EnvironmentPatch): Promise<void> {
  const details = [`no longer takes variables from ConfigMap ${patch.configMap}; its pods restart`];
  await edit(pass, patch, undefined, { ...environmentChange(patch), details });
}

export function environmentChange(patch: EnvironmentPatch): Change {
  const details = [`takes variables from ConfigMap ${patch.configMap}; its pods restart`];
  return changeOf("update", patch, details);
}

/**
 * An update and not an apply: EKS leaves alone a field that it does not own, but an apply would make Hawser
 * co-owner of each container, and one that a later add-on version drops would then linger with no image.
 */
function edit(pass: Pass, patch: EnvironmentPatch, digest: string | undefined, change: Change): Promise<boolean> {
  return retryingConflicts(async () => {
    const live = await pass.kube.get(patch);
    if (!live) return false;
    const next = withEnvironment(live, patch.configMap, digest);
    if (differences(live, next).length > 0) await pass.make(change, () => pass.kube.replace(next));
    return true;
  });
}

/** The digest on the pod template restarts the pods when the data changes. With none, the ConfigMap is taken out. */
function withEnvironment(live: Workload, name: string, digest: string | undefined): Workload {
  const next = structuredClone(live);
  const template = next.spec?.template ?? {};
  const { [`environment.hawser/${name}`]: _, ...annotations } = template.metadata?.annotations ?? {};
  if (digest) annotations[`environment.hawser/${name}`] = digest;
  template.metadata = { ...template.metadata, annotations };
  const containers: Container[] = [...(template.spec?.initContainers ?? []), ...(template.spec?.containers ?? [])];
  for (const container of containers) {
    const sources = container.envFrom ?? [];
    const others = sources.filter(({ configMapRef }) => configMapRef?.name !== name);
    if (!digest) container.envFrom = others;
    else if (others.length === sources.length) container.envFrom = [...sources, { configMapRef: { name } }];
  }
  return next;
}

function digestOf({ namespace, configMap }: EnvironmentPatch, { objects }: WantedState): string {
  const source = objects.find(
    ({ kind, metadata }) => kind === "ConfigMap" && metadata.namespace === namespace && metadata.name === configMap,
  );
  const entries = Object.entries(source?.data ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return createHash("sha256").update(JSON.stringify(entries)).digest("hex").slice(0, 16);
}
