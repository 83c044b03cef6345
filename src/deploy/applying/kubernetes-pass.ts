import type { Kube } from "../../clients/kube/index.ts";
import { applyState } from "../../reconcile/index.ts";
import type { Neighbours } from "../../reconcile/prune.ts";
import { type Emit, inStep } from "../../values/events.ts";
import type { WantedState } from "../../values/wanted-state.ts";
import { KUBERNETES_STEP } from "../planning/step-names.ts";

/** Brings the cluster to the wanted state, and returns what is left for the user to know. */
export function applyKubernetes(
  kube: Kube,
  wanted: WantedState,
  emit: Emit,
  neighbours: Neighbours = {},
): Promise<string[]> {
  return inStep(emit, KUBERNETES_STEP, async (progress) => {
    const { needRestart, skipped, kept } = await applyState(kube, wanted, {
      ...neighbours,
      prune: true,
      onChange: ({ subject }) => progress(subject),
    });
    const restart = `Pods get credentials only when they are created. Restart these to give them theirs: ${needRestart.join(", ")}.`;
    const unpatched = `These do not exist, so they have no proxy settings: ${skipped.join(", ")}. Apply again once they do.`;
    return [...(needRestart.length > 0 ? [restart] : []), ...(skipped.length > 0 ? [unpatched] : []), ...kept];
  });
}
