import { lockCharts } from "../../charts/lock.ts";
import { isWaived } from "../../checks/index.ts";
import type { Design } from "../../design/design.ts";
import { checkInProject } from "../../doctor/check-spec.ts";
import { refuseWhatEksLacks } from "../../lookups/offers.ts";
import { refreshLock } from "../../lookups/refresh-lock.ts";
import { designProject } from "../../project/design-project.ts";
import { completeLock, readLock } from "../../project/lock-file.ts";
import type { Project } from "../../project/project.ts";
import { waiversOf } from "../../project/waivers.ts";
import type { Lock } from "../../spec/lock.ts";
import { stopOnError } from "../../values/check-error.ts";
import type { Finding } from "../../values/finding.ts";
import { type Amendments, draftForApply } from "../recovery/draft.ts";
import type { Run } from "../run.ts";
import { upgradeFindings } from "../status/insights.ts";
import { planAwsEarly } from "./aws-half.ts";
import { refuseWrongCluster, transitionFindings } from "./guards.ts";
import type { Observed } from "./observed.ts";
import { openState } from "./open-state.ts";
import type { PlanOptions } from "./options.ts";
import { refuseMovedRoles } from "./role-paths.ts";
import { refuseUndeclared } from "./undeclared.ts";

export interface Checked {
  readonly design: Design;
  readonly lock: Lock;
  readonly observed: Observed;
  readonly amendments: Amendments;
  readonly findings: readonly Finding[];
}

/** What is wrong with the spec itself is said before an engine or credentials are asked for. Charts wait for the lock. */
export async function checkOffline(project: Project, options: Pick<PlanOptions, "ignore">): Promise<void> {
  stopOnError((await checkInProject(project, designProject(project), { ...options, render: false })).findings);
}

/** Opens the state, completes the lock, and judges the design against the account. An error stops the run here. */
export async function checkOnline(run: Run, options: PlanOptions): Promise<Checked> {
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
