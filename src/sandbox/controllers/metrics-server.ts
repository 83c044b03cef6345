import { kubeOf } from "../pods/calls.ts";
import type { Program } from "../pods/process.ts";
import { hasArguments } from "../pods/process.ts";

/** metrics-server. It serves its API with a certificate of its own, and measures nothing. */

export const METRICS_SERVER: Program = {
  image: /metrics-server/,
  runsIn: hasArguments,
  start: async (process) => void (await kubeOf(process)),
  certificate: async ({ cluster: { plane } }) => ({ cert: plane.keys.certificate, key: plane.keys.privateKey }),
};
