import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MARKS } from "../../charts/marks.ts";
import { State } from "../../clients/engine/state.ts";
import { revisionSecrets } from "../../clients/helm/releases.ts";
import { type Kube, refOf } from "../../clients/kube/index.ts";
import { type Design, design as designOf } from "../../design/design.ts";
import { inParallel } from "../../installs/in-parallel.ts";
import { titleOf } from "../../installs/installer.ts";
import { ANNOTATIONS } from "../../installs/objects/marks.ts";
import { clusterKey, dropLock, readLock } from "../../project/lock-file.ts";
import type { Project } from "../../project/project.ts";
import { clusterOfState } from "../../project/workspace.ts";
import { type Claim, MADE_BY_HAWSER } from "../../reconcile/claims.ts";
import { Inventory } from "../../reconcile/inventory.ts";
import { withLock } from "../../reconcile/lock.ts";
import { CLUSTER } from "../../render/addresses.ts";
import { inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { refusePaused } from "../pause/paused-plans.ts";
import { ownerInState } from "../placeholders.ts";
import { openState } from "../planning/open-state.ts";
import { draftForDestroy } from "../recovery/draft.ts";
import { type Run, type RunOptions, withRun } from "../run.ts";
import { untag } from "./untag.ts";

export interface ReleasePlan {
  readonly name: string;
  readonly region: string;
  /** The addresses that leave the state. */
  readonly resources: readonly string[];
  /** The controllers, charts and manifests that Hawser forgets. */
  readonly installs: readonly string[];
}

export interface ReleaseOptions extends RunOptions {
  readonly approve: (plan: ReleasePlan) => boolean | Promise<boolean>;
}

export interface ReleaseResult {
  readonly plan: ReleasePlan;
  /** False if the plan was not approved. */
  readonly released: boolean;
  /** A copy of the state as it was. It can hold secrets. */
  readonly copy?: string;
}

/** The state is emptied last, so that an interrupted release can be run again. */
export function releaseProject(project: Project, options: ReleaseOptions): Promise<ReleaseResult> {
  return withRun(project, "release", options, async (run) => {
    const design = designOf(project.spec, readLock(project));
    const { state, cluster, kube } = (await draftForDestroy(run, design, await openState(run, design))).observed;
    refusePaused(cluster);
    if (state.isEmpty || (clusterOfState(state) ?? clusterKey(design)) !== clusterKey(design))
      throw new HawserError(
        "operation",
        `This spec owns nothing of ${clusterKey(design)}, so there is nothing to release.`,
      );
    const owner = design.controlPlane ? design.owner : ownerInState(state);
    const installs = kube && owner ? (await Inventory.read(kube, owner)).installs.map(titleOf) : [];
    const resources = [...state.resources, ...state.ofModule].filter(({ type }) => type !== "terraform_data");
    const plan = {
      name: design.name,
      region: design.region,
      resources: resources.map(({ address }) => address),
      installs,
    };
    if (!(await options.approve(plan))) return { plan, released: false };
    const copy = join(project.workDirectory, "released.tfstate");
    writeFileSync(copy, JSON.stringify(state.file, null, 2), { mode: 0o600 });
    if (kube && owner) await inStep(run.emit, "Forget the Kubernetes half", () => forgetObjects(kube, owner));
    await inStep(run.emit, "Forget the AWS half", () => forgetResources(run, design, state));
    dropLock(project);
    return { plan, released: true, copy };
  });
}

function forgetObjects(kube: Kube, owner: string): Promise<void> {
  return withLock(kube, owner, async () => {
    const inventory = await Inventory.read(kube, owner);
    await inParallel(
      inventory.claims.filter((claim) => inventory.sharing(claim).length === 0),
      (claim) => unmark(kube, claim),
    );
    await inventory.remove(inventory.claims);
  });
}

/** No pod restarts for a label on its workload's own metadata. */
async function unmark(kube: Kube, claim: Claim): Promise<void> {
  const without = (keys: readonly string[]): object => Object.fromEntries(keys.map((key) => [key, null]));
  if (claim.type === "object") await kube.patch(claim, { metadata: { labels: without(Object.keys(MADE_BY_HAWSER)) } });
  if (claim.type !== "install") return;
  const { namespace, release: name, objects } = claim;
  if (name)
    for (const secret of await revisionSecrets(kube, { namespace, name }))
      await kube.patch(refOf(secret), { metadata: { labels: without(MARKS) } });
  else await inParallel(objects, (ref) => kube.patch(ref, { metadata: { annotations: without(ANNOTATIONS) } }));
}

async function forgetResources({ aws, workspace, journal, signal }: Run, design: Design, state: State): Promise<void> {
  await inParallel(
    state.resources.filter(({ address }) => address !== CLUSTER),
    (resource) => untag(aws, resource),
  );
  const cluster = state.get(CLUSTER);
  if (cluster) await untag(aws, cluster);
  await workspace.propose(new State(JSON.stringify({ ...state.file, resources: [], outputs: {} })));
  await workspace.storeDraft(design, signal);
  journal.clear();
}
