import { readFileSync } from "node:fs";
import { filesIn } from "../clients/helm/archive.ts";
import type { Part } from "../clients/helm/manifest.ts";
import { renderOffline } from "../clients/helm/template.ts";
import type { Design } from "../design/design.ts";
import type { Project } from "../project/project.ts";
import type { ChartSource } from "../values/chart-source.ts";
import type { Install } from "../values/install.ts";
import { mapTexts } from "../values/json.ts";
import { fillPlaceholders, hasPlaceholder, placeholder } from "../values/placeholder.ts";
import { type Chart, storeOf } from "./store.ts";

const STAND_IN = /hawser-later-(\d+)-x/g;

/**
 * What a chart renders with no cluster. Values that are secret or not yet made stay placeholders in it, and Secrets
 * lose their data, so it can be cached: a run with nothing to change then starts no Helm.
 */
export function previewChart(
  project: Project,
  design: Design,
  { namespace, source }: Install<ChartSource>,
  chart: Chart,
): Promise<Part[]> {
  const store = storeOf(project);
  const kubernetes = kubernetesOf(design);
  return store.remembered(`${namespace}/${source.release}`, [chart.digest, source.values, kubernetes], async () => {
    const held: string[] = [];
    // Plain words survive `quote`, `toJson` and the like, which a placeholder's delimiters do not.
    const values = fillPlaceholders(source.values, (one) => `hawser-later-${held.push(placeholder(one)) - 1}-x`);
    const rendering = { name: source.release, namespace, archive: chart.archive, values };
    const parts = (await renderOffline(store.helm, rendering, kubernetes)).map(withoutSecretData);
    return mapTexts(parts, (text) => text.replace(STAND_IN, (word, index) => held[Number(index)] ?? word));
  });
}

/** Undefined until a lock or the spec says. */
export function kubernetesOf({ version }: Design): string | undefined {
  return version && !hasPlaceholder(version) ? version : undefined;
}

function withoutSecretData(part: Part): Part {
  const { apiVersion, kind, metadata } = part.object;
  // Nor is a CRD's whole text kept, which can be megabytes.
  return { isPlainCrd: part.isPlainCrd, object: kind === "Secret" ? { apiVersion, kind, metadata } : part.object };
}

const ASKS_CLUSTER = /\blookup\s|\.Capabilities\.APIVersions/;

/** A packed subchart is not looked into, and so counts as one that does. */
export function asksCluster(chart: Chart): boolean {
  const files = [...filesIn(readFileSync(chart.archive))];
  return files.some(([path, content]) => path.endsWith(".tgz") || ASKS_CLUSTER.test(content.toString()));
}

/** Whether the template that failed asks the cluster something, and so may pass once there is one to answer. */
export function failsForWantOfCluster(chart: Chart, message: string): boolean {
  const named = [...filesIn(readFileSync(chart.archive))].filter(([path]) => message.includes(`${path}:`));
  return named.some(([, content]) => ASKS_CLUSTER.test(content.toString()));
}
