import { runningInstances } from "../../clients/aws/scaling-instances.ts";
import type { Aws } from "../../clients/aws/session.ts";
import type { State } from "../../clients/engine/state.ts";
import type { Kube } from "../../clients/kube/index.ts";
import type { Live } from "../../clients/kube/kinds.ts";
import { isReady } from "../../clients/kube/nodes.ts";
import type { NodeGroup } from "../../design/nodes.ts";
import { GROUP_LABEL } from "../../eks/labels.ts";
import type { ClusterGroup } from "../../lookups/cluster-groups.ts";
import { describeGroups, groupsInState } from "../../lookups/live-groups.ts";
import { templateAddress } from "../../render/addresses.ts";
import { weightOf } from "./instances.ts";

type Node = Live<"Node">;

function instanceOf({ spec }: Node): string | undefined {
  return spec?.providerID?.split("/").at(-1);
}

function runsOn(node: Node, instanceId: string | undefined): boolean {
  return instanceId !== undefined && instanceOf(node) === instanceId;
}

/** By their instances, since a node outlasts its own by a moment, and others' groups carry no label of Hawser's. */
export function nodesOfGroup({ scaling }: ClusterGroup, nodes: readonly Node[]): Node[] {
  return runningInstances(scaling).flatMap(({ InstanceId }) => nodes.find((node) => runsOn(node, InstanceId)) ?? []);
}

/** Its Ready nodes by their weights, in which a group's size is counted. */
export function readyUnits({ scaling }: ClusterGroup, nodes: readonly Node[]): number {
  return runningInstances(scaling)
    .filter(({ InstanceId }) => isReady(nodes.find((node) => runsOn(node, InstanceId))))
    .reduce((sum, instance) => sum + weightOf(instance), 0);
}

export function nodesLabelled(nodes: readonly Node[], label: string, value: string): Node[] {
  return nodes.filter(({ metadata }) => metadata.labels?.[label] === value);
}

/** The nodes, each with its group's label. Another's launch template does not set that, so those are told by their instances. */
export async function labelledNodes(aws: Aws, kube: Kube, groups: readonly NodeGroup[], state: State): Promise<Node[]> {
  const unlabelled = [
    ...groupsInState(state).filter(({ name }) => !state.get(templateAddress(name))),
    ...groups.flatMap(({ kind, foreign, name, awsName }) =>
      foreign && kind !== "managed" ? { name, autoScalingName: awsName } : [],
    ),
  ];
  const [nodes, live] = await Promise.all([
    kube.list({ kind: "Node" }),
    describeGroups(aws, [...new Set(unlabelled.map(({ autoScalingName }) => autoScalingName))]),
  ]);
  const groupsByInstance = new Map(
    live.flatMap(({ AutoScalingGroupName, Instances = [] }) => {
      const name = unlabelled.find(({ autoScalingName }) => autoScalingName === AutoScalingGroupName)?.name;
      return Instances.map(({ InstanceId }) => [InstanceId, name] as const);
    }),
  );
  return nodes.map((node) => {
    const name = groupsByInstance.get(instanceOf(node));
    return name
      ? { ...node, metadata: { ...node.metadata, labels: { ...node.metadata.labels, [GROUP_LABEL]: name } } }
      : node;
  });
}
