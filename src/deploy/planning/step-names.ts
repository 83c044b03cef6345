import type { PlannedChange } from "../../clients/engine/engine.ts";
import { nameOfLabel } from "../../render/addresses.ts";
import { traitsOfType } from "../../render/resource-types.ts";

export const KUBERNETES_STEP = "Kubernetes objects";

/** The step, in a user's words, that a resource of the root belongs to. */
export function stepOf({ type, label, address }: Omit<PlannedChange, "action">): string {
  const traits = traitsOfType(type);
  if (address.startsWith("module.") || !traits?.labels.test(label)) return "Your own resources";
  return typeof traits.step === "string" ? traits.step : traits.step(nameOfLabel(label));
}
