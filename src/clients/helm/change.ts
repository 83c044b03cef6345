import type { Helm } from "./helm.ts";
import type { ClusterAccess } from "./kubeconfig.ts";
import { withKubeconfig } from "./kubeconfig.ts";
import type { Part } from "./manifest.ts";
import { partsOf } from "./manifest.ts";
import type { ReleaseName } from "./releases.ts";
import type { Rendering } from "./template.ts";

export interface Upgrade extends Rendering {
  readonly labels: Readonly<Record<string, string>>;
  /** Whether it may take objects that exist and are not yet the release's. */
  readonly takesOver: boolean;
  /** For each hook. */
  readonly minutes: number;
}

function upgradeArguments({ name, namespace, archive }: Rendering): string[] {
  return ["upgrade", name, archive, "--namespace", namespace, "--skip-crds", "--reset-values", "--server-side=true"];
}

/** Installs or upgrades. It waits only for hooks, and leaves `crds/` alone: Helm would never upgrade those. */
export async function upgradeRelease(helm: Helm, upgrade: Upgrade, access: ClusterAccess): Promise<void> {
  const { values, labels, takesOver, minutes, signal } = upgrade;
  const args = [
    ...upgradeArguments(upgrade),
    // The plan has shown each field that this takes back.
    ...["--install", "--force-conflicts", "--history-max=10", `--timeout=${minutes}m`],
    `--labels=${Object.entries(labels).map((pair) => pair.join("="))}`,
    ...(takesOver ? ["--take-ownership"] : []),
  ];
  await withKubeconfig(access, (env) => helm.run(args, { values, env, signal }));
}

/** Just what an upgrade would apply, with its own revision's number, and its hooks but for tests. It only reads. */
export async function renderUpgrade(helm: Helm, rendering: Rendering, access: ClusterAccess): Promise<Part[]> {
  const { values, signal } = rendering;
  const args = [...upgradeArguments(rendering), "--dry-run=server", "--take-ownership", "--output=json"];
  const output = await withKubeconfig(access, (env) => helm.run(args, { values, env, signal }));
  const { manifest = "", hooks = [] }: { manifest?: string; hooks?: Array<{ manifest: string; events: string[] }> } =
    JSON.parse(output);
  return [manifest, ...hooks.filter(({ events }) => !events.includes("test")).map((hook) => hook.manifest)].flatMap(
    partsOf,
  );
}

export async function uninstallRelease(
  helm: Helm,
  { name, namespace, hooks, signal }: ReleaseName & { readonly hooks: boolean; readonly signal?: AbortSignal },
  access: ClusterAccess,
): Promise<void> {
  const args = ["uninstall", name, "--namespace", namespace, "--ignore-not-found", ...(hooks ? [] : ["--no-hooks"])];
  await withKubeconfig(access, (env) => helm.run(args, { env, signal }));
}
