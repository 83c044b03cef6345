import { setTimeout as sleep } from "node:timers/promises";
import { type CheckOptions, findRule, runChecks } from "../checks/index.ts";
import type { Aws } from "../clients/aws/session.ts";
import { today } from "../clients/today.ts";
import { factsOfLiveCluster, type LiveFacts } from "../readers/live/index.ts";
import type { Report } from "../values/finding.ts";

export interface Diagnosis extends Report, LiveFacts {}

/** Reads a live cluster, whoever made it, and runs every rule on it. Changes nothing. */
export async function diagnose(aws: Aws, clusterName: string, options: CheckOptions = {}): Promise<Diagnosis> {
  const live = await factsOfLiveCluster(aws, clusterName);
  return { ...runChecks(live.facts, { today: today(), ...options }), ...live };
}

const LOOKS_AFTER_REPAIR = 12;
const PAUSE_MS = 5000;

/** Symptoms outlast their cause, so this looks again for up to a minute while nothing else is found. */
export async function diagnoseOnceSettled(aws: Aws, clusterName: string, options: CheckOptions): Promise<Diagnosis> {
  for (let look = 1; ; look++) {
    const diagnosis = await diagnose(aws, clusterName, options);
    const { findings } = diagnosis;
    const isHealing = findings.length > 0 && findings.every(({ rule }) => findRule(rule)?.isLastResort);
    if (!isHealing || look === LOOKS_AFTER_REPAIR) return diagnosis;
    await sleep(PAUSE_MS);
  }
}
