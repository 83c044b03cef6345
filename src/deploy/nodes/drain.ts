import type { Aws } from "../../clients/aws/session.ts";
import { hasCode, type Kube, type Live, refOf } from "../../clients/kube/index.ts";
import { HawserError } from "../../values/failure.ts";
import { type Watching, waitOut } from "../waiting.ts";
import { describeGroup, isReady, membersOf, nodesOf } from "./group.ts";

type Node = Live<"Node">;
type Pod = Live<"Pod">;

/** As long as EKS gives a managed node. */
export const NODE_PATIENCE = 15 * 60_000;
/** Tells Hawser's cordon from an operator's, also after a kill. */
const CORDONED = "hawser/cordoned";

/** Moves the pods off a group that is about to be deleted. */
export async function drainGroup(aws: Aws, kube: Kube, groupName: string, watching: Watching = {}): Promise<void> {
  const members = await membersOf(kube.until(watching.signal), await describeGroup(aws, groupName));
  await drainNodes(kube, nodesOf(members), watching);
}

/** Cordons all the nodes, so that no pod moves twice, and empties them in turn. Any failure uncordons them. */
export async function drainNodes(cluster: Kube, nodes: readonly Node[], watching: Watching): Promise<void> {
  const kube = cluster.until(watching.signal);
  const toCordon = nodes.filter(({ spec, metadata }) => !spec?.unschedulable || metadata.annotations?.[CORDONED]);
  try {
    for (const node of toCordon) await setCordon(kube, node, true);
    const leaving = new Set(nodes.map(({ metadata }) => metadata.name));
    const last = (await kube.list({ kind: "Node" })).every(({ metadata }) => leaving.has(metadata.name));
    for (const node of nodes) await empty(kube, node, { ...watching, last });
  } catch (error) {
    const afterwards = cluster.until(AbortSignal.timeout(5_000));
    await Promise.allSettled(toCordon.map((node) => setCordon(afterwards, node, false)));
    throw error;
  }
}

async function setCordon(kube: Kube, node: Node, on: boolean): Promise<void> {
  const annotations = { [CORDONED]: on ? "true" : null };
  await kube.patch(refOf(node), { metadata: { annotations }, spec: { unschedulable: on || null } });
}

async function empty(kube: Kube, node: Node, options: Watching & { readonly last: boolean }): Promise<void> {
  const { name } = node.metadata;
  const podsHere = (): Promise<Pod[]> => kube.list({ kind: "Pod", fieldSelector: `spec.nodeName=${name}` });
  options.onProgress?.(`draining ${name}`);
  // Only these are awaited: a pod that tolerates a cordon may be followed by another on the same node.
  const moving = new Set((await podsHere()).filter(mustMove).map(({ metadata }) => metadata.uid));
  const look = async (): Promise<string | undefined> => {
    const pods = (await podsHere()).filter(({ metadata }) => moving.has(metadata.uid));
    const refusals: string[] = [];
    for (const pod of pods) if (!pod.metadata.deletionTimestamp) refusals.push(...(await evict(kube, pod)));
    // With no node to move to, a budget would block for ever.
    if (refusals[0] && !options.last) return refusals[0];
    // A kubelet that is down never confirms that a pod has stopped.
    const stopping = isReady(node) && pods.length > refusals.length;
    return stopping ? `pods on ${name} are still stopping` : undefined;
  };
  const obstacle = await waitOut(look, { ...options, patience: options.patience ?? NODE_PATIENCE });
  if (!obstacle) return;
  throw new HawserError(
    "operation",
    `Node ${name} could not be drained: ${obstacle}. It is back in service. Loosen the budget, add replicas or delete the pod, then apply again.`,
  );
}

function mustMove({ metadata, status }: Pod): boolean {
  const belongsToNode = metadata.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !belongsToNode && status?.phase !== "Succeeded" && status?.phase !== "Failed";
}

/** Returns the reason, if the server refuses for now. */
async function evict(kube: Kube, pod: Pod): Promise<string[]> {
  const { namespace, name } = pod.metadata;
  try {
    await kube.evict({ namespace, name });
    return [];
  } catch (error) {
    // 500 is the answer for a pod under two budgets.
    if (!hasCode(error, 429, 500, 503, 504)) throw error;
    const cause = error.status.details?.causes?.find(({ reason }) => reason === "DisruptionBudget")?.message;
    const [, budget, need] = /^The disruption budget (\S+) (.*?)\.?$/.exec(cause ?? "") ?? [];
    const why = budget
      ? `PodDisruptionBudget ${namespace}/${budget} ${need}`
      : error.status.message?.replace(/\.$/, "");
    return [`pod ${namespace}/${name} may not be evicted (${why})`];
  }
}
