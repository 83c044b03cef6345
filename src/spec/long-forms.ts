import type { Controller } from "../eks/controllers/controller.ts";
import { CONTROLLERS } from "../eks/controllers/index.ts";
import type { ControllerSettings, Installation } from "../eks/controllers/installation.ts";
import type { ImageFamily } from "../eks/images.ts";
import { REACH_KEYS } from "../eks/presets/reach.ts";
import type { ClusterSpec, GroupSpec } from "./schema/cluster.ts";

// Several settings have a short and a long form. Both the rules and the design read them through these functions.

export interface Size {
  readonly min: number;
  readonly desired: number;
  readonly max: number;
}

export interface InstanceType {
  readonly type: string;
  readonly weight?: number;
}

export function groupsOf(spec: ClusterSpec): Array<[string, GroupSpec]> {
  return Object.entries(spec.nodes ?? (spec.existing ? {} : { default: {} }));
}

export function isManaged(group: GroupSpec): boolean {
  return group.type !== "self-managed";
}

export function sizeOf(group: GroupSpec): Size {
  const size = group.size ?? { min: 2, max: 4 };
  const given = typeof size === "number" ? { desired: size } : size;
  const min = given.min ?? given.desired ?? Math.min(2, given.max ?? 2);
  const desired = given.desired ?? min;
  // EKS refuses a maximum of 0.
  return { min, desired, max: given.max ?? Math.max(min, desired, isManaged(group) ? 1 : 0) };
}

export function instanceTypesOf(group: GroupSpec): InstanceType[] {
  return (group.instanceTypes ?? ["m6i.large"]).map((entry) => (typeof entry === "string" ? { type: entry } : entry));
}

export function imageOf(group: GroupSpec): { readonly family: ImageFamily; readonly id?: string } {
  const image = typeof group.image === "string" ? { family: group.image } : group.image;
  return { ...image, family: image?.family ?? "al2023" };
}

export function diskOf(
  group: GroupSpec,
): NonNullable<GroupSpec["disk"]> & { readonly size: number; readonly type: string } {
  return { size: 50, type: "gp3", ...group.disk };
}

/** A controller that a key of the spec asks for. */
export interface WantedController {
  readonly controller: Controller;
  readonly installation: Installation;
  readonly settings: ControllerSettings;
  readonly namespace: string;
  /** Its ServiceAccount, written `namespace/name`. */
  readonly account: string;
}

export function controllersOf(spec: ClusterSpec): WantedController[] {
  return CONTROLLERS.flatMap((controller) => {
    const { install: installation, workload } = controller;
    const given = installation && spec[installation.key];
    if (!given) return [];
    const written: Readonly<Record<string, unknown>> = given === true ? {} : given;
    const lists = REACH_KEYS.flatMap((key) => (written[key] === undefined ? [] : [[key, [written[key]].flat()]]));
    const settings: ControllerSettings = { ...written, ...Object.fromEntries(lists) };
    const namespace = settings.namespace ?? workload.namespace;
    return { controller, installation, settings, namespace, account: `${namespace}/${workload.name}` };
  });
}
