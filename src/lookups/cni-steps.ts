import { unlessNotFound } from "../clients/aws/errors.ts";
import type { Aws } from "../clients/aws/session.ts";
import { CNI } from "../eks/addons.ts";

/** From EKS, since a state may be behind. */
export async function runningCni(aws: Aws, clusterName: string): Promise<string | undefined> {
  const described = await unlessNotFound((await aws.eks()).describeAddon({ clusterName, addonName: CNI }));
  return described?.addon?.addonVersion;
}

/** Such as 19 for v1.19.2-eksbuild.1. */
function minorOf(version: string): number {
  return Number(/^v\d+\.(\d+)/.exec(version)?.[1]);
}

/** EKS advises to move the CNI by one minor at a time, and has refused more. */
export function isOneStep(from: string, to: string): boolean {
  return !(Math.abs(minorOf(to) - minorOf(from)) > 1);
}

/** The wanted version if it is within a step, or else the newest of the next minor, if that is offered. */
export function stepTowards(wanted: string, running: string, newestFirst: readonly string[]): string | undefined {
  if (isOneStep(running, wanted)) return wanted;
  const next = minorOf(running) + Math.sign(minorOf(wanted) - minorOf(running));
  return newestFirst.find((version) => minorOf(version) === next);
}
