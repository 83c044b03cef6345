import type { JsonObject } from "../../values/json.ts";
import type { Helm } from "./helm.ts";
import { type ClusterAccess, withKubeconfig } from "./kubeconfig.ts";
import { type Part, partsOf } from "./manifest.ts";
import type { ReleaseName } from "./releases.ts";

export interface Rendering extends ReleaseName {
  readonly archive: string;
  readonly values: JsonObject;
  readonly isUpgrade?: boolean;
  readonly signal?: AbortSignal;
}

/** With no cluster, so `lookup` finds nothing. The version is a minor one, such as 1.35. */
export function renderOffline(helm: Helm, rendering: Rendering, kubernetes: string | undefined): Promise<Part[]> {
  return render(helm, rendering, kubernetes ? [`--kube-version=${kubernetes}.0`] : []);
}

/** As an install would, so that a chart finds the passwords and certificates that it made before. It only reads. */
export function renderInCluster(helm: Helm, rendering: Rendering, access: ClusterAccess): Promise<Part[]> {
  return withKubeconfig(access, (env) => render(helm, rendering, ["--dry-run=server", "--take-ownership"], env));
}

async function render(helm: Helm, rendering: Rendering, flags: string[], env = {}): Promise<Part[]> {
  const { name, namespace, archive, values, isUpgrade, signal } = rendering;
  const args = ["template", name, archive, "--namespace", namespace, "--include-crds", "--skip-tests", ...flags];
  return partsOf(await helm.run([...args, ...(isUpgrade ? ["--is-upgrade"] : [])], { values, env, signal }));
}
