import { type Fact, isKnown, type Webhook } from "../facts/index.ts";
import { at, type Json, textOf } from "./json.ts";

/** The webhook or aggregated API of a chart that is no controller of Hawser's. Settings are paths into its values. */
interface Served {
  readonly port: number;
  readonly setting?: string;
  /** The switches that turn it off. The first that is set decides. */
  readonly enabled?: readonly string[];
  /** The chart has its webhooks ignore a failure. */
  readonly optional?: true;
}

/** From the `values.yaml` of each chart, and for istiod and Linkerd from their templates. */
const SERVED: ReadonlyMap<string, Served> = new Map<string, Served>([
  ["cloudnative-pg", { port: 9443, setting: "webhook.port" }],
  ["eck-operator", { port: 9443, setting: "webhook.port", enabled: ["webhook.enabled"], optional: true }],
  ["gatekeeper", { port: 8443, setting: "controllerManager.port" }],
  [
    "ingress-nginx",
    { port: 8443, setting: "controller.admissionWebhooks.port", enabled: ["controller.admissionWebhooks.enabled"] },
  ],
  ["istiod", { port: 15017 }],
  ["keda", { port: 6443, setting: "service.portHttpsTarget", enabled: ["metricsServer.enabled"] }],
  ["kyverno", { port: 9443, setting: "admissionController.webhookServer.port" }],
  ["linkerd-control-plane", { port: 8443, optional: true }],
  [
    "opentelemetry-operator",
    { port: 9443, setting: "manager.ports.webhookPort", enabled: ["admissionWebhooks.create"] },
  ],
  ["prometheus-adapter", { port: 6443, setting: "listenPort" }],
  ["vault", { port: 8080, setting: "injector.port", enabled: ["injector.enabled", "global.enabled"], optional: true }],
]);

function settingOf(values: Json, path: string | undefined): string | undefined {
  return path === undefined ? undefined : textOf(at(values, ...path.split(".")));
}

export function webhookOfChart(chart: string, values: Fact<Json>): Omit<Webhook, "id"> | undefined {
  const served = SERVED.get(chart);
  if (!served) return undefined;
  const optional = served.optional === true;
  if (!isKnown(values)) return { podPort: served.setting ? values : served.port, optional };
  const switches = served.enabled?.map((path) => settingOf(values, path));
  if (switches?.find((value) => value === "true" || value === "false") === "false") return undefined;
  return { podPort: Number(settingOf(values, served.setting) || served.port) || undefined, optional };
}

/** The kinds of Kubernetes' own that a chart's webhooks refuse until its pods are ready. */
export function guardsOfChart(chart: string, values: Fact<Json>): string[] {
  if (chart === "ingress-nginx") return webhookOfChart(chart, values) ? ["Ingress"] : [];
  if (chart !== "aws-load-balancer-controller") return [];
  const isOff = isKnown(values) && settingOf(values, "enableServiceMutatorWebhook") === "false";
  return isOff ? ["Ingress"] : ["Service", "Ingress"];
}
