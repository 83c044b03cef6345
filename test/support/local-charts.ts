// The soak and the sandbox's smoke test reach no registry, so their specs take every chart from a file.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { archiveOf } from "./chart-server.ts";
import { CONTROLLER_CHARTS, ON_LINUX, template, workload } from "./controller-charts.ts";
import { KARPENTER_CHART } from "./karpenter-chart.ts";

/** By the controller's key in a spec. */
export const RELEASES = {
  karpenter: "kube-system/karpenter",
  loadBalancer: "kube-system/aws-load-balancer-controller",
  externalDns: "external-dns/external-dns",
  certManager: "cert-manager/cert-manager",
  externalSecrets: "external-secrets/external-secrets",
  metricsServer: "kube-system/metrics-server",
};

const APP = workload(
  "app",
  {
    image: "public.ecr.aws/docker/library/busybox:1",
    env: [{ name: "NOTE", value: "{{ .Values.note }}" }],
  },
  ON_LINUX,
);
const APP_CHART = { name: "app", version: "1.0.0", files: { "templates/app.yaml": template(APP) } };

export const archiveFor = (release: string) => `./${release.split("/")[1]}.tgz`;

export function writeLocalCharts(folder: string) {
  for (const chart of [...CONTROLLER_CHARTS, KARPENTER_CHART, APP_CHART])
    writeFileSync(join(folder, `${chart.name}.tgz`), archiveOf(chart));
}

export function withLocalCharts(spec) {
  const present = Object.entries(RELEASES).filter(([key]) => spec[key]);
  const local = present.map(([key, release]) => [key, { ...spec[key], chart: archiveFor(release) }]);
  return { ...spec, ...Object.fromEntries(local) };
}
