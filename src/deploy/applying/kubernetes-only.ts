import type { Cluster } from "@aws-sdk/client-eks";
import { lockCharts } from "../../charts/lock.ts";
import { isWaived } from "../../checks/index.ts";
import { describeCluster } from "../../clients/aws/cluster.ts";
import { unlessNotFound } from "../../clients/aws/errors.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { State } from "../../clients/engine/state.ts";
import { addressOf, connectKube, type Kube } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import type { Addon } from "../../design/addons.ts";
import { notesOn } from "../../design/notes.ts";
import type { InstallsPlan } from "../../installs/plan-installs.ts";
import { connectAccount } from "../../project/account.ts";
import { designProject } from "../../project/design-project.ts";
import { readLock, writeLock } from "../../project/lock-file.ts";
import type { Project } from "../../project/project.ts";
import { stopOnError } from "../../values/check-error.ts";
import { type Emit, inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import { NOT_YET, placeholder, referencesIn } from "../../values/placeholder.ts";
import { awaitAccess, passGate } from "../gate.ts";
import type { Half } from "../installs.ts";
import { besideInstalls, install, uninstall } from "../installs.ts";
import { type Consent, consentOf, judgeLosses } from "../losses/index.ts";
import { feedsInstalls } from "../own-module/planning.ts";
import { refusePaused } from "../pause/paused-plans.ts";
import { ownerInState, previewValues, resolveValues } from "../placeholders.ts";
import { requireClusterRights } from "../planning/cluster-rights.ts";
import type { KubernetesPlan } from "../planning/kubernetes-half.ts";
import { describeKubernetesChanges, readKubernetesPlan } from "../planning/kubernetes-half.ts";
import { lockOutFindings } from "../planning/lock-out.ts";
import { NO_NODE_WORK } from "../planning/node-work.ts";
import { openState } from "../planning/open-state.ts";
import { gravestFirst, type Plan } from "../planning/plan-model.ts";
import { recover } from "../recovery/recover.ts";
import { asInterruptible, withRun } from "../run.ts";
import { describeStep } from "../steps/step.ts";
import { kubernetesSteps, removalSteps } from "../steps/steps-of.ts";
import { applyKubernetes } from "./kubernetes-pass.ts";
import type { ApplyOptions, ApplyResult } from "./options.ts";

/** Long enough for a run elsewhere to make the network and the control plane. */
const MINUTES_FOR_AWS = 30;

/** Needs no engine for a cluster of the spec's own, and takes no lock, so it can run beside an apply of the AWS half. */
export function applyOnlyKubernetes(project: Project, options: ApplyOptions): Promise<ApplyResult> {
  const { signal, onEvent: emit = (): void => {} } = options;
  return asInterruptible(signal, async () => {
    const { name, existing } = project.spec;
    const aws = await connectAccount(project, options.profile);
    const state = existing || feedsInstalls(designProject(project)) ? await stateFor(project, options) : undefined;
    const cluster = await activeCluster(aws, name, emit, signal);
    refusePaused(cluster);
    const kube = connectKube(aws, addressOf(cluster)).until(signal);
    await awaitAccess(kube, signal, cluster);
    const old = readLock(project);
    const wanted = { ...old, kubernetes: cluster.version, ...(options.upgrade && { charts: undefined }) };
    const lock = await lockCharts(project, wanted, { kube: options.upgrade ? undefined : kube, signal });
    const design = designProject(project, lock);
    const consent = consentOf(project, options);
    const half = {
      project,
      aws,
      emit,
      signal,
      design,
      cluster,
      state,
      kube,
      deleteData: options.deleteData,
      losses: consent.losses,
    };
    const planned = await readKubernetesPlan(half);
    const plan = await planOf(half, kube, planned, consent);
    if (!(await options.approve(plan))) return { plan, applied: false, notes: [] };
    if (lock.charts || old.charts) writeLock(project, { ...readLock(project), charts: lock.charts });
    return { plan, applied: true, notes: await takeSteps(half, kube, planned.installs) };
  });
}

async function takeSteps(half: Half, kube: Kube, installs: InstallsPlan): Promise<string[]> {
  const { design, emit, signal } = half;
  const removed = installs.removals.length > 0 ? await uninstall(half, installs.removals, installs) : [];
  const gate = design.gate && (await resolveValues(design.gate, half));
  if (gate) await inStep(emit, "What nodes need in Kubernetes", () => passGate(kube, gate, MINUTES_FOR_AWS, signal));
  // The state was read once, so waiting would not bring an output that it lacks.
  await resolveValues(
    referencesIn(design.installs)
      .filter(({ kind }) => kind === "module_output")
      .map(placeholder),
    half,
  );
  const isComplete = async (): Promise<boolean> =>
    !JSON.stringify(await previewValues([design.kubernetes, design.installs], half)).includes(NOT_YET);
  if (!(await waitFor(isComplete, MINUTES_FOR_AWS, signal)))
    throw new HawserError("operation", "A file system that this half needs does not exist. Apply the AWS half first.");
  const wanted = await resolveValues(design.kubernetes, half);
  // Add-ons that come after the nodes need their patches too.
  if (wanted.patches?.length)
    await inStep(emit, "Proxy settings of add-ons", () => passGate(kube, wanted, MINUTES_FOR_AWS, signal));
  const left = await applyKubernetes(kube, wanted, emit, besideInstalls(design, installs));
  if (design.installs.some(({ minutes }) => minutes > 0)) await awaitAddons(half);
  const installed = design.installs.length > 0 ? (await install(half, installs, async () => {})).notes : [];
  return [...(await resolveValues(notesOn(design), half)), ...removed, ...left, ...installed];
}

/** The run that applies the AWS half may still be making them, and a controller that is starting refuses their Services. */
async function awaitAddons({ aws, design, emit, signal }: Half): Promise<void> {
  const eks = await aws.eks();
  const isMade = async ({ name: addonName }: Addon): Promise<boolean> => {
    const found = await unlessNotFound(eks.describeAddon({ clusterName: design.name, addonName }));
    return found !== undefined && found.addon?.status !== "CREATING";
  };
  const areMade = async (): Promise<boolean> => (await Promise.all(design.addons.map(isMade))).every(Boolean);
  if (
    (await areMade()) ||
    (await inStep(emit, "Wait for the add-ons", () => waitFor(areMade, MINUTES_FOR_AWS, signal)))
  )
    return;
  throw new HawserError(
    "operation",
    "The cluster lacks add-ons that must precede its charts. Apply the AWS half first.",
  );
}

async function planOf(
  half: Half,
  kube: Kube,
  { kubernetes, installs }: KubernetesPlan,
  consent: Consent,
): Promise<Plan> {
  const { design, state = new State() } = half;
  const proposal = { design, state, aws: [], details: new Map(), nodeWork: NO_NODE_WORK, kubernetes };
  const lockOut = await lockOutFindings(half, design.access, { state, kube });
  const { findings, notes } = await judgeLosses(half, kube, proposal, consent);
  stopOnError([...lockOut.filter((finding) => !isWaived(finding, consent.waivers)), ...installs.findings, ...findings]);
  await requireClusterRights(kube, proposal);
  const changes = gravestFirst(describeKubernetesChanges(kubernetes));
  const steps = [...removalSteps({ installs }), ...kubernetesSteps(design, { installs })].map(describeStep);
  return {
    name: design.name,
    region: design.region,
    changes,
    steps,
    charges: [],
    findings,
    notes: [...installs.notes, ...notes],
  };
}

async function stateFor(project: Project, options: ApplyOptions): Promise<State> {
  const state = await withRun(project, "apply", options, async (run) => {
    const opened = await openState(run, designProject(project));
    if (project.spec.existing && !ownerInState(opened.state)) await recover(run, opened, false);
    return run.workspace.state();
  });
  if (!project.spec.existing || ownerInState(state)) return state;
  throw new HawserError(
    "operation",
    "For an existing cluster only the state tells which objects are this spec's. Apply the AWS half first.",
  );
}

async function activeCluster(aws: Aws, name: string, emit: Emit, signal: AbortSignal | undefined): Promise<Cluster> {
  const active = async (): Promise<Cluster | undefined> => {
    const cluster = await describeCluster(aws, name);
    return cluster?.status === "ACTIVE" || cluster?.status === "UPDATING" ? cluster : undefined;
  };
  const cluster =
    (await active()) ??
    (await inStep(emit, `Wait for the cluster ${name}`, () => waitFor(active, MINUTES_FOR_AWS, signal)));
  if (cluster) return cluster;
  throw new HawserError("operation", `There is no active cluster ${name} in ${aws.region}. Apply the AWS half first.`);
}
