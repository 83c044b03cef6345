// Which pods have a place to run.
import { runsOn } from "../../eks/addon-settings.ts";
import { type PodTraits, podsOfAddon, selects } from "../../eks/fargate.ts";
import type { JsonObject } from "../../values/json.ts";
import type { Capacity, Link } from "./link.ts";

/** The pods of an add-on or a chart. */
export interface Tenant {
  /** The add-on whose taints they tolerate. */
  readonly like: string;
  /** Its configuration or values. */
  readonly settings?: JsonObject;
  /** Absent where Fargate cannot host them. */
  readonly pods?: PodTraits;
}

export function tenantOfAddon(name: string, settings?: JsonObject): Tenant {
  return { like: name, settings, pods: podsOfAddon(name) };
}

export function canHost({ taints, selectors }: Capacity, { like, settings, pods }: Tenant): boolean {
  return selectors ? selectors.some((selector) => pods && selects(selector, pods)) : runsOn(like, settings, taints);
}

export function isOnFargate(link: Link, tenant: Tenant): boolean {
  return link.capacity.some((capacity) => capacity.selectors && canHost(capacity, tenant));
}
