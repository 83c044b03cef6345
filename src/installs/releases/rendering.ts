import { readFileSync } from "node:fs";
import { asksCluster, failsForWantOfCluster, kubernetesOf, previewChart } from "../../charts/preview.ts";
import type { Chart } from "../../charts/store.ts";
import { storeOf } from "../../charts/store.ts";
import { filesIn } from "../../clients/helm/archive.ts";
import { renderUpgrade } from "../../clients/helm/change.ts";
import { HelmError } from "../../clients/helm/helm.ts";
import type { Part } from "../../clients/helm/manifest.ts";
import { isHook, partsOf, wholeOf } from "../../clients/helm/manifest.ts";
import type { Release, ReleaseName } from "../../clients/helm/releases.ts";
import { readRelease } from "../../clients/helm/releases.ts";
import { renderInCluster, renderOffline } from "../../clients/helm/template.ts";
import { SpecError } from "../../spec/faults.ts";
import { CRD } from "../../values/api-groups.ts";
import type { ChartSource } from "../../values/chart-source.ts";
import type { Install } from "../../values/install.ts";
import { NOT_YET } from "../../values/placeholder.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { LiveSite, Site } from "../installer.ts";
import { placeAll } from "../placing.ts";

/** A release's objects, each in its namespace. */
export interface Contents {
  /** Those of `crds/`, which are no part of the release. */
  readonly crds: readonly KubeObject[];
  readonly objects: readonly KubeObject[];
  readonly hooks: readonly KubeObject[];
  /** Set where Helm itself has said that an upgrade would apply just these. */
  readonly isExact?: boolean;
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
  return contentsOf(site, [...crds, ...outlinesIn(release)], written.namespace);
}

/** What the release holds now. */
export async function installedObjects(site: LiveSite, name: ReleaseName): Promise<readonly KubeObject[]> {
  const release = await readRelease(site.running.kube, name);
  return (await contentsOf(site, release ? outlinesIn(release) : [], name.namespace)).objects;
}

/** A CRD's schemas, which are most of a large chart, are not parsed. */
function outlinesIn({ latest }: Release): Part[] {
  return partsOf(latest.manifest ?? "").map(({ object }) => ({
    object: object.kind === CRD.kind ? outlineOf(object) : object,
    isPlainCrd: false,
  }));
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
  const access = running && { aws, cluster: running.cluster };
  // Helm refuses this while a kind is not there yet, or the release is pending.
  const exact = access && isUpgrade ? await renderUpgrade(helm, rendering, access).catch(unlessHelms) : undefined;
  if (Array.isArray(exact)) {
    const whole = mayHavePlainCrds(chart) ? await offline().catch(unlessHelms) : [];
    const crds = Array.isArray(whole) ? whole.filter(({ isPlainCrd }) => isPlainCrd) : [];
    return { ...(await contentsOf(site, [...crds, ...exact], namespace)), isExact: true };
  }
  const inCluster =
    access && asksCluster(chart) ? [(): Promise<Part[]> => renderInCluster(helm, rendering, access)] : [];
  let failure: HelmError | undefined;
  for (const render of [...inCluster, offline]) {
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

function mayHavePlainCrds({ archive }: Chart): boolean {
  return [...filesIn(readFileSync(archive)).keys()].some((path) => /^[^/]+\/(charts\/.*)?crds\/|\.tgz$/.test(path));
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
