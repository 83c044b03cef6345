import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Applied, applyState, removeState } from "../../../reconcile/index.ts";
import type { ObjectsProperties, OwnedState } from "../../../values/custom-resource.ts";
import type { Environment } from "../../../values/environment.ts";
import { HawserError, messageOf } from "../../../values/failure.ts";
import { type FoundCluster, findCluster } from "../cluster.ts";
import { deadlineOf, type LambdaContext, log } from "../lambda.ts";
import { NEVER_CREATED, type Outcome, type ResourceEvent, respond, SECONDS_TO_ANSWER } from "../protocol.ts";
import { restartWithNewRoles } from "./new-roles.ts";
import { applySet, removeSet } from "./sets.ts";

type ObjectsEvent = ResourceEvent<ObjectsProperties>;

/** Serves `Custom::HawserObjects`. */
export async function handler(event: ObjectsEvent, context: LambdaContext): Promise<void> {
  const signal = deadlineOf(context, SECONDS_TO_ANSWER);
  log(`${event.RequestType} ${event.LogicalResourceId} on cluster ${event.ResourceProperties.ClusterName}`);
  const env = trusting(event.ResourceProperties.CaBundle);
  const outcome = await (event.RequestType === "Delete" ? remove(event, env, signal) : apply(event, env, signal));
  if (outcome.failure) log(outcome.failure);
  await respond(event, outcome, env);
}

async function apply(event: ObjectsEvent, env: Environment, signal: AbortSignal): Promise<Outcome> {
  let physicalId = event.PhysicalResourceId ?? NEVER_CREATED;
  try {
    const { ClusterName, State } = event.ResourceProperties;
    const cluster = await findCluster(ClusterName, env, signal);
    if (!cluster)
      throw new HawserError("operation", `Cluster ${ClusterName} does not exist in this account and region.`);
    const owner = ownerOf(event);
    const wanted = { ...(JSON.parse(State) as OwnedState), owner };
    const kube = await cluster.connect();
    // From here on, a failed creation may leave something for its rollback to remove.
    if (event.RequestType === "Create") physicalId = physicalIdOf(owner, cluster);
    if (wanted.install) await applySet({ kube, cluster, owner, signal }, wanted.objects, wanted.install);
    else {
      report(await applyState(kube, wanted, { prune: true }));
      await restartWithNewRoles(kube, wanted.identities ?? []);
    }
    return { physicalId: physicalIdOf(owner, cluster) };
  } catch (error) {
    return { physicalId, failure: messageOf(error) };
  }
}

async function remove(event: ObjectsEvent, env: Environment, signal: AbortSignal): Promise<Outcome> {
  const physicalId = event.PhysicalResourceId ?? NEVER_CREATED;
  // If no creation was answered, CloudFormation makes up an id of its own.
  if (!physicalId.includes("@")) return { physicalId };
  const owner = ownerOf(event);
  const present = async (): Promise<FoundCluster | undefined> => {
    const cluster = await findCluster(event.ResourceProperties.ClusterName, env, signal);
    const isGoing = ["DELETING", "FAILED"].includes(cluster?.description.status ?? "");
    return cluster && !isGoing && physicalIdOf(owner, cluster) === physicalId ? cluster : undefined;
  };
  try {
    const cluster = await present();
    if (!cluster) {
      log("The cluster is gone, and its objects with it.");
      return { physicalId };
    }
    const kube = await cluster.connect();
    const { install } = JSON.parse(event.ResourceProperties.State) as OwnedState;
    if (install) await removeSet({ kube, cluster, owner, signal }, install);
    report(await removeState(kube, owner));
    return { physicalId };
  } catch (error) {
    // The cluster may have gone in the meantime.
    const isThere = await present().catch(() => true);
    return { physicalId, failure: isThere ? messageOf(error) : undefined };
  }
}

/** Each resource owns its objects. The name is kept in the physical id, so it holds if the resource is moved. */
function ownerOf({ StackId, LogicalResourceId, PhysicalResourceId = "" }: ObjectsEvent): string {
  const [owner, createdAt] = PhysicalResourceId.split("@");
  if (owner && createdAt) return owner;
  const hash = createHash("sha256").update(`${StackId} ${LogicalResourceId}`).digest("hex").slice(0, 12);
  return `cdk-${LogicalResourceId.toLowerCase().slice(0, 30)}-${hash}`;
}

/** The time of creation tells a cluster from a later one of the same name. */
function physicalIdOf(owner: string, { description }: FoundCluster): string {
  return `${owner}@${description.name}@${Math.floor((description.createdAt?.getTime() ?? 0) / 1000)}`;
}

function trusting(caBundle: string | undefined): Environment {
  if (!caBundle) return process.env;
  const file = join(tmpdir(), "proxy-ca.pem");
  writeFileSync(file, caBundle);
  return { ...process.env, AWS_CA_BUNDLE: file };
}

function report({ changes, kept, needRestart, skipped }: Applied): void {
  for (const { action, subject } of changes) log(`${action} ${subject}`);
  for (const reason of kept) log(`kept ${reason}`);
  for (const workload of needRestart) log(`restart ${workload}, so that its pods get their role`);
  if (skipped.length === 0) return;
  throw new HawserError(
    "operation",
    `${skipped.join(" and ")} needs the proxy settings, but does not exist. Check its add-on.`,
  );
}
