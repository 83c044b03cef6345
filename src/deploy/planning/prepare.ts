import { lockCharts } from "../../charts/lock.ts";
import { isWaived } from "../../checks/index.ts";
import { today } from "../../clients/today.ts";
import type { Design } from "../../design/design.ts";
import { checkInProject } from "../../doctor/check-spec.ts";
import { refuseWhatEksLacks } from "../../lookups/offers.ts";
import { refreshLock } from "../../lookups/refresh-lock.ts";
import { notesOnReleases } from "../../lookups/releases.ts";
import { designProject } from "../../project/design-project.ts";
import { completeLock, readLock, writeLock } from "../../project/lock-file.ts";
import { waiversOf } from "../../project/waivers.ts";
import type { Lock } from "../../spec/lock.ts";
import { stopOnError } from "../../values/check-error.ts";
import { inStep } from "../../values/events.ts";
import type { Finding } from "../../values/finding.ts";
import { type Consent, consentOf } from "../losses/index.ts";
import { pausedView } from "../pause/paused-plans.ts";
import { type Amendments, describeAmendments, draftForApply, storeDraft } from "../recovery/draft.ts";
import { withoutMarking } from "../recovery/take-over.ts";
import { reviewPlan } from "../review/review.ts";
import type { Run } from "../run.ts";
import { SPOT_ROLE_CHANGE } from "../spot-role.ts";
import { upgradeFindings } from "../status/insights.ts";
import type { Changes } from "../steps/changes.ts";
import { describeStep, type Step } from "../steps/step.ts";
import { stepsOf } from "../steps/steps-of.ts";
import { dataNotes, describeAwsChanges, planAws, planAwsEarly } from "./aws-half.ts";
import { type Planned, planBothHalves } from "./both-halves.ts";
import { chargesOf } from "./charges.ts";
import { notesOnUse } from "./charges-by-use.ts";
import { notesOnCompute } from "./compute-notes.ts";
import { refuseOtherAccount, refuseWrongCluster, transitionFindings } from "./guards.ts";
import { describeKubernetesChanges } from "./kubernetes-half.ts";
import { describeNodeWork } from "./node-work.ts";
import { type Observed, observe } from "./observed.ts";
import type { PlanOptions } from "./options.ts";
import { gravestFirst, type Plan } from "./plan-model.ts";
import { judgePlan } from "./refusals.ts";
import { refuseMovedRoles } from "./role-paths.ts";
import { refuseUndeclared } from "./undeclared.ts";

interface Checked {
  readonly design: Design;
  readonly lock: Lock;
  readonly observed: Observed;
  readonly amendments: Amendments;
  readonly findings: readonly Finding[];
}

/** A plan, and all that applying it needs. */
export interface Prepared extends Omit<Checked, "findings">, Planned {
  readonly plan: Plan;
  readonly steps: readonly Step[];
  readonly consent: Consent;
}

export async function openState(run: Run, design: Design, upgrade = false): Promise<Observed> {
  await run.workspace.open(design, { upgrade, emit: run.emit, signal: run.signal });
  const observed = await observe(run);
  await refuseOtherAccount(run, observed.state);
  return observed;
}

export async function prepare(run: Run, options: PlanOptions): Promise<Prepared> {
  try {
    const checked = await inStep(run.emit, "Check", () => check(run, options));
    return await inStep(run.emit, "Plan", () => planChecked(run, checked, options));
  } finally {
    await run.workspace.dropEarlyPlan();
  }
}

async function planChecked(run: Run, { findings, ...checked }: Checked, options: PlanOptions): Promise<Prepared> {
  const { observed, amendments } = checked;
  const paused = await pausedView(checked.design, observed);
  const design = paused?.design ?? checked.design;
  const consent = consentOf(run.project, options);
  const planned = await planBothHalves(run, design, observed, paused ? { ...options, only: "aws" } : options);
  const { aws, changes } = planned;
  const [judged, { edits, highlights, cost }] = await Promise.all([
    judgePlan(run, design, observed, planned, consent),
    reviewPlan(run, design, observed, planned),
  ]);
  const steps = stepsOf(design, observed, changes);
  const awsChanges = describeAwsChanges(aws, edits, observed.state);
  const plan: Plan = {
    name: design.name,
    region: design.region,
    highlights,
    cost,
    changes: gravestFirst([
      ...withoutMarking([...describeAmendments(run, amendments), ...awsChanges]),
      ...(changes.lacksSpotRole ? [SPOT_ROLE_CHANGE] : []),
      ...describeNodeWork(changes.nodeWork),
      ...describeKubernetesChanges(changes.kubernetes),
    ]),
    steps: steps.map(describeStep),
    ...(changes.unread && { unread: changes.unread.message }),
    ...(paused && { unread: paused.unread }),
    charges: chargesOf(observed.state, design, today()),
    findings: [...judged.findings, ...findings],
    notes: [
      ...(paused ? [paused.unread] : []),
      ...amendments.notes,
      ...dataNotes(awsChanges),
      ...notesOnUse(observed.state, design),
      ...judged.notes,
      ...notesBefore(design, observed, changes),
    ],
  };
  return { ...checked, ...planned, plan, steps, consent };
}

/** Until this, a run has stored no state and changed nothing that the lock held. */
export async function storeApproved(run: Run, prepared: Prepared): Promise<Prepared> {
  const { design, observed, lock, request } = prepared;
  const aws = await storeDraft(run, design, prepared, () => planAws(run, design, observed, request));
  writeLock(run.project, lock);
  return { ...prepared, aws };
}

async function check(run: Run, options: PlanOptions): Promise<Checked> {
  const { project } = run;
  const asLocked = designProject(project);
  const opened = await openState(run, asLocked, options.upgrade);
  refuseUndeclared(asLocked, opened.state, run.workspace.engine.command, options.allowReplace);
  await planAwsEarly(run, asLocked, opened, options);
  const { observed, amendments } = await draftForApply(run, opened);
  refuseWrongCluster(run, observed);
  const lock = await wholeLock(run, observed, options);
  const design = designProject(project, lock);
  refuseMovedRoles(project, design, observed.state);
  const [transitions, blockers, report] = await Promise.all([
    transitionFindings(run, design, observed),
    upgradeFindings(run.aws, design, observed.cluster),
    checkInProject(project, design, { ignore: options.ignore, aws: run.aws, render: !options.only }),
    refuseWhatEksLacks(run.aws, project, design),
  ]);
  const waived = waiversOf(project, options.ignore);
  const findings = [
    ...transitions.filter((finding) => finding.rule === "version-skew" || !isWaived(finding, waived)),
    ...blockers.filter((finding) => !isWaived(finding, waived)),
    ...report.findings,
  ];
  stopOnError(findings);
  completeLock(project, lock);
  return { design, lock, observed, amendments, findings };
}

async function wholeLock(
  run: Run,
  { state, cluster, kube }: Observed,
  { upgrade = false, only }: PlanOptions,
): Promise<Lock> {
  const { project, signal } = run;
  const [lock, { charts }] = [await refreshLock(run, state, cluster, upgrade), readLock(project)];
  if (only) return { ...lock, charts };
  return upgrade ? lockCharts(project, lock, { signal }) : lockCharts(project, { ...lock, charts }, { kube, signal });
}

function notesBefore(design: Design, { cluster }: Observed, changes: Changes): string[] {
  const { details, only } = changes;
  const { controlPlane, putOff } = design;
  const goesPrivate =
    controlPlane?.publicAccess === false && cluster?.resourcesVpcConfig?.endpointPublicAccess !== false;
  const privateNote =
    "The endpoint will be private, so this machine must be able to reach it, from the VPC or a range in `controlPlane.allowFrom`. " +
    "If it cannot, the apply says so and keeps what it made: apply again from inside the network.";
  return [
    ...(goesPrivate ? [privateNote] : []),
    ...(only ? ["The Kubernetes half is not in this plan."] : []),
    ...notesOnReleases(design, details),
    ...(cluster ? notesOnCompute(design, changes) : []),
    ...(putOff.length > 0 ? [`No node can run ${putOff.join(", ")} yet, so this plan puts that off.`] : []),
  ];
}
