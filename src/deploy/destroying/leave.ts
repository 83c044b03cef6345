import type { PlannedChange } from "../../clients/engine/engine.ts";
import { type Design, design as designOf } from "../../design/design.ts";
import { groupsInState } from "../../lookups/live-groups.ts";
import type { Change } from "../../reconcile/index.ts";
import { stopOnError } from "../../values/check-error.ts";
import { type Judgement, judgeLosses, NO_LOSSES } from "../losses/index.ts";
import { requireClusterRights } from "../planning/cluster-rights.ts";
import { NO_NODE_WORK } from "../planning/node-work.ts";
import type { Observed } from "../planning/observed.ts";
import { requireRights } from "../planning/rights.ts";
import type { Run } from "../run.ts";
import { judgeObstacles } from "./obstacles.ts";
import type { Sweeper } from "./sweep.ts";

export interface Removal {
  readonly aws: readonly PlannedChange[];
  readonly objects: readonly Change[];
  /** Absent where the cluster is not this spec's. */
  readonly sweeper: Sweeper | undefined;
  readonly losses: readonly string[];
  /** IAM actions of Hawser's own. */
  readonly also: readonly string[];
}

/** Throws if the destroy could not finish, or would harm what stays. Returns notes for its plan. */
export async function requireLeave(run: Run, design: Design, observed: Observed, removal: Removal): Promise<string[]> {
  const { aws: changes, sweeper, losses, also } = removal;
  const { findings, notes } = sweeper
    ? await judgeObstacles(run, observed, sweeper.scope, losses)
    : await judgeLeaving(run, design, observed, removal);
  stopOnError(findings);
  return [...notes, ...(await requireRights(run, { design, state: observed.state, changes, also }))];
}

/** To a cluster that stays, a destroy is the apply of a spec that adds nothing. */
async function judgeLeaving(
  run: Run,
  { name, region, controlPlane }: Design,
  { state, kube }: Observed,
  { aws, objects, losses }: Removal,
): Promise<Judgement> {
  if (controlPlane || !kube || state.isEmpty) return NO_LOSSES;
  const design = designOf({ name, region, existing: true });
  const nodeWork = { ...NO_NODE_WORK, drains: groupsInState(state).filter(({ eksName }) => !eksName) };
  const proposal = { design, state, aws, details: new Map(), nodeWork, kubernetes: objects };
  await requireClusterRights(kube, proposal);
  return judgeLosses(run, kube, proposal, { losses, waivers: run.project.spec.ignore ?? [] });
}
