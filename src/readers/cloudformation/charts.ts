import { itemsOf, type KubernetesFacts, known, pending, type StepRelease, unknown } from "../../facts/index.ts";
import { guardsOfChart } from "../chart-webhooks.ts";
import type { Release } from "../helm-charts.ts";
import { chartNameIn, releaseFacts } from "../helm-releases.ts";
import { at, isRecord, textOf } from "../json.ts";
import type { Item, Model } from "./model.ts";
import { flag, json, sureText } from "./values.ts";

export const CHART = "Custom::AWSCDK-EKS-HelmChart";

export function chartFacts(model: Model, item: Item): KubernetesFacts {
  const { location, stage, waitsFor } = model.ordered(item);
  return releaseFacts(releaseOf(item), { location, stage, waitsFor });
}

export function releaseStepOf(item: Item): StepRelease {
  const { chart, namespace, values } = releaseOf(item);
  const isOn = (name: string): boolean => flag(item.properties[name], false) !== false;
  return {
    chart,
    namespace,
    createsNamespace: isOn("CreateNamespace"),
    waits: isOn("Wait") || isOn("Atomic"),
    guards: guardsOfChart(chart, values),
  };
}

/** The ServiceAccount that its pods run as, as `namespace/name`. Most charts follow Helm's scaffold. */
export function accountsOfChart(model: Model, item: Item): string[] {
  const { namespace, values } = releaseOf(item);
  const [workload] = itemsOf(chartFacts(model, item).workloads);
  const name = known(workload?.serviceAccount) ?? textOf(at(values, "serviceAccount", "name"));
  return name ? [`${namespace}/${name}`] : [];
}

function releaseOf({ properties, resource }: Item): Release {
  const { Chart, Repository, Release: name, Namespace, Version, Values } = properties;
  // From an OCI registry, the CDK's function pulls the repository itself, whatever the chart is called.
  const source = textOf(textOf(Repository)?.startsWith("oci://") ? Repository : Chart);
  const values = json(Values ?? {});
  return {
    chart: source === undefined ? pending("asset") : chartNameIn(source),
    name: textOf(name) ?? resource.logicalId,
    namespace: textOf(Namespace) ?? "default",
    version: known(sureText(Version)),
    values: isRecord(values) ? values : unknown("A chart's values are not known until it is deployed."),
  };
}
