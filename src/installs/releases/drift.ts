import type { ReleaseName } from "../../clients/helm/releases.ts";
import type { Kube, Live } from "../../clients/kube/index.ts";
import { refOf } from "../../clients/kube/index.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { findRecorded } from "../placing.ts";
import { hasFailed } from "../replacing.ts";
import { isByHand, lacking, tryApply } from "../try-apply.ts";
import { asInRelease } from "./contents.ts";

export const HELM = "helm";

/** A controller is meant to fill these in. */
const FILLED_IN = /caBundle$|^spec\.conversion\./;

/** Whether an object of a release is gone, or differs in a field that the release sets. */
export async function hasDrifted(kube: Kube, object: KubeObject, release: ReleaseName): Promise<boolean> {
  const live = await findRecorded(kube, refOf(object));
  // A Job ends, and may then be cleared away.
  if (!live) return object.kind !== "Job";
  if (hasFailed(live)) return true;
  const applied = asInRelease({ ...object, apiVersion: live.apiVersion }, release);
  if (lacking(live, applied).length === 0) return false;
  const { fields } = await tryApply(kube, live, applied, HELM);
  return fields.some(({ path }) => !FILLED_IN.test(path) && !isOfController(live, path));
}

/** An autoscaler sets a workload's size, and Kubernetes the rules of a role that aggregates others. */
function isOfController({ metadata, aggregationRule }: Live, path: string): boolean {
  if (path.startsWith("rules")) return aggregationRule !== undefined;
  const scalers = (metadata.managedFields ?? []).filter(({ subresource }) => subresource === "scale");
  return path === "spec.replicas" && scalers.some(({ manager = "" }) => !isByHand({ manager, field: path }));
}
