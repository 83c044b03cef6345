import { type Release, readRelease } from "../clients/helm/releases.ts";
import { type Kube, KubeError, KubeUnreachable } from "../clients/kube/index.ts";
import { releaseKey } from "../design/installs.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import type { Lock } from "../spec/lock.ts";
import type { ChartSource } from "../values/chart-source.ts";
import { describeAddress, isLocalChart } from "../values/chart-source.ts";
import type { Install } from "../values/install.ts";
import { isChart } from "../values/install.ts";
import { chooseChart } from "./choose.ts";

export interface ChartLookup {
  /** The cluster whose releases stand in for entries that the lock lacks. Give none to get the newest. */
  readonly kube?: Kube;
  readonly signal?: AbortSignal;
}

/** Fetches every chart, so that one which cannot be had stops a run before any change. Local ones get no entry. */
export async function lockCharts(project: Project, lock: Lock, { kube, signal }: ChartLookup): Promise<Lock> {
  const entries = await Promise.all(
    designProject(project, lock)
      .installs.filter(isChart)
      .map(async (install) => {
        const { source } = install;
        const running = kube && !source.locked && !isLocalChart(source) ? await runningOf(kube, install) : undefined;
        const release = running === "unread" ? undefined : running;
        const { version, digest } = await chooseChart(project, install, release, signal);
        // An entry made blind could upgrade the release unasked.
        if (running === "unread" || isLocalChart(source)) return [];
        return [[releaseKey(install), { asked: describeAddress(source), version, digest }] as const];
      }),
  );
  return { ...lock, charts: entries.flat().length > 0 ? Object.fromEntries(entries.flat()) : undefined };
}

async function runningOf(
  kube: Kube,
  { namespace, source }: Install<ChartSource>,
): Promise<Release | "unread" | undefined> {
  try {
    return await readRelease(kube, { namespace, name: source.release });
  } catch (error) {
    if (error instanceof KubeError || error instanceof KubeUnreachable) return "unread";
    throw error;
  }
}
