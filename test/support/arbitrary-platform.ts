import fc from "fast-check";
import { maybe, some } from "./arbitrary-parts.ts";

// Controllers, charts and manifests for the soak's specs, and the edits of them.

export const APP_RELEASE = "apps/app";
export const APP_CHART_PATH = "./app.tgz";

const zones = ["shop.example.com"];

const CONTROLLERS = {
  loadBalancer: {},
  externalDns: { zones },
  certManager: { zones, email: "ops@example.com" },
  externalSecrets: { secrets: ["shop/*"] },
  metricsServer: {},
};

export const CONTROLLER_KEYS = Object.keys(CONTROLLERS);

const chart = (note: string) => ({ [APP_RELEASE]: { chart: APP_CHART_PATH, values: { note } } });

const settings = (note: string) => ({
  namespace: "apps",
  objects: [
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { note, vpc: { $output: "vpcId" } } },
  ],
});

/** Objects that give each controller work to do, and to clean up after. */
function usesOf({ loadBalancer, externalSecrets }) {
  const backend = { service: { name: "front", port: { number: 80 } } };
  const rules = [{ host: zones[0], http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }];
  const front = [
    { apiVersion: "v1", kind: "Service", metadata: { name: "front" }, spec: { ports: [{ port: 80 }] } },
    {
      ...{ apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { name: "front" } },
      spec: { ingressClassName: "alb", rules },
    },
  ];
  const secret = {
    ...{ apiVersion: "external-secrets.io/v1", kind: "ExternalSecret", metadata: { name: "front" } },
    spec: {
      secretStoreRef: { kind: "ClusterSecretStore", name: "aws-secrets-manager" },
      dataFrom: [{ extract: { key: "shop/front" } }],
    },
  };
  const objects = [...(loadBalancer ? front : []), ...(externalSecrets ? [secret] : [])];
  return objects.length > 0 ? { namespace: "apps", objects } : undefined;
}

export const platformChoices = maybe(
  some({
    ...Object.fromEntries(Object.entries(CONTROLLERS).map(([key, value]) => [key, fc.constant(value)])),
    charts: fc.constant(chart("first")),
    manifests: fc.constant({ settings: settings("first") }),
  }),
);

export function withPlatform(spec, chosen) {
  // Their images are not in ECR.
  if (!chosen || spec.network.nat === "none") return spec;
  // Auto Mode has a load balancer controller of its own.
  const whole = { ...spec, ...chosen, ...(spec.autoMode && { loadBalancer: undefined }) };
  const uses = usesOf(whole);
  return uses ? { ...whole, manifests: { ...whole.manifests, uses } } : whole;
}

export const PLATFORM_EDITS: Record<string, (spec) => object> = {
  ...Object.fromEntries(
    Object.entries(CONTROLLERS).map(([key, value]) => [
      `switch ${key}`,
      (spec) => ({ [key]: spec[key] ? undefined : value }),
    ]),
  ),
  "switch the chart": ({ charts }) => ({ charts: charts ? undefined : chart("first") }),
  "change the chart's values": () => ({ charts: chart("edited") }),
  "change a manifest": ({ manifests }) => ({ manifests: { ...manifests, settings: settings("edited") } }),
  "remove every install": () =>
    Object.fromEntries([...CONTROLLER_KEYS, "charts", "manifests"].map((key) => [key, undefined])),
};
