import type { Cluster } from "@aws-sdk/client-eks";
import { isWaived } from "../../checks/index.ts";
import { describeCluster } from "../../clients/aws/cluster.ts";
import type { Aws } from "../../clients/aws/session.ts";
import { State } from "../../clients/engine/state.ts";
import { addressOf, connectKube, type Kube } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import { notesOn } from "../../design/notes.ts";
import { connectAccount } from "../../project/account.ts";
import { designProject } from "../../project/design-project.ts";
import { readLock } from "../../project/lock-file.ts";
import type { Project } from "../../project/project.ts";
import { planState } from "../../reconcile/index.ts";
import { stopOnError } from "../../values/check-error.ts";
import { type Emit, inStep } from "../../values/events.ts";
import { HawserError } from "../../values/failure.ts";
import type { WantedState } from "../../values/wanted-state.ts";
import type { ApplyOptions, ApplyResult } from "../apply.ts";
import { awaitAccess, passGate } from "../gate.ts";
import { type Consent, consentOf, judgeLosses } from "../losses/index.ts";
import type { Proposal } from "../losses/proposal.ts";
import { NOT_YET, ownerInState, previewValues, resolveValues } from "../placeholders.ts";
import { requireClusterRights } from "../planning/cluster-rights.ts";
import { describeKubernetesChanges } from "../planning/kubernetes-half.ts";
import { lockOutFindings } from "../planning/lock-out.ts";
import { NO_NODE_WORK } from "../planning/node-work.ts";
import { gravestFirst, type Plan } from "../planning/plan-model.ts";
import { openState } from "../planning/prepare.ts";
import { recover } from "../recovery/recover.ts";
import { asInterruptible, withRun } from "../run.ts";
import { describeStep } from "../steps/step.ts";
import { applyKubernetes } from "./kubernetes-pass.ts";

/** Long enough for a run elsewhere to make the network and the control plane. */
const MINUTES_FOR_AWS = 30;

/** Needs no engine for a cluster of the spec's own, and takes no lock, so it can run beside an apply of the AWS half. */
export function applyOnlyKubernetes(project: Project, options: ApplyOptions): Promise<ApplyResult> {
  const { signal, onEvent: emit = (): void => {} } = options;
  return asInterruptible(signal, async () => {
    const { name, existing } = project.spec;
    const aws = await connectAccount(project, options.profile);
    const state = existing ? await stateWithOwner(project, options) : undefined;
    const cluster = await activeCluster(aws, name, emit, signal);
    const design = designProject(project, { ...readLock(project), kubernetes: cluster.version });
    const sources = { aws, design, cluster, state, project };
    const fill = <T>(value: T): Promise<T> => resolveValues(value, sources);
    const preview = (): Promise<WantedState> => previewValues(design.kubernetes, sources);
    const kube = connectKube(aws, addressOf(cluster)).until(signal);
    await awaitAccess(kube, signal, cluster);
    const kubernetes = await planState(kube, await preview());
    const proposal = {
      design,
      state: state ?? new State(),
      aws: [],
      details: new Map(),
      nodeWork: NO_NODE_WORK,
      kubernetes,
    };
    const plan = await planOf({ project, aws }, kube, proposal, consentOf(project, options));
    if (!(await options.approve(plan))) return { plan, applied: false, notes: [] };
    const gate = design.gate && (await fill(design.gate));
    if (gate) await inStep(emit, "What nodes need in Kubernetes", () => passGate(kube, gate, MINUTES_FOR_AWS, signal));
    const complete = async () => preview().then((wanted) => !JSON.stringify(wanted).includes(NOT_YET) && wanted);
    const wanted = await waitFor(complete, MINUTES_FOR_AWS, signal);
    if (!wanted)
      throw new HawserError("operation", "A file system that a class needs does not exist. Apply the AWS half first.");
    // Add-ons that come after the nodes need their patches too.
    if (wanted.patches?.length)
      await inStep(emit, "Proxy settings of add-ons", () => passGate(kube, wanted, MINUTES_FOR_AWS, signal));
    const left = await applyKubernetes(kube, wanted, emit);
    return { plan, applied: true, notes: [...(await fill(notesOn(design))), ...left] };
  });
}

async function planOf(
  account: { readonly project: Project; readonly aws: Aws },
  kube: Kube,
  proposal: Proposal,
  consent: Consent,
): Promise<Plan> {
  const { design, state, kubernetes } = proposal;
  const lockOut = await lockOutFindings(account, design.access, { state, kube });
  const { findings, notes } = await judgeLosses(account, kube, proposal, consent);
  stopOnError([...lockOut.filter((finding) => !isWaived(finding, consent.waivers)), ...findings]);
  await requireClusterRights(kube, proposal);
  const changes = gravestFirst(describeKubernetesChanges(kubernetes));
  const steps = [describeStep({ kind: "kubernetes" })];
  return { name: design.name, region: design.region, changes, steps, charges: [], findings, notes };
}

async function stateWithOwner(project: Project, options: ApplyOptions): Promise<State> {
  const state = await withRun(project, "apply", options, async (run) => {
    const opened = await openState(run, designProject(project));
    if (!ownerInState(opened.state)) await recover(run, opened, false);
    return run.workspace.state();
  });
  if (ownerInState(state)) return state;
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
