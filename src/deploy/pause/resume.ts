import type { Live } from "../../clients/kube/kinds.ts";
import { refOf, subjectOf } from "../../clients/kube/kinds.ts";
import { waitFor } from "../../clients/wait.ts";
import { PAUSED_TAG } from "../../eks/tags.ts";
import { ailmentOf } from "../../installs/health/ailments.ts";
import { throughWebhooks } from "../../installs/health/webhooks.ts";
import { inParallel } from "../../installs/in-parallel.ts";
import type { ClusterGroup } from "../../lookups/cluster-groups.ts";
import { clusterGroups } from "../../lookups/cluster-groups.ts";
import type { Project } from "../../project/project.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { inWords } from "../../values/in-words.ts";
import { readyUnits } from "../nodes/members.ts";
import { addonAilments } from "../status/addons.ts";
import { ailmentsOf, installClaims } from "../status/installs.ts";
import { describeResume, restoredSize } from "./decide.ts";
import { reopenNodes } from "./empty-nodes.ts";
import { pausedSince } from "./paused-plans.ts";
import type { GroupSize, PauseRecord } from "./record.ts";
import { deletePauseRecord, readPauseRecord } from "./record.ts";
import { release, setSize, switchBuiltIn } from "./scaling.ts";
import type { PauseOptions, PauseResult } from "./session.ts";
import { inSession, inTurn, type Session } from "./session.ts";

const MINUTES_TO_JOIN = 15;
const MINUTES_TO_START = 5;

const NO_RECORD =
  "The record of the sizes is gone. `hawser apply` brings back the spec's minimums and its autoscaler. In each NodePool, remove the limit of 0.";

export function resumeProject(project: Project, options: PauseOptions): Promise<PauseResult> {
  return inSession(project, options, async (session) => {
    const { design, cluster, kube } = session;
    const record = await readPauseRecord(kube);
    const isPaused = record !== undefined || pausedSince(cluster) !== undefined;
    const steps = isPaused ? [...(record ? describeResume(record) : []), "Remove the mark of the pause"] : [];
    const notes = isPaused && !record ? [NO_RECORD] : [];
    const plan = { name: design.name, region: design.region, steps, charges: [], notes };
    if (!(await options.approve(plan))) return { plan, done: false, notes: [] };
    if (!isPaused) return { plan, done: true, notes };
    await inTurn(session, resume);
    return { plan, done: true, notes: record ? await awaitWorkloads(session) : notes };
  });
}

/** Nodes that do not come end the pause all the same, since it may take an apply to mend that. */
async function resume(session: Session): Promise<void> {
  const { aws, cluster, kube, emit } = session;
  const record = await readPauseRecord(kube);
  await reopenNodes(session);
  // Groups come first, or a pool would launch nodes for the pods that they are about to take.
  const late = record?.groups.length
    ? await inStep(emit, "Start the node groups", (progress) => startGroups(session, record, progress))
    : [];
  const { builtIn, holds = [] } = record ?? {};
  if (builtIn && cluster.computeConfig?.enabled && !cluster.computeConfig.nodePools?.length)
    await inStep(emit, "Switch on the built-in pools", async () => (await switchBuiltIn(session, builtIn))());
  if (holds.length > 0)
    await inStep(emit, "Release the autoscalers", () => inParallel(holds, (one) => release(session, one)));
  await (await aws.eks()).untagResource({ resourceArn: cluster.arn, tagKeys: [PAUSED_TAG] });
  await throughWebhooks(() => deletePauseRecord(kube), session.signal);
  if (late.length > 0)
    throw new HawserError(
      "operation",
      `The pause is over, but the nodes of ${inWords(late)} are not Ready after ${MINUTES_TO_JOIN} minutes. Run \`hawser doctor\`.`,
    );
}

/** Returns the groups that are still short of nodes. */
async function startGroups(
  session: Session,
  record: PauseRecord,
  progress: (detail: string) => void,
): Promise<string[]> {
  const { aws, design, kube, signal } = session;
  const recordOfGroup = ({ id }: ClusterGroup): GroupSize | undefined => record.groups.find((one) => one.id === id);
  await inParallel(await clusterGroups(aws, design), async (group) => {
    const recorded = recordOfGroup(group);
    if (recorded) await setSize(session, group, restoredSize(group, recorded));
  });
  let late: string[] = [];
  const areReady = async (): Promise<boolean> => {
    const [groups, nodes] = await Promise.all([clusterGroups(aws, design), kube.list({ kind: "Node" })]);
    const isShort = (group: ClusterGroup): boolean => {
      const recorded = recordOfGroup(group);
      return recorded !== undefined && readyUnits(group, nodes) < restoredSize(group, recorded).desired;
    };
    late = groups.filter(isShort).map(({ name }) => name);
    progress(inWords(late));
    return late.length === 0;
  };
  await waitFor(areReady, MINUTES_TO_JOIN, signal);
  return late;
}

/** Returns a note on each part of the system, and each install, that is still not healthy. */
function awaitWorkloads({ aws, design, kube, emit, signal }: Session): Promise<string[]> {
  if (!design.hasGeneralNodes) return Promise.resolve([]);
  return inStep(emit, "Wait for the add-ons and installs", async (progress) => {
    const claims = await installClaims(kube);
    let ailments: string[] = [];
    const areHealthy = async (): Promise<boolean> => {
      const system = (await kube.list({ kind: "Deployment", namespace: "kube-system" })).flatMap((live) => {
        const ailment = ailmentOf(live as Live);
        return ailment ? `${subjectOf(refOf(live))} ${ailment.state}.` : [];
      });
      const ofInstalls = (await inParallel(claims, (claim) => ailmentsOf(kube, claim))).flat();
      ailments = [...new Set([...system, ...ofInstalls, ...(await addonAilments(aws, design))])];
      progress(ailments[0] ?? "");
      return ailments.length === 0;
    };
    await waitFor(areHealthy, MINUTES_TO_START, signal);
    return ailments.map((ailment) => `Not healthy after ${MINUTES_TO_START} minutes: ${ailment}`);
  });
}
