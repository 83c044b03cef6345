import type { AutoScalingGroup, Instance } from "@aws-sdk/client-auto-scaling";
import type { Aws } from "../../clients/aws/session.ts";
import type { Kube, Live } from "../../clients/kube/index.ts";

/** An instance of a group, with its node if it has joined. */
export interface Member {
  readonly id: string;
  readonly instance: Instance;
  /** What it counts for in the group's sizes. */
  readonly weight: number;
  readonly node?: Live<"Node">;
  readonly ready: boolean;
}

export async function describeGroup(aws: Aws, name: string): Promise<AutoScalingGroup | undefined> {
  const answer = await (await aws.autoScaling()).describeAutoScalingGroups({ AutoScalingGroupNames: [name] });
  return answer.AutoScalingGroups?.[0];
}

/** Those that are not already on their way out. */
export function instancesOf(group: AutoScalingGroup | undefined): Instance[] {
  return (group?.Instances ?? []).filter(({ LifecycleState = "" }) => !/^(Terminat|Detach)/.test(LifecycleState));
}

export async function membersOf(kube: Kube, group: AutoScalingGroup | undefined): Promise<Member[]> {
  const nodes = new Map(
    (await kube.list({ kind: "Node" })).map((node) => [node.spec?.providerID?.split("/").at(-1), node]),
  );
  return instancesOf(group).map((instance) => {
    const id = instance.InstanceId ?? "";
    const node = nodes.get(id);
    return {
      id,
      instance,
      weight: Number(instance.WeightedCapacity ?? 1),
      node,
      ready: node !== undefined && isReady(node),
    };
  });
}

export function nodesOf(members: readonly Member[]): Live<"Node">[] {
  return members.flatMap(({ node }) => node ?? []);
}

export function isReady(node: Live<"Node">): boolean {
  return node.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export function inService({ instance }: Member): boolean {
  return instance.LifecycleState === "InService";
}

export function capacityOf(members: readonly Member[]): number {
  return members.reduce((sum, { weight }) => sum + weight, 0);
}
