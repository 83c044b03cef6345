import { HelmError } from "../clients/helm/helm.ts";
import { isHook } from "../clients/helm/manifest.ts";
import type { Design } from "../design/design.ts";
import { doubleProblems } from "../design/install-problems.ts";
import type { Project } from "../project/project.ts";
import type { Problem } from "../spec/faults.ts";
import { refuse } from "../spec/parse.ts";
import { CRD } from "../values/api-groups.ts";
import type { ChartSource } from "../values/chart-source.ts";
import { isLocalChart } from "../values/chart-source.ts";
import { HawserError } from "../values/failure.ts";
import type { Install } from "../values/install.ts";
import { isChart, objectsOf } from "../values/install.ts";
import { ROLE_ANNOTATION } from "../values/kubernetes-names.ts";
import { referencesIn } from "../values/placeholder.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import { chooseChart } from "./choose.ts";
import { failsForWantOfCluster, kubernetesOf, previewChart } from "./preview.ts";
import type { Chart } from "./store.ts";

export interface RenderedCharts {
  /** For the checks alone: each chart that could be rendered is a set of objects in it. */
  readonly design: Design;
  readonly unrendered: ReadonlyArray<{ readonly name: string; readonly reason: string }>;
}

interface Outcome {
  readonly install: Install;
  readonly reason?: string;
  readonly problems?: readonly Problem[];
}

/** Throws a SpecError for each chart that is sure to fail. */
export async function renderCharts(project: Project, design: Design, { hooks = false } = {}): Promise<RenderedCharts> {
  const outcomes = await Promise.all(
    design.installs.map((install): Promise<Outcome> | Outcome =>
      isChart(install) ? render(project, design, install, hooks) : { install },
    ),
  );
  const problems = outcomes.flatMap((outcome) => outcome.problems ?? []);
  const installs = outcomes.map(({ install }) => install);
  refuse(project, [...problems, ...doubleProblems(installs.map(withoutShared))]);
  return {
    design: { ...design, installs },
    unrendered: outcomes.flatMap(({ install: { name }, reason }) => (reason ? [{ name, reason }] : [])),
  };
}

/** Many charts bring the same CRDs, and the namespace that they go into. */
function withoutShared(install: Install): Install {
  if (install.origin[0] === "manifests") return install;
  const objects = objectsOf(install).filter(({ kind }) => kind !== CRD.kind && kind !== "Namespace");
  return { ...install, source: { kind: "objects", objects } };
}

async function render(
  project: Project,
  design: Design,
  install: Install<ChartSource>,
  hooks: boolean,
): Promise<Outcome> {
  let chart: Chart | undefined;
  try {
    chart = await chooseChart(project, install, undefined);
    const parts = await previewChart(project, design, install, chart);
    const objects = parts.filter((part) => hooks || !isHook(part)).map(({ object }) => object);
    const problems = [...rivalRoles(design, install, objects)];
    return { install: { ...install, source: { kind: "objects", objects } }, problems };
  } catch (error) {
    if (!(error instanceof HawserError) || (error.kind === "input" && isLocalChart(install.source))) throw error;
    if (!chart || !(error instanceof HelmError)) return { install, reason: error.message };
    const isOpen =
      referencesIn(install.source.values).length > 0 ||
      failsForWantOfCluster(chart, error.message) ||
      (!kubernetesOf(design) && error.message.includes("kubeVersion"));
    if (isOpen) return { install, reason: `It does not render without the cluster and its values: ${error.message}.` };
    return { install, problems: [{ path: install.origin, message: `The chart does not render: ${error.message}.` }] };
  }
}

/** The identity and the chart would each put their own role back. */
function* rivalRoles(design: Design, install: Install, objects: readonly KubeObject[]): Iterable<Problem> {
  for (const { kind, metadata } of objects) {
    const key = `${metadata.namespace || install.namespace}/${metadata.name}`;
    const identity = design.identities.find(({ namespace, name }) => `${namespace}/${name}` === key);
    const role = metadata.annotations?.[ROLE_ANNOTATION];
    if (kind !== "ServiceAccount" || identity?.madeBy !== "hawser" || !role || role === identity.role.arn) continue;
    yield {
      path: install.origin,
      message: `This chart gives the ServiceAccount ${key} a role of its own. Remove that, or write { $output: identities.${key}.roleArn }.`,
    };
  }
}
