import { runsOn } from "../eks/addon-settings.ts";
import { CORE_ADDONS, EBS_DRIVER, EFS_DRIVER, POD_IDENTITY_AGENT, traitsOf } from "../eks/addons.ts";
import { parseTaint } from "../eks/labels.ts";
import { groupsOf, sizeOf } from "../spec/long-forms.ts";
import type { AddonSpec, ClusterSpec } from "../spec/schema/cluster.ts";
import type { Context } from "./context.ts";

export const DRIVERS = { efs: EFS_DRIVER, ebs: EBS_DRIVER } as const;

export interface WantedAddon extends AddonSpec {
  readonly name: string;
  readonly beforeNodes: boolean;
  /** It would wait in vain for a node, so it is left out until there is one. */
  readonly putOff: boolean;
}

/** The add-ons that the spec names, and those that its other settings need. */
export function chooseAddons({ spec, lock }: Context): WantedAddon[] {
  const usesPodIdentity = Object.values(spec.identities ?? {}).some(({ via }) => via === "pod-identity");
  const needsAgent = usesPodIdentity && !lock.existing?.addons.includes(POD_IDENTITY_AGENT);
  const names = [
    ...(spec.existing ? [] : CORE_ADDONS),
    ...(needsAgent ? [POD_IDENTITY_AGENT] : []),
    ...Object.values(spec.storage ?? {}).flatMap(({ type, driver }) => (driver === "existing" ? [] : [DRIVERS[type]])),
    ...Object.keys(spec.addons ?? {}),
  ];
  const isKept = (name: string): boolean => lock.keptAddons?.includes(name) ?? false;
  const lacksNode = (name: string): boolean => !hasNodeFor(spec, name) && !isKept(name);
  return [...new Set(names)].sort().flatMap((name) => {
    const given = spec.addons?.[name];
    if (given === false) return [];
    const settings = typeof given === "object" ? given : {};
    const beforeNodes = settings.beforeNodes ?? traitsOf(name).order === "before";
    const { prerequisite = "" } = traitsOf(name);
    const putOff =
      !beforeNodes && (lacksNode(name) || (names.includes(prerequisite) && lacksNode(prerequisite))) && !isKept(name);
    return [{ ...settings, name, beforeNodes, putOff }];
  });
}

/** With no add-on named, for any pod. An existing cluster has nodes of its own. */
export function hasNodeFor(spec: ClusterSpec, addon = ""): boolean {
  if (spec.existing) return true;
  const given = spec.addons?.[addon];
  const config = typeof given === "object" ? given.config : undefined;
  return groupsOf(spec).some(([, group]) => {
    const taints = (group.taints ?? []).flatMap((text) => parseTaint(text) ?? []);
    return sizeOf(group).desired > 0 && runsOn(addon, config, taints);
  });
}
