import type { Helm } from "./helm.ts";
import type { ClusterAccess } from "./kubeconfig.ts";
import { withKubeconfig } from "./kubeconfig.ts";
import type { ReleaseName } from "./releases.ts";
import type { Rendering } from "./template.ts";

export interface Upgrade extends Rendering {
  readonly labels: Readonly<Record<string, string>>;
  /** Whether it may take objects that exist and are not yet the release's. */
  readonly takesOver: boolean;
  /** For each hook. */
  readonly minutes: number;
}

/** Installs or upgrades. It waits only for hooks, and leaves `crds/` alone: Helm would never upgrade those. */
export async function upgradeRelease(helm: Helm, upgrade: Upgrade, access: ClusterAccess): Promise<void> {
  const { name, namespace, archive, values, labels, takesOver, minutes, signal } = upgrade;
  const args = [
    ...["upgrade", "--install", name, archive, "--namespace", namespace, "--skip-crds", "--reset-values"],
    // The plan has shown each field that this takes back.
    ...["--server-side=true", "--force-conflicts", "--history-max=10", `--timeout=${minutes}m`],
    `--labels=${Object.entries(labels).map((pair) => pair.join("="))}`,
    ...(takesOver ? ["--take-ownership"] : []),
  ];
  await withKubeconfig(access, (env) => helm.run(args, { values, env, signal }));
}

export async function uninstallRelease(
  helm: Helm,
  { name, namespace, hooks, signal }: ReleaseName & { readonly hooks: boolean; readonly signal?: AbortSignal },
  access: ClusterAccess,
): Promise<void> {
  const args = ["uninstall", name, "--namespace", namespace, "--ignore-not-found", ...(hooks ? [] : ["--no-hooks"])];
  await withKubeconfig(access, (env) => helm.run(args, { env, signal }));
}
