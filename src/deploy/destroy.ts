import { isAccessDenied, unlessNotFound } from "../clients/aws/errors.ts";
import { subjectOf } from "../clients/kube/index.ts";
import { today } from "../clients/today.ts";
import { type Design, design as designOf } from "../design/design.ts";
import { groupsInState } from "../lookups/live-groups.ts";
import { clusterKey, readLock } from "../project/lock-file.ts";
import type { Project } from "../project/project.ts";
import { clusterOfState } from "../project/workspace.ts";
import { CLUSTER } from "../render/addresses.ts";
import { stopOnError } from "../values/check-error.ts";
import { inStep } from "../values/events.ts";
import { HawserError } from "../values/failure.ts";
import type { DnsOwner, Install } from "../values/install.ts";
import { isUsers } from "../values/install.ts";
import { applySavedPlan } from "./applying/engine-steps.ts";
import { applyKubernetes } from "./applying/kubernetes-pass.ts";
import { drainGroups, removeEntries } from "./applying/node-changes.ts";
import { removeRecords } from "./destroying/controller-leftovers.ts";
import { leftRecords } from "./destroying/dns-records.ts";
import { claimVolumes } from "./destroying/ec2-leftovers.ts";
import type { KubernetesTeardown } from "./destroying/kubernetes-teardown.ts";
import { deleteBalancedObjects, emptied, planKubernetesTeardown } from "./destroying/kubernetes-teardown.ts";
import { requireLeave } from "./destroying/leave.ts";
import { Sweeper } from "./destroying/sweep.ts";
import type { Half } from "./installs.ts";
import { uninstall } from "./installs.ts";
import { planModuleRemoval, removeModule } from "./own-module/destroying.ts";
import { moduleLosses } from "./own-module/planning.ts";
import { notesIfPaused } from "./pause/paused-plans.ts";
import { ownerInState, resolveValues } from "./placeholders.ts";
import { type AwsPlan, dataNotes, describeAwsChanges } from "./planning/aws-half.ts";
import { chargesOf } from "./planning/charges.ts";
import { refuseProtected } from "./planning/guards.ts";
import { keptNote, toKeep } from "./planning/kept.ts";
import { describeKubernetesChanges } from "./planning/kubernetes-half.ts";
import type { Observed } from "./planning/observed.ts";
import { openState } from "./planning/open-state.ts";
import { gravestFirst, type Plan, type PlanChange } from "./planning/plan-model.ts";
import { refuseUndeclared } from "./planning/undeclared.ts";
import { type Amendments, describeAmendments, draftForDestroy, storeDraft } from "./recovery/draft.ts";
import { type Run, type RunOptions, withRun } from "./run.ts";
import { describeStep, type TeardownStep } from "./steps/step.ts";
import { teardownSteps } from "./steps/teardown-steps.ts";

export interface DestroyOptions extends RunOptions {
  /** Given the plan, says whether to go ahead. */
  readonly approve: (plan: Plan) => boolean | Promise<boolean>;
  /** Delete file systems, and the volumes of claims. @default false: they are kept */
  readonly deleteData?: boolean;
  /** The losses that are accepted, each by the name that its refusal gives. */
  readonly allowReplace?: readonly string[];
}

export interface DestroyResult {
  readonly plan: Plan;
  /** False if the plan was not approved. */
  readonly destroyed: boolean;
  /** What stays, and why. */
  readonly notes: readonly string[];
}

interface Teardown {
  readonly plan: Plan;
  readonly observed: Observed;
  readonly amendments: Amendments;
  readonly aws: AwsPlan;
  readonly planAws: () => Promise<AwsPlan>;
  readonly steps: readonly TeardownStep[];
  readonly sweeper: Sweeper | undefined;
  readonly half: Half;
  readonly kubernetes: KubernetesTeardown;
  readonly dns: readonly DnsOwner[];
  readonly volumes: readonly string[];
}

export function destroyProject(project: Project, options: DestroyOptions): Promise<DestroyResult> {
  return withRun(project, "destroy", options, async (run) => {
    // No check runs and no limit counts: a spec that cannot be applied must still be destroyed.
    const design = designOf(project.spec, readLock(project));
    const planned = await inStep(run.emit, "Plan", () => planTeardown(run, design, options));
    const { plan } = planned;
    if (!(await options.approve(plan))) return { plan, destroyed: false, notes: [] };
    const teardown = { ...planned, aws: await storeDraft(run, design, planned, planned.planAws) };
    const notes: string[] = [];
    for (const step of teardown.steps) notes.push(...(await takeStep(run, design, teardown, step)));
    run.journal.clear();
    const kept = plan.changes.filter(({ action }) => action === "keep").flatMap(({ details }) => details);
    return {
      plan,
      destroyed: true,
      notes: [...kept.map((detail) => `${detail}.`), ...notes, ...run.workspace.keptNotes],
    };
  });
}

async function planTeardown(run: Run, design: Design, options: DestroyOptions): Promise<Teardown> {
  const { deleteData = false, allowReplace: losses = [] } = options;
  const opened = await openState(run, design);
  refuseUndeclared(design, opened.state, run.workspace.engine.command, losses);
  const { observed, amendments } = await draftForDestroy(run, design, opened);
  const { state } = observed;
  refuseOtherCluster(design, observed);
  refuseProtected(run, observed);
  stopOnError(moduleLosses(run.project, state, false, losses));
  const hadModule = state.ofModule.length > 0;
  if (hadModule && design.module) await planModuleRemoval(run, design);
  const ownsCluster = state.get(CLUSTER) !== undefined;
  const claimed = ownsCluster ? await claimVolumes(await run.aws.ec2(), design.name) : [];
  const volumes = deleteData ? claimed : [];
  const forget = await toKeep(run.aws, design, state, { destroy: true, deleteData, volumes });
  const planAws = async (): Promise<AwsPlan> => {
    // An empty root destroys all, reads no data source that may be gone, and can keep things in the same plan.
    run.workspace.writeEmptyRoot(design, { adopt: [], forget, hadModule });
    const planned = state.isEmpty
      ? { changes: [], needsApply: false }
      : await run.workspace.engine.plan({}, run.signal);
    return { ...planned, adoptions: [] };
  };
  const aws = await planAws();
  const sweeper = Sweeper.of(run, design, observed, design.name);
  const half = { ...run, ...observed, design: emptied(design), deleteData, losses };
  const [kubernetes, leftovers] = await Promise.all([planKubernetesTeardown(half, ownsCluster), sweeper?.find() ?? []]);
  const { balanced, installs, kubernetes: objects } = kubernetes;
  stopOnError(installs.findings);
  const also = volumes.length > 0 ? ["ec2:DeleteVolume"] : [];
  const notes = await requireLeave(run, design, observed, { aws: aws.changes, objects, sweeper, losses, also });
  const steps = teardownSteps(design, observed, { aws: aws.changes, balanced, installs: installs.removals, volumes });
  const dns = await dnsOwners(half, ownsCluster || !observed.cluster ? [...design.installs, ...installs.removals] : []);
  const records = await Promise.all(
    dns.map((owner) =>
      leftRecords(run.aws, owner).catch((error: unknown) => (isAccessDenied(error) ? [] : Promise.reject(error))),
    ),
  );
  const left = (subject: string, half: PlanChange["half"] = "aws"): PlanChange => ({
    half,
    action: "delete",
    subject,
    step: "What the cluster made",
    details: [],
  });
  const keptVolume = (id: string): PlanChange => ({ ...left(`volume ${id}`), action: "keep", details: [keptNote(id)] });
  const changes = [
    ...describeAmendments(run, amendments),
    ...describeAwsChanges(aws, new Map(), state),
    ...describeKubernetesChanges(objects),
    ...balanced.map((object) => left(subjectOf(object), "kubernetes")),
    ...[...leftovers, ...records.flat()].map(({ subject }) => left(subject)),
    ...claimed.map((id) => (deleteData ? left(`volume ${id}`) : keptVolume(id))),
  ];
  const plan = {
    name: design.name,
    region: design.region,
    changes: gravestFirst(changes),
    steps: steps.map(describeStep),
    charges: chargesOf(state, undefined, today()),
    findings: [],
    notes: [
      ...amendments.notes,
      ...dataNotes(changes),
      ...installs.notes,
      ...notesIfPaused(observed.cluster, installs.removals.filter(isUsers)),
      ...notes,
    ],
  };
  return { plan, observed, amendments, aws, planAws, steps, sweeper, half, kubernetes, dns, volumes };
}

async function dnsOwners(half: Half, installs: ReadonlyArray<Pick<Install, "dns">>): Promise<DnsOwner[]> {
  const owners = await resolveValues(
    installs.flatMap(({ dns }) => dns ?? []),
    half,
  );
  return [...new Map(owners.map((owner) => [JSON.stringify(owner), owner])).values()];
}

function refuseOtherCluster(design: Design, { state, cluster }: Observed): void {
  const applied = clusterOfState(state);
  if (applied && applied !== clusterKey(design)) {
    throw new HawserError(
      "operation",
      `This spec's state holds ${applied}, not ${clusterKey(design)}. Put that name and region back to destroy it.`,
    );
  }
  if (!design.controlPlane && state.get(CLUSTER)) {
    throw new HawserError(
      "operation",
      "This spec made its cluster, so destroy would delete it. If you mean that, remove `existing: true`.",
    );
  }
  if (design.controlPlane && cluster && state.isEmpty) {
    throw new HawserError(
      "operation",
      `The cluster ${design.name} exists, but this spec did not make it, so it is left alone.`,
    );
  }
}

/** Returns what is left for the user to know. */
async function takeStep(run: Run, design: Design, teardown: Teardown, step: TeardownStep): Promise<string[]> {
  const { observed, aws, sweeper, half, volumes } = teardown;
  const { balanced, installs } = teardown.kubernetes;
  const { state, kube } = observed;
  const owner = ownerInState(state);
  const destroy = async (): Promise<void> => {
    const isStale = teardown.steps.some(({ kind }) => kind === "module");
    const { needsApply, changes } = isStale ? await inStep(run.emit, "Plan the rest", teardown.planAws) : aws;
    if (needsApply) await applySavedPlan(run, changes);
  };
  switch (step.kind) {
    case "load-balancers":
      return inStep(run.emit, "Load balancers", () => deleteBalancedObjects(half, balanced)).then(() => []);
    case "uninstall": {
      const claims = installs.removals.filter(({ name }) => step.waves.flat().includes(name));
      return uninstall(half, claims, installs, half.design.controlPlane !== undefined);
    }
    case "module":
      return removeModule(run, design).then(() => []);
    case "dns-records":
      return (await Promise.all(teardown.dns.map((dns) => removeRecords(run, dns)))).flat();
    case "drain": {
      const groups = groupsInState(state).filter(({ name, eksName }) => !eksName && step.groups.includes(name));
      return drainGroups(run, observed, groups).then(() => []);
    }
    case "remove-objects":
      return kube && owner ? applyKubernetes(kube, { owner, objects: [] }, run.emit, installs.peers) : [];
    case "destroy":
      return sweeper ? sweeper.during(destroy) : destroy().then(() => []);
    case "remove-entries":
      return removeEntries(run, step.principals).then(() => []);
    case "volumes":
      for (const VolumeId of volumes) await unlessNotFound((await run.aws.ec2()).deleteVolume({ VolumeId }));
      return [];
  }
}
