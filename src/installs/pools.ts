import { unlessNotFound } from "../clients/aws/errors.ts";
import type { Aws } from "../clients/aws/session.ts";
import { drainNodes, LOOKS_TO_BE_SURE, lastingBlockOn } from "../clients/kube/drain.ts";
import type { Live, ObjectRef } from "../clients/kube/kinds.ts";
import { refOf } from "../clients/kube/kinds.ts";
import type { Kube } from "../clients/kube/kube.ts";
import { waitFor } from "../clients/wait.ts";
import { AUTO_NODE_CLASS } from "../eks/auto-mode.ts";
import { EC2_NODE_CLASS } from "../eks/karpenter.ts";
import { POOL_LABEL } from "../eks/labels.ts";
import { NODE_CLAIM, NODE_POOL } from "../eks/pools.ts";
import { HawserError } from "../values/failure.ts";
import { dropFrom, isDown } from "./finalizers.ts";
import { inParallel } from "./in-parallel.ts";
import type { LiveObjectsSite } from "./installer.ts";
import { isConsented } from "./installer.ts";
import { instancesOf } from "./placing.ts";

/** A pool's nodes go as fast as their pods allow, and a database may take long to move. */
const MINUTES_TO_DRAIN = 60;
/** Where the cluster goes too, pods get this long to end by themselves. */
const MINUTES_OF_GRACE = 2;
const FINALIZER = "karpenter.sh/termination";

type NodeClaim = Live & {
  readonly spec?: {
    readonly nodeClassRef?: { readonly kind: string; readonly name: string };
    readonly terminationGracePeriod?: string;
  };
  readonly status?: { readonly nodeName?: string; readonly providerID?: string };
};

export function isPoolKind({ kind }: Pick<ObjectRef, "kind">): boolean {
  return [NODE_POOL, EC2_NODE_CLASS, AUTO_NODE_CLASS].some((one) => one.kind === kind);
}

/**
 * Deletes the NodePools among these objects, and waits until their nodes have gone. It also knows a pool's nodes by their
 * class, since an interrupted run may have deleted the pool already.
 */
export async function drainPools(site: LiveObjectsSite, going: readonly Live[]): Promise<void> {
  const {
    aws,
    running: { kube, inventory },
    signal,
    isLast = false,
  } = site;
  const parts = going.filter(isPoolKind);
  if (parts.length === 0) return;
  const isGoing = (kind: string | undefined, name: string | undefined): boolean =>
    parts.some((one) => one.kind === kind && one.metadata.name === name);
  const claims = async (): Promise<NodeClaim[]> =>
    (await nodeClaims(kube)).filter(
      ({ metadata, spec }) =>
        isGoing(NODE_POOL.kind, metadata.labels?.[POOL_LABEL]) ||
        isGoing(spec?.nodeClassRef?.kind, spec?.nodeClassRef?.name),
    );
  await inParallel(
    parts.filter(({ kind }) => kind === NODE_POOL.kind),
    (pool) => kube.delete(refOf(pool)),
  );
  const controller = inventory.installs.find((claim) => claim.controller === "karpenter");
  const mayForce = controller !== undefined && (isLast || isConsented(site, controller));
  if (aws && controller && (await isDown(kube, controller))) {
    if (!mayForce) await drainNodes(kube, await nodesOf(kube, await claims()), { progress: () => {}, signal });
    return endNodes(aws, kube, await claims());
  }
  const block = await awaitDrain(kube, claims, { minutes: isLast ? MINUTES_OF_GRACE : MINUTES_TO_DRAIN, signal });
  if (aws && block && mayForce) return endNodes(aws, kube, await claims());
  if (block && !isLast) throw new HawserError("operation", `${block} Let its pods move, then run this again.`);
}

export async function nodeClaims(kube: Kube): Promise<NodeClaim[]> {
  return (await instancesOf(kube, NODE_CLAIM)) as NodeClaim[];
}

/** Returns why one of these nodes is still there, if one is. A block that cannot pass ends the wait early. */
export async function awaitDrain(
  kube: Kube,
  claims: () => Promise<NodeClaim[]>,
  { minutes = MINUTES_TO_DRAIN, signal }: { readonly minutes?: number; readonly signal: AbortSignal | undefined },
): Promise<string | undefined> {
  let standing: string | undefined;
  let blockedLooks = 0;
  const isOver = async (): Promise<boolean> => {
    const left = await claims();
    const blocks = await inParallel(left, async ({ spec, status: { nodeName } = {} }) => {
      // With a grace period the controller deletes the pods itself, once that is over.
      const block = nodeName && !spec?.terminationGracePeriod ? await lastingBlockOn(kube, nodeName) : undefined;
      return block && `The node ${nodeName} cannot be drained: ${block}.`;
    });
    const [first] = left;
    standing =
      blocks.find(Boolean) ??
      (first && `The node ${first.status?.nodeName ?? first.metadata.name} has not gone in ${minutes} minutes.`);
    blockedLooks = blocks.every(Boolean) ? blockedLooks + 1 : 0;
    return left.length === 0 || blockedLooks >= LOOKS_TO_BE_SURE;
  };
  await waitFor(isOver, minutes, signal);
  return standing;
}

async function nodesOf(kube: Kube, claims: readonly NodeClaim[]): Promise<Array<Live<"Node">>> {
  const names = claims.flatMap(({ status }) => status?.nodeName ?? []);
  return (await inParallel(names, (name) => kube.get({ kind: "Node", name }))).filter((node) => node !== undefined);
}

/** Does the rest of the controller's work. An object loses its finalizer only once its instance has been told to end. */
async function endNodes(aws: Aws, kube: Kube, claims: readonly NodeClaim[]): Promise<void> {
  const ec2 = await aws.ec2();
  const ids = claims.flatMap(({ status }) => /\/(i-\w+)$/.exec(status?.providerID ?? "")?.[1] ?? []);
  await inParallel(ids, (id) => unlessNotFound(ec2.terminateInstances({ InstanceIds: [id] })));
  await inParallel(
    [...(await nodesOf(kube, claims)), ...claims].map((live) => refOf<string>(live)),
    async (ref) => {
      await kube.delete(ref);
      await dropFrom(kube, ref, () => [FINALIZER]);
    },
  );
}
