import { hasValues, isHawsersWork, isOfChart, ownerOf } from "../../charts/marks.ts";
import type { Chart } from "../../charts/store.ts";
import type { Release } from "../../clients/helm/releases.ts";
import type { JsonObject } from "../../values/json.ts";

/** How a release stands to what the spec wants of it. */
export type ReleaseStanding =
  | "absent"
  /** Something else installed it. */
  | "foreign"
  /** Someone's Helm is at work on it, or was until lately. */
  | "busy"
  /** Its last change failed, or was cut short. */
  | "broken"
  | "outdated"
  | "current";

/** Far longer than Helm's own time-out. */
const BUSY_FOR_MS = 15 * 60_000;

export interface WantedRelease {
  readonly owner: string;
  readonly chart: Chart;
  readonly values: JsonObject;
}

/** It never asks what the chart renders, which may differ each time. */
export function standingOf(
  release: Release | undefined,
  { owner, chart, values }: WantedRelease,
  now: Date,
): ReleaseStanding {
  if (!release || release.revisions.length === 0) return "absent";
  const { latest } = release;
  const { status, last_deployed: since = "" } = latest.info;
  // Hawser changes a cluster only under its lock, so a revision of its own that is still pending was abandoned.
  const isAbandoned =
    (isHawsersWork(latest) && ownerOf(latest) === owner) || now.getTime() - Date.parse(since) > BUSY_FOR_MS;
  if (status.startsWith("pending") && !isAbandoned) return "busy";
  if (ownerOf(latest) !== owner) return "foreign";
  if (status !== "deployed") return "broken";
  return isHawsersWork(latest) && isOfChart(latest, chart) && hasValues(latest, values) ? "current" : "outdated";
}
