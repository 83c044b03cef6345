import type { Cluster } from "@aws-sdk/client-eks";
import type { Aws } from "../../clients/aws/session.ts";
import { subnetZones } from "../../clients/aws/subnets.ts";
import type { PlannedChange } from "../../clients/engine/engine.ts";
import type { Design } from "../../design/design.ts";
import { CLUSTER, SECRETS_KEY, VPC } from "../../render/addresses.ts";
import type { Path } from "../../spec/source.ts";
import { destroys } from "../losses/proposal.ts";
import { replacesCluster } from "../steps/changes.ts";
import type { Observed } from "./observed.ts";

/** A change that the provider plans in place, and that EKS refuses or ignores. Only a new cluster can have it. */
export interface Rebuild {
  readonly path: Path;
  /** Follows "because". */
  readonly reason: string;
}

export async function rebuildOf(
  aws: Aws,
  design: Design,
  { cluster, state }: Observed,
  changes: readonly PlannedChange[],
): Promise<Rebuild | undefined> {
  if (!cluster || !design.controlPlane || !state.get(CLUSTER) || replacesCluster(changes)) return undefined;
  const [had, wanted] = [cluster.resourcesVpcConfig?.subnetIds ?? [], design.controlPlane.subnets];
  const moves = typeof wanted !== "string" && wanted.toSorted().join() !== had.toSorted().join();
  const zones = moves ? await subnetZones(aws, [...had, ...wanted]) : new Map();
  return whyRebuilt(design, cluster, changes, zones);
}

export function whyRebuilt(
  design: Design,
  cluster: Cluster,
  changes: readonly PlannedChange[],
  zones: ReadonlyMap<string, string>,
): Rebuild | undefined {
  const makes = (address: string): boolean =>
    changes.some((change) => change.address === address && /create|replace/.test(change.action));
  const { network, controlPlane } = design;
  const { vpcId, subnetIds = [] } = cluster.resourcesVpcConfig ?? {};
  if (network.brought ? network.id !== vpcId : makes(VPC)) {
    const isNewRange = changes.some((change) => change.address === VPC && change.action === "replace");
    const reason = `${isNewRange ? "another range takes another VPC, and " : ""}a cluster cannot leave its VPC, ${vpcId}`;
    return { path: ["network", isNewRange ? "cidr" : "vpc"], reason };
  }
  const zonesOf = (ids: readonly string[]): string =>
    [...new Set(ids.flatMap((id) => zones.get(id) ?? []))].sort().join(", ");
  const wanted = controlPlane?.subnets ?? "private";
  // With a subnet that is gone, the zones that the cluster had cannot be told.
  if (typeof wanted !== "string" && subnetIds.every((id) => zones.has(id)) && zonesOf(wanted) !== zonesOf(subnetIds))
    return { path: ["network", "subnets"], reason: `a cluster cannot leave its zones, ${zonesOf(subnetIds)}` };
  const key = cluster.encryptionConfig?.[0]?.provider?.keyArn;
  const wantsOther = controlPlane?.makesSecretsKey ? makes(SECRETS_KEY) : controlPlane?.secretsKey !== key;
  if (key && wantsOther)
    return { path: ["controlPlane", "secretsKey"], reason: `its Secrets are bound to the key ${key}` };
  return undefined;
}

/** Parts of the network that the plan destroys, though the cluster that lies in them is to stay or to come back. */
export function groundTaken(
  design: Design,
  { state, cluster }: Pick<Observed, "state" | "cluster">,
  changes: readonly PlannedChange[],
): string[] {
  const { vpcId, subnetIds = [] } = (replacesCluster(changes) ? undefined : cluster?.resourcesVpcConfig) ?? {};
  const named = [design.network.brought && design.network.id, design.controlPlane?.subnets].flat();
  const needed = [vpcId, ...subnetIds, ...named];
  return changes
    .filter((change) => destroys(change) && /^aws_(vpc|subnet)$/.test(change.type))
    .flatMap(({ address }) => state.get(address)?.text("id") ?? [])
    .filter((id) => needed.includes(id));
}
