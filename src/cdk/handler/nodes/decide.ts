// What to do about one instance of a self-managed group, from how things stand now. Nothing is remembered between looks.
import { MINUTES_FOR_SUCCESSOR } from "../../../values/custom-resource.ts";

export interface Member {
  readonly id: string;
  /** Auto Scaling's, such as `InService` or `Terminating:Wait`. */
  readonly state: string;
  readonly isReady: boolean;
  /** Its node had registered before the notice, and so is nobody's successor. */
  readonly isOld: boolean;
}

export interface Look {
  /** Undefined if the group no longer has it. */
  readonly instance: Member | undefined;
  readonly others: readonly Member[];
  readonly desired: number;
  readonly secondsSinceNotice: number;
}

export type AtLaunch = "wait" | "done" | "SUCCESS" | "FAILURE";

/** Whether to give CloudFormation a new instance's signal, and which. */
export function atLaunch(look: Look, stackStatus: string | undefined, secondsToJoin: number): AtLaunch {
  const { instance, others, secondsSinceNotice } = look;
  const isRollback = stackStatus === "UPDATE_ROLLBACK_IN_PROGRESS";
  const isAwaited = isRollback || stackStatus === "CREATE_IN_PROGRESS" || stackStatus === "UPDATE_IN_PROGRESS";
  if (!isAwaited || !instance || instance.state.startsWith("Terminat")) return "done";
  if (!instance.isReady) return secondsSinceNotice > secondsToJoin ? "FAILURE" : "wait";
  // CloudFormation does not wait for a drain, and would start on the next node. A rollback must not be held up.
  const isDraining = others.some(({ state }) => state === "Terminating:Wait");
  return instance.state !== "InService" || (isDraining && !isRollback) ? "wait" : "SUCCESS";
}

/** Whether a node that is to go, and still has pods, may be drained yet. */
export function mayDrain({ others, desired, secondsSinceNotice }: Look): boolean {
  // An old node that is sick stands for itself: the roll may be its cure.
  const standing = others.filter(
    ({ state, isReady, isOld }) => /^(InService|Pending)/.test(state) && (isReady || isOld),
  );
  return standing.length >= desired || secondsSinceNotice > MINUTES_FOR_SUCCESSOR * 60;
}
