import { today } from "../../clients/today.ts";
import type { Design } from "../../design/design.ts";
import { notesOnReleases } from "../../lookups/releases.ts";
import { inStep } from "../../values/events.ts";
import { type Consent, consentOf } from "../losses/index.ts";
import { pausedView } from "../pause/paused-plans.ts";
import { describeAmendments } from "../recovery/draft.ts";
import { withoutMarking } from "../recovery/take-over.ts";
import { reviewPlan } from "../review/review.ts";
import type { Run } from "../run.ts";
import { SPOT_ROLE_CHANGE } from "../spot-role.ts";
import type { Changes } from "../steps/changes.ts";
import { describeStep, type Step } from "../steps/step.ts";
import { stepsOf } from "../steps/steps-of.ts";
import { dataNotes, describeAwsChanges } from "./aws-half.ts";
import { type Planned, planBothHalves } from "./both-halves.ts";
import { chargesOf } from "./charges.ts";
import { notesOnUse } from "./charges-by-use.ts";
import { type Checked, checkOnline } from "./checking.ts";
import { notesOnCompute } from "./compute-notes.ts";
import { describeKubernetesChanges } from "./kubernetes-half.ts";
import { describeNodeWork } from "./node-work.ts";
import type { Observed } from "./observed.ts";
import type { PlanOptions } from "./options.ts";
import { gravestFirst, type Plan } from "./plan-model.ts";
import { judgePlan } from "./refusals.ts";

/** A plan, and all that applying it needs. */
export interface Prepared extends Omit<Checked, "findings">, Planned {
  readonly plan: Plan;
  readonly steps: readonly Step[];
  readonly consent: Consent;
}

export async function prepare(run: Run, options: PlanOptions): Promise<Prepared> {
  try {
    const checked = await inStep(run.emit, "Check", () => checkOnline(run, options));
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
