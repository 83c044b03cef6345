/** The calls that Hawser's own commands and tests make to the daemon. */

import { releasedImages } from "../account/images.ts";
import { patienceOf, type World } from "../model/world.ts";
import { unmodelledIn } from "../pods/programs.ts";
import type { ClusterSummary, Conditions, RegionConditions, WantedStandIns } from "../protocol.ts";

function status({ clusters, machines }: World): ClusterSummary[] {
  return clusters.map(({ name, region, description, plane }) => ({
    name,
    region,
    status: description.status ?? "",
    version: description.version,
    unmodelled: unmodelledIn(plane.pods.all()),
    troubles: [
      ...(plane.failure ? [plane.failure] : []),
      ...[...machines.values()]
        .filter((machine) => machine.trouble && machine.region === region && machine.isMeantFor(name))
        .map(({ id, trouble }) => `${id}: ${trouble}`),
    ],
  }));
}

async function makeStandIns({ moto }: World, wanted: WantedStandIns): Promise<string[]> {
  await moto.open(wanted.region);
  return moto.change("make_stand_ins", wanted);
}

function setConditions(world: World, conditions: Conditions): object {
  world.conditions = { patienceMs: patienceOf(world.habits), ...conditions };
  world.wake();
  return {};
}

async function setRegionConditions(
  { moto, regionConditions }: World,
  { region, ...conditions }: RegionConditions & { readonly region: string },
): Promise<object> {
  await moto.open(region);
  const images = releasedImages(region, conditions).map(({ id, name, traits }) => ({ id, name, traits }));
  await moto.change("add_images", { region, images });
  regionConditions.set(region, conditions);
  return {};
}

/** An idle control plane takes a tenth of a core, so a long run of tests gives up each region that it is done with. */
async function emptyRegion(world: World, { region }: { readonly region: string }): Promise<object> {
  await world.inTurn(async () => {
    for (const cluster of world.clusters.filter((one) => one.region === region)) {
      cluster.serving = false;
      await cluster.plane.stop();
    }
    world.clusters = world.clusters.filter((one) => one.region !== region);
    for (const machine of world.machines.values()) if (machine.region === region) world.machines.delete(machine.id);
    world.activations.delete(region);
    await world.moto.empty(region);
  });
  return {};
}

export const CONTROL_CALLS: ReadonlyMap<string, (world: World, input: never) => unknown> = new Map(
  Object.entries({
    status,
    "stand-ins": makeStandIns,
    conditions: setConditions,
    "region-conditions": setRegionConditions,
    "empty-region": emptyRegion,
    calls: ({ calls }: World): object => Object.fromEntries(calls),
    throttled: ({ buckets }: World): object => Object.fromEntries(buckets.refused),
  }),
);
