import type { Controller } from "./controller.ts";
import type { UpstreamChart } from "./upstream-chart.ts";
import { releaseOf } from "./upstream-chart.ts";

const NAME = "metrics-server";

const CHART: UpstreamChart = {
  name: NAME,
  repository: "https://kubernetes-sigs.github.io/metrics-server",
  versions: [
    [31, "3.13.1"],
    [27, "3.12.2"],
  ],
  images: { image: "registry.k8s.io/metrics-server/metrics-server" },
  nodeSelector: "nodeSelector",
  onHostNetwork: { hostNetwork: { enabled: true }, containerPort: 10262 },
  onFargate: { containerPort: 10262 },
};

export const metricsServer: Controller<"metrics-server"> = {
  name: NAME,
  workload: { name: NAME, namespace: "kube-system", program: /^metrics-server$/ },
  addon: { name: NAME, order: "after" },
  layout: { chart: NAME, variables: [], webhookPort: (values) => values.containerPort ?? 10250 },
  services: [],
  install: {
    key: "metricsServer",
    upstream: CHART,
    source: (scope) => releaseOf(CHART, scope, {}),
    serves: [
      {
        apiVersion: "autoscaling/v2",
        kind: "HorizontalPodAutoscaler",
        when: ({ spec }) => /"type":"(Container)?Resource"/.test(JSON.stringify(spec)),
      },
    ],
  },
};
