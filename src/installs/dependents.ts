import type { Kube, Live, ObjectRef } from "../clients/kube/index.ts";
import { controllerNamed } from "../eks/controllers/index.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { isOfKind, keyOfObject, objectKey } from "../values/api-groups.ts";
import { isJsonObject } from "../values/json.ts";
import { inParallel } from "./in-parallel.ts";
import { instancesOf, isWorkload } from "./placing.ts";

/** The objects that stay, and that would stop working without the install. */
export async function dependentsOf(kube: Kube, claim: InstallClaim, leaving: ReadonlySet<string>): Promise<Live[]> {
  // With no pod, it does nothing for its kinds but define them, and their CRDs stay.
  if (!claim.objects.some(isWorkload)) return [];
  const { serves = [], ownLabel } = controllerNamed(claim.controller)?.install ?? {};
  const [ofKinds, served] = await Promise.all([
    inParallel(claim.defines, (kind) => instancesOf(kube, kind)),
    inParallel(serves, async (kind) => (await instancesOf(kube, kind)).filter((live) => kind.when(live, claim.dns))),
  ]);
  const isItsOwn = ({ metadata: { ownerReferences = [], labels = {} } }: Live): boolean =>
    ownerReferences.some((owner) => claim.defines.some((kind) => isOfKind(owner, kind))) ||
    Object.keys(labels).some((label) => ownLabel?.test(label));
  return [...ofKinds.flat().filter((live) => !isItsOwn(live)), ...served.flat()].filter((live) => stays(live, leaving));
}

/** The objects that stay and name one of these, as a Certificate does its issuer. */
export async function referrersOf(
  kube: Kube,
  kinds: InstallClaim["defines"],
  targets: readonly ObjectRef[],
  leaving: ReadonlySet<string>,
): Promise<Live[]> {
  const refers = (value: unknown): boolean =>
    typeof value === "object" &&
    value !== null &&
    (targets.some(({ kind, name }) => isJsonObject(value) && value.kind === kind && value.name === name) ||
      Object.values(value).some(refers));
  const instances = targets.length > 0 ? await inParallel(kinds, (kind) => instancesOf(kube, kind)) : [];
  const isMadeForAnother = ({ metadata }: Live): boolean =>
    metadata.ownerReferences?.some((owner) => kinds.some((kind) => isOfKind(owner, kind))) ?? false;
  return instances.flat().filter((live) => refers(live.spec) && !isMadeForAnother(live) && stays(live, leaving));
}

function stays(live: Live, leaving: ReadonlySet<string>): boolean {
  const { deletionTimestamp, namespace, ownerReferences = [] } = live.metadata;
  const ownerLeaves = ownerReferences.some((owner) =>
    [namespace, undefined].some((one) => leaving.has(objectKey({ ...owner, namespace: one }))),
  );
  return !deletionTimestamp && !ownerLeaves && !leaving.has(keyOfObject(live));
}
