import { refOf, subjectOf } from "../clients/kube/index.ts";
import type { Problem } from "../spec/faults.ts";
import { CRD, defines, definitionIn, groupOf, isBuiltIn, keyOfObject } from "../values/api-groups.ts";
import type { Ordered } from "../values/install.ts";
import { chainBetween } from "../values/install.ts";
import { NOT_YET } from "../values/placeholder.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import type { Installer, InstallPlan } from "./installer.ts";
import { isWorkload } from "./placing.ts";

export type PlannedInstall = InstallPlan & { readonly installer: Installer };

/** What the cluster would refuse, where nothing that comes earlier in the apply can change its answer. */
export function problemsIn(
  plans: readonly PlannedInstall[],
  order: readonly Ordered[],
  mayGainKinds: boolean,
): Problem[] {
  const kinds = plans.flatMap(({ installer: { install, objects }, changes }) =>
    objects.flatMap(definitionIn).map((definition) => ({
      ...definition,
      by: install.name,
      isChanging: changes.some(({ object }) => object.kind === CRD.kind && object.name === definition.name),
    })),
  );
  const kindOf = (object: KubeObject): (typeof kinds)[number] | undefined =>
    kinds.find((kind) => defines(kind, object));
  // An operator may define its kinds only as it starts.
  const mayArrive = mayGainKinds || plans.some(({ changes }) => changes.some(({ object }) => isWorkload(object)));
  const strangeness = (object: KubeObject, user: string): string | undefined => {
    const { kind, apiVersion } = object;
    const definer = kindOf(object)?.by;
    if (definer && definer !== user && chainBetween(order, definer, user))
      return `Its kind ${kind} is defined by ${definer}, which comes after it. Apply ${definer} first, and add this afterwards.`;
    const isSettled = !mayArrive || isBuiltIn(apiVersion) || kinds.some(({ group }) => group === groupOf(apiVersion));
    return !definer && isSettled
      ? `The cluster has no kind ${kind} in ${apiVersion}, and nothing in this spec defines one.`
      : undefined;
  };
  return plans.flatMap(({ installer, faults = [], strangers = [] }) => [
    ...faults
      .filter(({ object }) => !JSON.stringify(object).includes(NOT_YET) && !kindOf(object)?.isChanging)
      .map(({ object, message }) => ({
        path: pathOf(installer, object),
        message: `The cluster would refuse ${subjectOf(refOf(object))}: ${message}.`,
      })),
    ...strangers.flatMap((object) => {
      const message = strangeness(object, installer.install.name);
      return message ? { path: pathOf(installer, object), message } : [];
    }),
  ]);
}

function pathOf({ install: { origin }, objects }: Installer, object: KubeObject): Problem["path"] {
  if (origin[0] !== "manifests") return origin;
  return [...origin, "objects", objects.findIndex((one) => keyOfObject(one) === keyOfObject(object))];
}
