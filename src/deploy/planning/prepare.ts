import { isWaived } from "../../checks/index.ts";
import type { AttributeChange } from "../../clients/engine/plan-details.ts";
import type { Design } from "../../design/design.ts";
import { checkInProject } from "../../doctor/check-spec.ts";
import { refuseWhatEksLacks } from "../../lookups/offers.ts";
import { refreshLock } from "../../lookups/refresh-lock.ts";
import { designProject } from "../../project/design-project.ts";
import { completeLock, writeLock } from "../../project/lock-file.ts";
import { waiversOf } from "../../project/waivers.ts";
import { CLUSTER } from "../../render/addresses.ts";
import type { Lock } from "../../spec/lock.ts";
import { stopOnError } from "../../values/check-error.ts";
import { inStep } from "../../values/events.ts";
import type { Finding } from "../../values/finding.ts";
import { type Amendments, describeAmendments, storeDraft } from "../recovery/draft.ts";
import { settleUnfinished } from "../recovery/taints.ts";
import type { Run, RunOptions } from "../run.ts";
import { type AwsPlan, dataNotes, describeAwsChanges, planAws, visible } from "./aws-half.ts";
import { chargesOf } from "./charges.ts";
import { destructiveFindings } from "./destructive.ts";
import { refuseOtherAccount, refuseWrongCluster, transitionFindings } from "./guards.ts";
import { type KubernetesPlan, planKubernetes } from "./kubernetes-half.ts";
import { describeNodeWork, type NodeWork, planNodeWork } from "./node-work.ts";
import { type Observed, observe } from "./observed.ts";
import { gravestFirst, type Plan } from "./plan-model.ts";

export interface PlanOptions extends RunOptions {
  /** Look up the newest images and add-on versions, and the next Kubernetes minor if the spec names none. */
  readonly upgrade?: boolean;
  /** The addresses of a cluster, file system or key that may be replaced or deleted. */
  readonly allowReplace?: readonly string[];
  /** Delete the file system of a class that leaves the spec. @default false: it is kept */
  readonly deleteData?: boolean;
  /** Findings to waive, besides the spec's own, as `RULE` or `RULE:SUBJECT`. */
  readonly ignore?: readonly string[];
}

interface Checked {
  readonly design: Design;
  readonly lock: Lock;
  readonly observed: Observed;
  readonly amendments: Amendments;
  readonly findings: readonly Finding[];
}

/** A plan, and all that applying it needs. */
export interface Prepared extends Omit<Checked, "findings"> {
  readonly plan: Plan;
  readonly aws: AwsPlan;
  readonly nodeWork: NodeWork;
  readonly kubernetes: KubernetesPlan;
}

export async function openState(run: Run, design: Design, upgrade = false): Promise<Observed> {
  await run.workspace.open(design, { upgrade, emit: run.emit, signal: run.signal });
  const observed = await observe(run);
  await refuseOtherAccount(run, observed.state);
  return observed;
}

export async function prepare(run: Run, options: PlanOptions & { readonly only?: "aws" }): Promise<Prepared> {
  const { findings, ...checked } = await inStep(run.emit, "Check", () => check(run, options));
  const { design, observed, amendments } = checked;
  return inStep(run.emit, "Plan", async () => {
    const skipped: KubernetesPlan = { changes: [] };
    // Settled one by one, so that no failure leaves the engine running.
    const reading = options.only ? Promise.resolve(skipped) : planKubernetes(run, design, observed);
    reading.catch(() => {});
    const aws = await planAws(run, design, observed, { deleteData: options.deleteData });
    const isReplaced = aws.changes.some(({ address, action }) => address === CLUSTER && action === "replace");
    const [nodeWork, details, kubernetes] = await Promise.all([
      planNodeWork(run.aws, design, observed.state, aws.changes),
      detailsOf(run, aws),
      isReplaced && !options.only ? planKubernetes(run, design, { ...observed, kube: undefined }) : reading,
    ]);
    const awsChanges = describeAwsChanges(aws, details, observed.state);
    const plan: Plan = {
      name: design.name,
      region: design.region,
      changes: gravestFirst([
        ...describeAmendments(run, amendments),
        ...awsChanges,
        ...describeNodeWork(nodeWork),
        ...kubernetes.changes,
      ]),
      charges: chargesOf(observed.state, design, new Date()),
      findings: [...destructiveFindings(run.project, aws.changes, details, options.allowReplace ?? []), ...findings],
      notes: [...amendments.notes, ...dataNotes(awsChanges), ...notesBefore(design, observed, kubernetes)],
    };
    return { ...checked, plan, aws, nodeWork, kubernetes };
  });
}

/** Until this, a run has stored no state and changed nothing that the lock held. */
export async function storeApproved(run: Run, prepared: Prepared, { deleteData }: PlanOptions): Promise<Prepared> {
  const { design, observed, lock } = prepared;
  const aws = await storeDraft(run, design, prepared, () => planAws(run, design, observed, { deleteData }));
  writeLock(run.project, lock);
  return { ...prepared, aws };
}

async function check(run: Run, options: PlanOptions): Promise<Checked> {
  const { project } = run;
  const opened = await openState(run, designProject(project), options.upgrade);
  refuseWrongCluster(run, opened);
  const amendments = { adopted: [], notes: [], failedAddons: await settleUnfinished(run, opened.state, []) };
  const observed = run.workspace.hasDraft ? await observe(run) : opened;
  const lock = await refreshLock(run, observed.state, observed.cluster, options.upgrade ?? false);
  const design = designProject(project, lock);
  const [transitions, report] = await Promise.all([
    transitionFindings(run, design, observed),
    checkInProject(project, design, { ignore: options.ignore, aws: run.aws }),
    refuseWhatEksLacks(run.aws, project, design),
  ]);
  const waived = waiversOf(project, options.ignore);
  const findings = [
    ...transitions.filter((finding) => finding.rule === "version-skew" || !isWaived(finding, waived)),
    ...report.findings,
  ];
  stopOnError(findings);
  completeLock(project, lock);
  return { design, lock, observed, amendments, findings };
}

/** It costs one more start of the provider, so it is skipped where things are only created or deleted. */
async function detailsOf({ workspace, signal }: Run, plan: AwsPlan): Promise<Map<string, AttributeChange[]>> {
  const edits = visible(plan.changes).some(({ action }) => action === "update" || action === "replace");
  return edits ? workspace.engine.details(signal) : new Map();
}

function notesBefore({ controlPlane, putOff }: Design, { cluster }: Observed, { unread }: KubernetesPlan): string[] {
  const goesPrivate =
    controlPlane?.publicAccess === false && cluster?.resourcesVpcConfig?.endpointPublicAccess !== false;
  const privateNote =
    "The endpoint will be private, so this machine must be able to reach it, from the VPC or a range in `controlPlane.allowFrom`. " +
    "If it cannot, the apply says so and keeps what it made: apply again from inside the network.";
  return [
    ...(goesPrivate ? [privateNote] : []),
    ...(unread ? [`The Kubernetes half is not in this plan. ${unread}`] : []),
    ...(putOff.length > 0 ? [`No node can run ${putOff.join(", ")} yet, so this plan puts that off.`] : []),
  ];
}
