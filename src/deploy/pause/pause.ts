import { runningInstances } from "../../clients/aws/scaling-instances.ts";
import { State } from "../../clients/engine/state.ts";
import { refOf } from "../../clients/kube/kinds.ts";
import { today } from "../../clients/today.ts";
import { waitFor } from "../../clients/wait.ts";
import { computeOf } from "../../design/compute/compute.ts";
import { withGroups } from "../../design/design.ts";
import { POOL_LABEL } from "../../eks/labels.ts";
import { NODE_POOL } from "../../eks/pools.ts";
import { PAUSED_TAG } from "../../eks/tags.ts";
import { inParallel } from "../../installs/in-parallel.ts";
import { instancesOf } from "../../installs/placing.ts";
import { nodeClaims } from "../../installs/pools.ts";
import type { ClusterGroup } from "../../lookups/cluster-groups.ts";
import { clusterGroups } from "../../lookups/cluster-groups.ts";
import type { Project } from "../../project/project.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { inWords } from "../../values/in-words.ts";
import { balancedObjects } from "../destroying/load-balancers.ts";
import { isInStandby } from "../nodes/instances.ts";
import { nodesOfGroup } from "../nodes/members.ts";
import { chargesOf } from "../planning/charges.ts";
import { describePause, recordFor } from "./decide.ts";
import { emptyNodes } from "./empty-nodes.ts";
import { notesOnPause } from "./meanwhile.ts";
import { pausedSince } from "./paused-plans.ts";
import type { PauseRecord } from "./record.ts";
import { readPauseRecord, writePauseRecord } from "./record.ts";
import { hold, setSize, switchBuiltIn } from "./scaling.ts";
import type { PauseOptions, PausePlan, PauseResult } from "./session.ts";
import { inSession, inTurn, type Session } from "./session.ts";

const MINUTES_TO_END = 20;

export function pauseProject(project: Project, options: PauseOptions): Promise<PauseResult> {
  return inSession(project, options, async (session) => {
    const plan = await planPause(session);
    if (!(await options.approve(plan))) return { plan, done: false, notes: [] };
    await inTurn(session, pause);
    return { plan, done: true, notes: [] };
  });
}

async function planPause(session: Session): Promise<PausePlan> {
  const { design, cluster, kube } = session;
  const [{ record, groups }, nodes, pods, volumes, balanced] = await Promise.all([
    survey(session),
    kube.list({ kind: "Node" }),
    kube.list({ kind: "Pod" }),
    kube.list({ kind: "PersistentVolume" }),
    balancedObjects(kube),
  ]);
  const hasFargate = computeOf(design, "fargate").length > 0;
  return {
    name: design.name,
    region: design.region,
    steps: [...describePause(record), "Mark the cluster as paused, so that no apply wakes it"],
    charges: chargesOf(new State(), withGroups(design, []), today()),
    notes: [
      ...(pausedSince(cluster) ? ["It is marked as paused already. This ends whatever still runs."] : []),
      ...notesOnPause({ groups, nodes, pods, volumes, balanced, hasFargate }),
    ],
  };
}

async function survey({
  aws,
  design,
  cluster,
  kube,
}: Session): Promise<{ record: PauseRecord; groups: ClusterGroup[] }> {
  const [groups, deployments, pools, earlier] = await Promise.all([
    clusterGroups(aws, design),
    kube.list({ kind: "Deployment" }),
    instancesOf(kube, NODE_POOL),
    readPauseRecord(kube),
  ]);
  return { groups, record: recordFor({ groups, deployments, pools, autoMode: cluster.computeConfig }, earlier) };
}

/** Pools go before groups, on which Karpenter may run. */
async function pause(session: Session): Promise<void> {
  const { aws, cluster, kube, emit } = session;
  // Sizes may have changed while the question stood.
  const { record } = await survey(session);
  await inStep(emit, "Record the sizes", async () => {
    await writePauseRecord(kube, record);
    const tags = { [PAUSED_TAG]: cluster.tags?.[PAUSED_TAG] ?? new Date().toISOString().replace(/\.\d+/, "") };
    await (await aws.eks()).tagResource({ resourceArn: cluster.arn, tags });
  });
  if (record.holds.length > 0)
    await inStep(emit, "Hold the autoscalers", () => inParallel(record.holds, (one) => hold(session, one)));
  if (record.builtIn || record.holds.some(({ object }) => object.kind === NODE_POOL.kind))
    await inStep(emit, "Empty the pools", (progress) => emptyPools(session, progress));
  if (record.groups.length > 0)
    await inStep(emit, "Empty the node groups", (progress) => emptyGroups(session, record, progress));
}

async function emptyPools(session: Session, progress: (detail: string) => void): Promise<void> {
  const { cluster, kube, signal } = session;
  const switched = cluster.computeConfig?.nodePools?.length
    ? await switchBuiltIn(session, { nodePools: [] })
    : undefined;
  let left: string[] = [];
  // A node that was being launched when its pool was held shows only at a later look.
  const areEmpty = async (): Promise<boolean> => {
    const claims = await nodeClaims(kube);
    left = claims.map(({ metadata }) => metadata.name);
    progress(`${left.length} nodes left`);
    await emptyNodes(session, await kube.list({ kind: "Node", labelSelector: POOL_LABEL }));
    await inParallel(
      claims.filter(({ metadata }) => !metadata.deletionTimestamp),
      (claim) => kube.delete(refOf(claim)),
    );
    return claims.length === 0;
  };
  let isDone = await waitFor(areEmpty, MINUTES_TO_END, signal);
  if (isDone && switched) isDone = await switched().then(() => waitFor(areEmpty, MINUTES_TO_END, signal));
  if (!isDone) throw stillRunning(`The NodeClaims ${inWords(left)}`, "Karpenter must be running to end them.");
}

async function emptyGroups(session: Session, record: PauseRecord, progress: (detail: string) => void): Promise<void> {
  const { aws, design, kube, signal } = session;
  const recorded = async (): Promise<ClusterGroup[]> =>
    (await clusterGroups(aws, design)).filter(({ id }) => record.groups.some((one) => one.id === id));
  const [found, nodes] = await Promise.all([recorded(), kube.list({ kind: "Node" })]);
  await emptyNodes(
    session,
    found.flatMap((group) => nodesOfGroup(group, nodes)),
  );
  let left: string[] = [];
  const areEmpty = async (): Promise<boolean> => {
    const groups = await recorded();
    await inParallel(groups, (group) => endGroup(session, group));
    left = groups
      .filter(({ scaling, size }) => size.desired > 0 || runningInstances(scaling).length > 0)
      .map(({ name }) => name);
    progress(inWords(left));
    return left.length === 0;
  };
  if (!(await waitFor(areEmpty, MINUTES_TO_END, signal)))
    throw stillRunning(
      `The nodes of ${inWords(left)}`,
      "Auto Scaling ends no instance that is protected from scale-in.",
    );
}

/** A size does not touch what a failed roll left in Standby. */
async function endGroup(session: Session, group: ClusterGroup): Promise<void> {
  await setSize(session, group, { min: 0, desired: 0 });
  const autoScaling = await session.aws.autoScaling();
  for (const { InstanceId } of runningInstances(group.scaling).filter(isInStandby))
    await autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: false });
}

function stillRunning(what: string, hint: string): HawserError {
  return new HawserError(
    "operation",
    `${what} have not ended in ${MINUTES_TO_END} minutes, and are still billed. ${hint} Then run \`hawser pause\` again, or \`hawser resume\`.`,
  );
}
