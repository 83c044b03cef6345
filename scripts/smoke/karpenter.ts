import { type Part, runPod } from "./part.ts";

/** A pod that only a pool can run gets a node. It is left there, for `destroy` to end. */
export const karpenter: Part = {
  // The limit bounds the bill, whatever goes wrong.
  keys: { karpenter: { pools: { general: { limits: { cpu: 4 } } } } },
  dollarsAnHour: 0.1,
  prove: (trial) => runPod(trial, "on-a-pool", { nodeSelector: { "karpenter.sh/nodepool": "general" } }),
};
