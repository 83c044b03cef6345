import type { PlanOptions } from "../planning/options.ts";
import type { Plan } from "../planning/plan-model.ts";
import type { Outcome } from "./take-steps.ts";

export interface ApplyOptions extends Omit<PlanOptions, "only"> {
  /** Given the plan, says whether to go ahead. It is called once, also for a plan with no changes. */
  readonly approve: (plan: Plan) => boolean | Promise<boolean>;
  /** Apply one half alone. The Kubernetes half waits for what it needs of the other, which may run elsewhere. */
  readonly only?: "aws" | "kubernetes";
  /** The path of a plan that `plan` saved. It is applied with that plan's options, or refused as stale. */
  readonly savedPlan?: string;
}

export interface ApplyResult extends Outcome {
  readonly plan: Plan;
  /** False if the plan was not approved. */
  readonly applied: boolean;
}
