import type { Lock } from "../spec/lock.ts";
import { groupsOf, instanceTypesOf, isManaged } from "../spec/long-forms.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { chooseAddons } from "./addon-choice.ts";
import { designAddons } from "./addons.ts";
import { contextOf } from "./context.ts";
import type { Design } from "./design.ts";
import { designIdentities } from "./identities.ts";
import { designNetwork } from "./network.ts";
import { imageFor, type NodeGroup } from "./nodes.ts";

export type WantedImage = Pick<NodeGroup, "name" | "managed" | "image">;

/** The parts of a design that tell what must be looked up for it. They hold what the lock has settled already. */
export interface Lookups extends Pick<Design, "name" | "version" | "network" | "addons" | "putOff"> {
  readonly groups: readonly WantedImage[];
  readonly instanceTypes: readonly string[];
}

export function lookupsFor(spec: ClusterSpec, lock: Lock = {}): Lookups {
  const context = contextOf(spec, lock);
  const addons = chooseAddons(context);
  const identities = designIdentities(context, addons);
  const groups = groupsOf(spec);
  return {
    name: spec.name,
    version: context.version,
    network: designNetwork(context, identities),
    addons: designAddons(context, addons, identities, undefined),
    putOff: addons.filter(({ putOff }) => putOff).map(({ name }) => name),
    groups: groups.map(([name, group]) => ({ name, managed: isManaged(group), image: imageFor(context, name, group) })),
    instanceTypes: [...new Set(groups.flatMap(([, group]) => instanceTypesOf(group).map(({ type }) => type)))],
  };
}
