import { launchMissing } from "../account/launches.ts";
import { regionIn } from "../account/view.ts";
import { tendAutoMode } from "../auto-mode/controllers.ts";
import { tendLoadBalancers } from "../controllers/load-balancers.ts";
import { watchAddons } from "../eks/addons.ts";
import { tendGroups } from "../eks/group-lifecycle.ts";
import { tendFargate } from "../fargate/scheduler.ts";
import { collectOrphans, reportNodes, tendMachines } from "../machines/fleet.ts";
import type { World } from "../model/world.ts";
import { tendPods } from "../pods/kubelet.ts";

/** Everything that happens by itself on AWS takes one step. */
export async function playRound(world: World): Promise<void> {
  const view = await world.moto.view();
  for (const step of [launchMissing, tendMachines]) await step(world, view).catch(world.log);
  for (const cluster of world.clusters.filter(({ serving }) => serving)) {
    cluster.plane.door.setShut(
      Boolean(world.conditions.outside) && !cluster.description.resourcesVpcConfig?.endpointPublicAccess,
    );
    const isDeaf = world.habits.isUnderWay("clusterEndpoint", cluster.arn);
    cluster.plane.door.dropFirst(
      isDeaf ? Infinity : (world.regionConditions.get(cluster.region)?.droppedConnections ?? 0),
    );
    const round = { world, view, network: regionIn(view, cluster.region), cluster };
    for (const step of [
      collectOrphans,
      tendFargate,
      tendPods,
      reportNodes,
      tendGroups,
      tendAutoMode,
      tendLoadBalancers,
    ])
      await step(round).catch(world.log);
    watchAddons(world, cluster);
  }
}
