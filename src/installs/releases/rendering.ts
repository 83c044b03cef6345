import { asksCluster, failsForWantOfCluster, kubernetesOf, previewChart } from "../../charts/preview.ts";
import type { Chart } from "../../charts/store.ts";
import { storeOf } from "../../charts/store.ts";
import { HelmError } from "../../clients/helm/helm.ts";
import type { Part } from "../../clients/helm/manifest.ts";
import { isHook, partsOf, wholeOf } from "../../clients/helm/manifest.ts";
import type { Release } from "../../clients/helm/releases.ts";
import { renderInCluster, renderOffline } from "../../clients/helm/template.ts";
import { SpecError } from "../../spec/faults.ts";
import { CRD } from "../../values/api-groups.ts";
import type { ChartSource } from "../../values/chart-source.ts";
import type { Install } from "../../values/install.ts";
import { NOT_YET } from "../../values/placeholder.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { Site } from "../installer.ts";
import { placeAll } from "../placing.ts";

/** A release's objects, each in its namespace. */
export interface Contents {
  /** Those of `crds/`, which are no part of the release. */
  readonly crds: readonly KubeObject[];
  readonly objects: readonly KubeObject[];
  readonly hooks: readonly KubeObject[];
}

/** From Helm's record, and the cached rendering of the checks. It starts no Helm. */
export async function storedContents(
  site: Site,
  written: Install<ChartSource>,
  chart: Chart,
  release: Release,
): Promise<Contents> {
  const preview = await previewChart(site.project, site.design, written, chart).catch(unlessHelms);
  const crds = preview instanceof HelmError ? [] : preview.filter(({ isPlainCrd }) => isPlainCrd);
  // Their schemas, which are most of a large chart, are not compared.
  const outlines = partsOf(release.latest.manifest ?? "").map(({ object, isPlainCrd }) => ({
    object: object.kind === CRD.kind ? outlineOf(object) : object,
    isPlainCrd,
  }));
  return contentsOf(site, [...crds, ...outlines], written.namespace);
}

function outlineOf(crd: KubeObject): KubeObject {
  return { ...crd, metadata: { name: crd.metadata.name } };
}

/** Undefined where a failure may be for want of the cluster, or of a value that the apply has yet to make. */
export async function renderedContents(
  site: Site,
  install: Install<ChartSource>,
  chart: Chart,
  isUpgrade: boolean,
): Promise<Contents | undefined> {
  const { project, aws, design, running, signal } = site;
  const { namespace, source } = install;
  const { helm } = storeOf(project);
  const rendering = {
    name: source.release,
    namespace,
    archive: chart.archive,
    values: source.values,
    isUpgrade,
    signal,
  };
  const offline = (): Promise<Part[]> => renderOffline(helm, rendering, kubernetesOf(design));
  const inCluster = running
    ? [(): Promise<Part[]> => renderInCluster(helm, rendering, { aws, cluster: running.cluster })]
    : [];
  // In the cluster a chart finds what it made before, but Helm refuses kinds that are not there yet.
  let failure: HelmError | undefined;
  for (const render of isUpgrade || asksCluster(chart) ? [...inCluster, offline] : [offline]) {
    const parts = await render().catch(unlessHelms);
    if (!(parts instanceof HelmError)) return contentsOf(site, parts, namespace);
    failure = parts;
  }
  if (JSON.stringify(source.values).includes(NOT_YET) || failsForWantOfCluster(chart, failure?.message ?? ""))
    return undefined;
  throw new SpecError([
    { location: project.locate(install.origin), message: `The chart does not render: ${failure?.message}.` },
  ]);
}

function unlessHelms(error: unknown): HelmError {
  if (error instanceof HelmError) return error;
  throw error;
}

async function contentsOf(site: Site, parts: readonly Part[], namespace: string): Promise<Contents> {
  const placed = (test: (part: Part) => boolean): Promise<KubeObject[]> =>
    placeAll(site, parts.filter(test).map(wholeOf), namespace);
  const [crds, objects, hooks] = await Promise.all([
    placed(({ isPlainCrd }) => isPlainCrd),
    placed((part) => !part.isPlainCrd && !isHook(part)),
    placed((part) => !part.isPlainCrd && isHook(part)),
  ]);
  return { crds, objects, hooks };
}
