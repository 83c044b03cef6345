import { isLocalChart } from "../../values/chart-source.ts";
import { quote } from "../faults.ts";
import type { ClusterSpec } from "../schema/cluster.ts";
import type { Path } from "../source.ts";
import { type Problems, unused } from "./problems.ts";

interface Named {
  readonly chart: string;
  readonly repository?: string;
  readonly version?: string;
}

export function* chartProblems(spec: ClusterSpec): Problems {
  for (const [name, chart] of Object.entries(spec.charts ?? {})) yield* addressProblems(["charts", name], chart);
}

/** What is wrong with the way that the chart at this path is named. */
export function* addressProblems(path: Path, named: Named): Problems {
  const problem = addressProblem(named);
  if (problem) yield { path: [...path, "chart"], message: `${quote(named.chart)} ${problem}` };
  else if (isLocalChart(named))
    yield* unused(
      named,
      path,
      ["version"],
      "a folder or an archive is one version. For a remote chart, add `repository`.",
    );
}

function addressProblem({ chart, repository }: Named): string | undefined {
  if (repository !== undefined) {
    return /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(chart) && !chart.endsWith(".tgz")
      ? undefined
      : "is not the name of a chart in `repository`. Give only its name, or remove `repository`.";
  }
  if (/^\w+:\/\/[^/]*@/.test(chart)) return "holds credentials. Give them to `helm registry login`.";
  if (/^oci:\/\/[^/]+\/.*[:@]/.test(chart)) return "has a tag or a digest. Give `version`; the lock keeps the digest.";
  if (/^oci:\/\/[^\s/]+(\/[\w.-]+)+$/.test(chart) || !chart.includes("://")) return undefined;
  return "is no chart's address. Write oci://HOST/PATH/NAME, or give `repository` and the chart's name in it.";
}
