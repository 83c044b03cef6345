import type { PlannedChange } from "../../clients/engine/engine.ts";
import { HawserError } from "../../values/failure.ts";
import { destroys } from "../losses/proposal.ts";
import { visible } from "./aws-half.ts";

/** A plan that is made anew may destroy nothing that the approved one did not. */
export function refuseSurprises(approved: readonly PlannedChange[], anew: readonly PlannedChange[]): void {
  const known = new Set(approved.filter(destroys).map(({ address }) => address));
  const surprise = visible(anew).find((change) => destroys(change) && !known.has(change.address));
  if (!surprise) return;
  throw new HawserError(
    "operation",
    `The engine now wants to ${surprise.action} ${surprise.address}, which was not in the plan. Run the command again to review it.`,
  );
}
