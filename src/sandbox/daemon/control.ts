/** The calls that Hawser's own commands and tests make to the daemon. */

import type { ClusterSummary, Conditions, WantedStandIns } from "../protocol.ts";
import { PATIENCE_MS, type World } from "./world.ts";

function status({ clusters, machines }: World): ClusterSummary[] {
  return clusters.map(({ name, region, description, plane }) => ({
    name,
    region,
    status: description.status ?? "",
    version: description.version,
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
  world.conditions = { patienceMs: PATIENCE_MS, ...conditions };
  world.wake();
  return {};
}

export const CONTROL_CALLS: ReadonlyMap<string, (world: World, input: never) => unknown> = new Map(
  Object.entries({
    status,
    "stand-ins": makeStandIns,
    conditions: setConditions,
    calls: ({ calls }: World): object => Object.fromEntries(calls),
  }),
);
