import type { Logging, LogType } from "@aws-sdk/client-eks";
import type { Cluster } from "../model/cluster.ts";
import type { World } from "../model/world.ts";

const TYPES: readonly LogType[] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

function isEnabled(logging: Logging | undefined, type: LogType): boolean | undefined {
  return logging?.clusterLogging?.find(({ types }) => types?.includes(type))?.enabled;
}

/** A change leaves the types that it does not name as they were. */
export function loggingAfter(before: Logging | undefined, change: Logging | undefined): Logging {
  const setups = [true, false].map((enabled) => ({
    enabled,
    types: TYPES.filter((type) => (isEnabled(change, type) ?? isEnabled(before, type) ?? false) === enabled),
  }));
  return { clusterLogging: setups.filter(({ types }) => types.length > 0) };
}

/** EKS makes the group if nobody has, and whoever tries afterwards finds it taken. */
export async function openLogGroup(world: World, { region, name, description }: Cluster): Promise<void> {
  if (!TYPES.some((type) => isEnabled(description.logging, type))) return;
  await world.moto.change("ensure_log_group", { region, name: `/aws/eks/${name}/cluster` });
}
