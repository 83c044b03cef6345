import { HawserError } from "../../values/failure.ts";
import { MINUTES_TO_DRAIN } from "../../values/install.ts";
import { waitFor } from "../wait.ts";
import { hasCode, type KubeError } from "./errors.ts";
import type { Live } from "./kinds.ts";
import { refOf, subjectOf } from "./kinds.ts";
import type { Kube } from "./kube.ts";
import { allowsNoEviction, forbidsDisruption, mustMove } from "./pods.ts";

export interface DrainOptions {
  readonly progress: (detail: string) => void;
  readonly signal: AbortSignal | undefined;
}

/** A budget's status lags behind its pods, so one that looks hopeless is believed only after this many looks in a row. */
export const LOOKS_TO_BE_SURE = 8;

/** Moves the pods off these nodes as disruption budgets allow. If that fails, the nodes are left as they were found. */
export async function drainNodes(kube: Kube, nodes: ReadonlyArray<Live<"Node">>, options: DrainOptions): Promise<void> {
  const open = nodes.filter(({ spec }) => !spec?.unschedulable);
  const cordon = (client: Kube, unschedulable: true | null): Promise<unknown> =>
    Promise.all(
      open.map(({ metadata }) => client.patch({ kind: "Node", name: metadata.name }, { spec: { unschedulable } })),
    );
  try {
    await cordon(kube, true);
    for (const { metadata } of nodes) await evictAll(kube, metadata.name, options);
  } catch (error) {
    // The failure that matters is the first one.
    await cordon(kube.until(undefined), null).catch(() => {});
    throw error;
  }
}

async function evictAll(kube: Kube, node: string, { progress, signal }: DrainOptions): Promise<void> {
  let standing = "";
  let hopelessLooks = 0;
  const isEmpty = async (): Promise<boolean> => {
    const block = await evictOnce(kube, node);
    standing = block?.reason ?? "it is empty";
    progress(`draining ${node}: ${standing}`);
    hopelessLooks = block?.isHopeless ? hopelessLooks + 1 : 0;
    return !block || hopelessLooks >= LOOKS_TO_BE_SURE;
  };
  if ((await waitFor(isEmpty, MINUTES_TO_DRAIN, signal)) && hopelessLooks === 0) return;
  throw new HawserError(
    "operation",
    `The node ${node} cannot be drained: ${standing}. Let its pods move, then apply again.`,
  );
}

export async function podsToMove(kube: Kube, node: string): Promise<Array<Live<"Pod">>> {
  return (await kube.list({ kind: "Pod", fieldSelector: `spec.nodeName=${node}` })).filter(mustMove);
}

/** Asks each of a node's pods to go. Returns why the node is not empty yet, if it is not. */
export async function evictOnce(kube: Kube, node: string): Promise<Block | undefined> {
  const pods = await podsToMove(kube, node);
  const blocks = (await Promise.all(pods.map((pod) => evict(kube, pod)))).flatMap((block) => block ?? []);
  const leaving = pods.length > 0 ? { reason: `${pods.length} pods are leaving`, isHopeless: false } : undefined;
  return blocks.find(({ isHopeless }) => isHopeless) ?? blocks[0] ?? leaving;
}

/** What keeps a node's pods on it for good, if anything does. It evicts none. */
export async function lastingBlockOn(kube: Kube, node: string): Promise<string | undefined> {
  const pods = await podsToMove(kube, node);
  const pinned = pods.find(forbidsDisruption);
  if (pinned) return `${subjectOf(refOf(pinned))} has the annotation karpenter.sh/do-not-disrupt`;
  const blocks = await Promise.all(pods.map((pod) => evict(kube, pod, { dryRun: true })));
  return blocks.find((block) => block?.isHopeless)?.reason;
}

interface Block {
  readonly reason: string;
  /** All of the budget's pods are healthy and it still allows nothing, so waiting cannot help. */
  readonly isHopeless: boolean;
}

async function evict(
  kube: Kube,
  { metadata }: Live<"Pod">,
  options: { readonly dryRun?: boolean } = {},
): Promise<Block | undefined> {
  if (metadata.deletionTimestamp) return undefined;
  try {
    await kube.evict(metadata, options);
    return undefined;
  } catch (error) {
    if (!hasCode(error, 429)) throw error;
    return blockOf(kube, metadata, error);
  }
}

async function blockOf(
  kube: Kube,
  { namespace, name: pod }: Live<"Pod">["metadata"],
  refusal: KubeError,
): Promise<Block | undefined> {
  const causes = (refusal.status.details?.causes ?? []).map(({ message }) => message).join(" ");
  const name = /disruption budget (\S+)/.exec(causes)?.[1];
  if (!name) return undefined;
  const { status } = (await kube.get({ kind: "PodDisruptionBudget", namespace, name })) ?? {};
  return {
    reason: `the PodDisruptionBudget ${namespace}/${name} does not let ${pod} go`,
    isHopeless: allowsNoEviction({ status }),
  };
}
