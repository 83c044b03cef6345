import type { Release } from "../clients/helm/releases.ts";
import type { Project } from "../project/project.ts";
import { formatPlace } from "../spec/faults.ts";
import { type ChartSource, describeAddress, isLocalChart } from "../values/chart-source.ts";
import { HawserError } from "../values/failure.ts";
import type { Install } from "../values/install.ts";
import { wasAskedAs } from "./marks.ts";
import { type Chart, type Pin, storeOf } from "./store.ts";

/** The chart that the lock names; with no entry, the one that runs; and else the newest that the spec allows. */
export async function chooseChart(
  project: Project,
  { source, origin }: Install<ChartSource>,
  release: Release | undefined,
  signal?: AbortSignal,
): Promise<Chart> {
  const pin = isLocalChart(source) ? undefined : (source.locked ?? runningPin(source, release));
  try {
    return await storeOf(project).get(source, pin, signal);
  } catch (error) {
    if (!(error instanceof HawserError)) throw error;
    const place = formatPlace(project.locate([...origin, "chart"]));
    const fault = `Cannot ${isLocalChart(source) ? "read" : "fetch"} the chart ${describeAddress(source)}`;
    const said = error.message.replace(/\.$/, "");
    throw new HawserError(error.kind, `${place}: ${fault}. ${said}.${cureFor(said, source)}`);
  }
}

export function runningPin(source: ChartSource, release: Release | undefined): Pin | undefined {
  // After an upgrade that failed, the lock had moved already.
  const revision = release?.revisions.at(-1);
  const { name, version } = revision?.chart?.metadata ?? {};
  if (!revision || !version) return undefined;
  const takesAny = source.version === undefined && source.chart.split("/").at(-1) === name;
  return takesAny || wasAskedAs(revision, source) ? { version } : undefined;
}

function cureFor(said: string, { chart, repository = chart }: ChartSource): string {
  if (!/\b40[13]\b|unauthorized|credential not found/i.test(said)) return "";
  return repository.startsWith("oci://")
    ? " If it is private, run `helm registry login`."
    : " If it is private, run `helm repo add` with its address and credentials.";
}
