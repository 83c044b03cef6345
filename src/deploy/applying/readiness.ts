import type { Aws } from "../../clients/aws/session.ts";
import { State } from "../../clients/engine/state.ts";
import type { Kube } from "../../clients/kube/index.ts";
import { isReady } from "../../clients/kube/nodes.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import { GROUP_LABEL, MANAGED_GROUP_LABEL } from "../../eks/labels.ts";
import { groupsInState, liveSizes } from "../../lookups/live-groups.ts";
import { groupAddress } from "../../render/addresses.ts";
import { labelledNodes } from "../nodes/members.ts";

export interface GroupReadiness {
  readonly name: string;
  readonly nodes: number;
  /** The Ready nodes by their weights, in which a group's size is counted. */
  readonly units: number;
}

export async function readyNodes(
  aws: Aws,
  kube: Kube,
  groups: readonly NodeGroup[],
  state = new State(),
): Promise<GroupReadiness[]> {
  const all = groups.length === 0 ? [] : await labelledNodes(aws, kube, groups, state);
  const ready = all.filter(isReady);
  return groups.map(({ name, kind, instanceTypes }) => {
    // While a group changes its type, the old nodes carry its name too.
    const labels = ready
      .map(({ metadata }) => metadata.labels ?? {})
      .filter((ofNode) => ofNode[GROUP_LABEL] === name && MANAGED_GROUP_LABEL in ofNode === (kind === "managed"));
    const weights = labels.map(
      (ofNode) => instanceTypes.find(({ type }) => type === ofNode["node.kubernetes.io/instance-type"])?.weight ?? 1,
    );
    return { name, nodes: weights.length, units: weights.reduce((sum, weight) => sum + weight, 0) };
  });
}

/** Compares each group's Ready nodes with its live size. `late` says how each group that falls short stands. */
export async function lateGroups(
  aws: Aws,
  kube: Kube,
  groups: readonly NodeGroup[],
  state: State,
): Promise<{ readonly ready: readonly GroupReadiness[]; readonly late: ReadonlyMap<string, string> }> {
  const [ready, sizes] = await Promise.all([
    readyNodes(aws, kube, groups, state),
    liveSizes(aws, groupsInState(state)),
  ]);
  const wanted = new Map(groups.map((group) => [group.name, sizes.get(groupAddress(group)) ?? 0]));
  const short = ready.filter(({ name, units }) => units < (wanted.get(name) ?? 0));
  return { ready, late: new Map(short.map(({ name, units }) => [name, `${units} of ${wanted.get(name)} Ready`])) };
}

export interface AddonHealth {
  readonly name: string;
  readonly status: string;
  readonly version: string;
  readonly issues: readonly string[];
}

export async function addonHealth(aws: Aws, clusterName: string, names: readonly string[]): Promise<AddonHealth[]> {
  const eks = await aws.eks();
  return Promise.all(
    names.map(async (name) => {
      const { addon } = await eks.describeAddon({ clusterName, addonName: name });
      const issues = (addon?.health?.issues ?? []).flatMap(({ message }) => message ?? []);
      return { name, status: addon?.status ?? "UNKNOWN", version: addon?.addonVersion ?? "", issues };
    }),
  );
}
