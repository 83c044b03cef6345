/** A NodeClaim's way to a node that takes pods. */

import type { Node } from "kubernetes-types/core/v1.d.ts";
import { messageOf } from "../../values/failure.ts";
import { isReady } from "../controllers/objects.ts";
import { amountOf, durationOf } from "../controllers/quantity.ts";
import { recordEvent } from "../pods/events.ts";
import { isDue } from "../pods/process.ts";
import { classHashKey, classHashOf, driftOf } from "./drift.ts";
import { launchFailureOf } from "./failures.ts";
import type { NodeClaim } from "./kinds.ts";
import { ageOf, instanceIdOf, poolNameOf, TERMINATION, UNREGISTERED, ZONE_LABEL } from "./kinds.ts";
import type { Look, Offer, Wish } from "./provider.ts";
import { classOf, hasTaint, nodeOf, poolOf } from "./provider.ts";
import { offersFor, SPOT_PAUSE } from "./scene.ts";
import type { Verdict } from "./status.ts";
import { discard, edit, failing, HOLDS, hold, isTrue, pending, report } from "./status.ts";
import { terminate } from "./termination.ts";

const STAGES = ["Launched", "Registered", "Initialized"];
const NOT_FOUND = pending("NodeNotFound", "Node not registered with cluster");
const SPOT_PAUSE_MS = 180_000;

/** Upstream takes a launch that finds no capacity as the end of the claim, and chooses again. */
async function giveUp({ kube }: Look, claim: NodeClaim, reason: string, message: string): Promise<void> {
  await recordEvent(kube, "NodeClaim", claim.metadata, { source: "karpenter", reason, message });
  await discard(kube, claim);
}

function wishOf(claim: NodeClaim, offer: Offer): Wish {
  const { taints = [], startupTaints = [] } = claim.spec;
  // A kubelet may not give itself most labels of Kubernetes' domains. They are copied to the node later.
  const labels = Object.fromEntries(
    Object.entries(offer.labels).filter(([key]) => !/(kubernetes|k8s)\.io\//.test(key)),
  );
  return { pool: poolNameOf(claim), labels, taints: [...taints, ...startupTaints, UNREGISTERED] };
}

async function launch(look: Look, claim: NodeClaim): Promise<void> {
  const { kube, provider, actor } = look;
  const nodeClass = classOf(look, claim.spec);
  const [offer] = offersFor(look, claim);
  if (!nodeClass || !isTrue(nodeClass, "Ready"))
    return giveUp(look, claim, "NodeClassNotReady", "nodeclass is not ready");
  if (!offer)
    return giveUp(
      look,
      claim,
      "InsufficientCapacityError",
      "all requested instance types were unavailable during launch",
    );
  let id: string;
  try {
    id = await provider.launch(nodeClass, wishOf(claim, offer), offer);
  } catch (error) {
    const failure = messageOf(error);
    provider.log(`failed launching nodeclaim ${claim.metadata.name}: ${failure}`);
    if (failure.includes("InsufficientInstanceCapacity"))
      return giveUp(look, claim, "InsufficientCapacityError", failure);
    if (failure.includes("ServiceLinkedRoleCreationNotPermitted")) {
      actor.state.backOff.set(SPOT_PAUSE, Date.now() + SPOT_PAUSE_MS);
      return giveUp(look, claim, "SpotServiceLinkedRoleCreationFailure", failure);
    }
    return report(
      kube,
      claim,
      { Launched: { status: "Unknown", ...launchFailureOf(failure) }, Registered: NOT_FOUND },
      STAGES,
    );
  }
  const { labels, capacity, resources: allocatable, imageId: imageID } = offer;
  const status = { providerID: `aws:///${labels[ZONE_LABEL]}/${id}`, imageID, capacity, allocatable };
  await report(kube, claim, { Launched: HOLDS, Registered: NOT_FOUND, Initialized: NOT_FOUND }, STAGES, status);
  await edit(kube, claim, { metadata: { labels, annotations: { [classHashKey(provider)]: classHashOf(nodeClass) } } });
}

async function register(look: Look, claim: NodeClaim, { metadata = {}, spec }: Node): Promise<void> {
  const {
    apiVersion,
    kind,
    metadata: { name, uid, labels, annotations },
  } = claim;
  await look.kube.request("PATCH", `/api/v1/nodes/${metadata.name}`, {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      labels: { ...labels, "karpenter.sh/registered": "true" },
      annotations,
      finalizers: [...new Set([...(metadata.finalizers ?? []), TERMINATION])],
      ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
    },
    spec: { taints: spec?.taints?.filter(({ key }) => key !== UNREGISTERED.key) },
  });
  await report(look.kube, claim, { Registered: HOLDS }, STAGES, { nodeName: metadata.name });
  await judgePool(look, claim, HOLDS);
  await look.provider.adopt?.(claim);
}

function initialization({ spec }: NodeClaim, node: Node): Verdict {
  if (!isReady(node)) return pending("NodeNotReady", "Node status is NotReady");
  const startup = spec.startupTaints?.find((taint) => hasTaint(node, taint));
  if (startup) return pending("StartupTaintsExist", `StartupTaint "${startup.key}:${startup.effect}" still exists`);
  const passing = node.spec?.taints?.find(
    ({ key }) => key === "node.kubernetes.io/not-ready" || key === UNREGISTERED.key,
  );
  if (passing)
    return pending("KnownEphemeralTaintsExist", `KnownEphemeralTaint "${passing.key}:${passing.effect}" still exists`);
  const missing = Object.keys(spec.resources?.requests ?? {}).find(
    (name) => !amountOf(node.status?.allocatable?.[name]),
  );
  return missing ? pending("ResourceNotRegistered", `Resource "${missing}" was requested but not registered`) : HOLDS;
}

async function initialize({ kube }: Look, claim: NodeClaim, node: Node): Promise<void> {
  const verdict = initialization(claim, node);
  if (verdict === HOLDS)
    await kube.request("PATCH", `/api/v1/nodes/${node.metadata?.name}`, {
      metadata: { labels: { "karpenter.sh/initialized": "true" } },
    });
  await report(kube, claim, { Initialized: verdict }, STAGES);
}

async function judgePool(look: Look, claim: NodeClaim, verdict: Verdict): Promise<void> {
  const pool = poolOf(look, claim);
  if (pool) await report(look.kube, pool, { NodeRegistrationHealthy: verdict });
}

/** Kubernetes' garbage collector would delete it too, but takes up to half a minute to learn of a new kind. */
function isOrphan({ pools }: Look, { metadata }: NodeClaim): boolean {
  const owner = metadata.ownerReferences?.find(({ kind }) => kind === "NodePool");
  return owner !== undefined && !pools.some((pool) => pool.metadata.uid === owner.uid);
}

export async function tendClaim(look: Look, claim: NodeClaim): Promise<void> {
  const { kube, world, network, actor } = look;
  if (claim.metadata.deletionTimestamp) return terminate(look, claim);
  await hold(kube, claim, TERMINATION, true);
  const [id, node, age] = [instanceIdOf(claim), nodeOf(look, claim), ageOf(claim.metadata.creationTimestamp)];
  const isLost = (id && !network.instances[id]) || node?.metadata?.deletionTimestamp;
  if (isLost || isOrphan(look, claim) || age > durationOf(claim.spec.expireAfter)) return discard(kube, claim);
  if (!node && age > world.conditions.patienceMs) {
    await judgePool(
      look,
      claim,
      failing(id ? "RegistrationFailed" : "LaunchFailed", id ? "Failed to register node" : "Failed to launch node"),
    );
    return discard(kube, claim);
  }
  if (!id && isDue(actor.state, `launch ${claim.metadata.uid}`)) return launch(look, claim);
  if (!node) return;
  if (!isTrue(claim, "Registered")) return register(look, claim, node);
  if (!isTrue(claim, "Initialized")) return initialize(look, claim, node);
  const reason = driftOf(look, claim);
  await report(kube, claim, { Drifted: reason ? { status: "True", reason, message: reason } : null }, STAGES);
}
