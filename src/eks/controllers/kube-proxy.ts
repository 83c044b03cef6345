import type { Controller } from "./controller.ts";

const NAME = "kube-proxy";

export const kubeProxy: Controller<"kube-proxy"> = {
  name: NAME,
  workload: { name: NAME, namespace: "kube-system", program: /^kube-proxy$/, onEveryNode: true },
  addon: { name: NAME, order: "before", onEveryNode: true, proxied: { kind: "DaemonSet", name: NAME } },
  services: [],
};
