import type { Aws } from "../../clients/aws/session.ts";
import { type Facts, known, Unknown } from "../../facts/index.ts";
import { HawserError } from "../../values/failure.ts";
import { type Calls, startCalls } from "./calls.ts";
import { readCluster } from "./cluster.ts";
import { describeCluster, listClusters } from "./eks.ts";

export { readSurroundings } from "./brought.ts";

export interface LiveFacts {
  readonly facts: Facts;
  /** Why each thing that could not be read could not, as sentences. */
  readonly unseen: readonly string[];
}

/** Reads a cluster that any tool made. Throws only if the cluster itself cannot be described. */
export async function factsOfLiveCluster(aws: Aws, name: string): Promise<LiveFacts> {
  const calls = await startCalls(aws);
  const cluster = await describeCluster(calls, name);
  if (cluster === null) throw await noSuchCluster(calls, name);
  if (cluster instanceof Unknown) {
    throw new HawserError("operation", `${cluster.reason} Without it, nothing of cluster ${name} can be judged.`);
  }
  return { facts: await readCluster(calls, cluster), unseen: [...calls.unseen].sort() };
}

async function noSuchCluster(calls: Calls, name: string): Promise<HawserError> {
  const others = known(await listClusters(calls)) ?? [];
  const hint = others.length > 0 ? `It has ${others.slice(0, 10).join(", ")}.` : "Check the region and the profile.";
  return new HawserError(
    "operation",
    `Account ${calls.caller.account} has no cluster ${name} in ${calls.aws.region}. ${hint}`,
  );
}
