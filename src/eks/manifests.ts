import type { JsonObject } from "../values/json.ts";
import type { KubeObject } from "../values/wanted-state.ts";

/** What `kubectl get -o yaml` adds would make the apply fail, or tie it to the object that it was read from. */
export function asApplied({ status: _, ...object }: JsonObject): KubeObject {
  const written = /^(name|namespace|labels|annotations|finalizers)$/;
  const metadata = Object.entries(object.metadata as JsonObject).filter(([key, value]) => written.test(key) && value);
  return { ...object, metadata: Object.fromEntries(metadata) } as unknown as KubeObject;
}
