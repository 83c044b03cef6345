import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import { allPages, batchesOf } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import { nameOfLabel } from "../render/addresses.ts";

/** A node group that an apply has made. */
export interface AppliedGroup {
  /** Its name in the spec. */
  readonly name: string;
  readonly address: string;
  /** Its name in EKS, if it is managed. */
  readonly eksName?: string;
  /** Absent for a managed group whose creation has not got that far. */
  readonly autoScalingName?: string;
}

const MOST_NAMES_PER_CALL = 50;

export function groupsInState(state: State): AppliedGroup[] {
  return state.ofType("aws_eks_node_group", "aws_autoscaling_group").map((resource) => ({
    name: nameOfLabel(resource.label),
    address: resource.address,
    eksName: resource.text("node_group_name"),
    autoScalingName: resource.text("resources.0.autoscaling_groups.0.name") ?? resource.text("name"),
  }));
}

/** Those of these Auto Scaling groups that exist. */
export async function describeGroups(aws: Aws, names: ReadonlyArray<string | undefined>): Promise<AutoScalingGroup[]> {
  const known = names.filter((name) => name !== undefined);
  const groups: AutoScalingGroup[] = [];
  for (const AutoScalingGroupNames of batchesOf(known, MOST_NAMES_PER_CALL)) {
    const autoScaling = await aws.autoScaling();
    const describe = (NextToken?: string) =>
      autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames, NextToken });
    groups.push(...(await allPages(describe, (page) => page.AutoScalingGroups)));
  }
  return groups;
}

/** The desired size of each group that exists, by its address. */
export async function liveSizes(aws: Aws, groups: readonly AppliedGroup[]): Promise<Map<string, number>> {
  const described = await describeGroups(
    aws,
    groups.map(({ autoScalingName }) => autoScalingName),
  );
  const sizes = new Map(described.map((group) => [group.AutoScalingGroupName, group.DesiredCapacity ?? 0]));
  return new Map(
    groups.flatMap(({ address, autoScalingName }) =>
      sizes.has(autoScalingName) ? [[address, sizes.get(autoScalingName) ?? 0]] : [],
    ),
  );
}
