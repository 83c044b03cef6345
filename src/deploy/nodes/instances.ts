import type { AutoScalingGroup, Instance } from "@aws-sdk/client-auto-scaling";
import type { Aws } from "../../clients/aws/session.ts";
import { describeGroups } from "../../lookups/live-groups.ts";

export async function describeGroup(aws: Aws, name: string): Promise<AutoScalingGroup | undefined> {
  return (await describeGroups(aws, [name]))[0];
}

export function isInStandby({ LifecycleState }: Instance): boolean {
  return LifecycleState === "Standby" || LifecycleState === "EnteringStandby";
}

export function weightOf({ WeightedCapacity }: Instance): number {
  return Number(WeightedCapacity ?? 1);
}
