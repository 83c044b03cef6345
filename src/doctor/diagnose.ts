import { type CheckOptions, runChecks } from "../checks/index.ts";
import type { Aws } from "../clients/aws/session.ts";
import { factsOfLiveCluster, type LiveFacts } from "../readers/live/index.ts";
import type { Report } from "../values/finding.ts";

export interface Diagnosis extends Report, LiveFacts {}

/** Reads a live cluster, whoever made it, and runs every rule on it. Changes nothing. */
export async function diagnose(aws: Aws, clusterName: string, options: CheckOptions = {}): Promise<Diagnosis> {
  const live = await factsOfLiveCluster(aws, clusterName);
  return { ...runChecks(live.facts, { today: new Date(), ...options }), ...live };
}
