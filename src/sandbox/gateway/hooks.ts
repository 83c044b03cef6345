import { setTimeout as sleep } from "node:timers/promises";
import { nameInArn } from "../../values/arn.ts";
import { denialOf } from "../account/rights.ts";
import type { World } from "../model/world.ts";
import { OPERATOR } from "../protocol.ts";
import { actionsOf } from "./actions.ts";
import { type Call, onlyReads } from "./call.ts";
import { AwsError, throttled } from "./errors.ts";

const POLL_PAUSE_MS = 250;

const DENIAL_CODES: Readonly<Record<string, string>> = {
  ec2: "UnauthorizedOperation",
  ...Object.fromEntries(["iam", "s3", "autoscaling", "elasticloadbalancing"].map((name) => [name, "AccessDenied"])),
};

/** Sees each signed call before it is served, and refuses it by throwing an `AwsError`. */
export type GatewayHook = (world: World, call: Call) => void | Promise<void>;

export function count({ calls }: World, { service, action }: Call): void {
  const name = `${service}:${action}`;
  calls.set(name, (calls.get(name) ?? 0) + 1);
}

/**
 * AWS's faults pass. Counted ones might not: where something else makes a period's worth of calls between two attempts,
 * such as the sweep of a destroy, every retry would fall on a fault.
 */
const MOST_FAULTS_IN_A_ROW = 3;

export function injectFaults(world: World, call: Call): void {
  const { faultsInARow } = world;
  const key = `${call.service}:${call.action} ${JSON.stringify(call.input)}`;
  const [fault, before] = [countedFault(world, call), faultsInARow.get(key) ?? 0];
  if (fault && before < MOST_FAULTS_IN_A_ROW) {
    faultsInARow.set(key, before + 1);
    throw fault;
  }
  faultsInARow.delete(key);
}

function countedFault({ calls, conditions: { throttleEvery, failEvery } }: World, call: Call): AwsError | undefined {
  const number = [...calls.values()].reduce((sum, each) => sum + each, 0);
  if (throttleEvery && number % throttleEvery === 0) return throttled(call.service);
  // Offset by one, so that equal periods give both kinds of fault.
  const fails = failEvery && (number + 1) % failEvery === 0;
  return fails ? new AwsError(500, "InternalFailure", "An internal error has occurred") : undefined;
}

export function refuseAsTold({ conditions }: World, { service, action }: Call): void {
  const refusal = conditions.refuse?.[`${service}:${action}`] ?? conditions.refuse?.["*"];
  if (refusal) throw new AwsError(403, refusal, `The sandbox was told to answer ${service}:${action} with ${refusal}.`);
}

export async function enforceRights(world: World, call: Call): Promise<void> {
  const isOperator = nameInArn(call.caller.principalArn) === OPERATOR.role;
  if (!isOperator || world.isOperatorEdited) {
    const view = await world.moto.view();
    const denials = (await actionsOf(world, view, call)).map((action) =>
      denialOf(view, call.caller, call.region, action),
    );
    const denial = denials.find(Boolean);
    if (denial) throw new AwsError(403, DENIAL_CODES[call.service] ?? "AccessDeniedException", denial);
  }
  if (call.input.RoleName === OPERATOR.role && !onlyReads(call)) world.isOperatorEdited = true;
}

const recentReads = new Map<string, { count: number; at: number }>();

/** With its sleeps off, a waiter of the provider would poll flat out and starve what it is waiting for. */
export async function paceRepeats({ habits }: World, call: Call): Promise<void> {
  if (habits.settings || !onlyReads(call) || call.service === "sts" || call.service === "s3") return;
  const now = Date.now();
  for (const [key, { at }] of recentReads) if (now - at > 2 * POLL_PAUSE_MS) recentReads.delete(key);
  const key = `${call.action} ${JSON.stringify(call.input)}`;
  const repeats = (recentReads.get(key)?.count ?? 0) + 1;
  recentReads.set(key, { count: repeats, at: now });
  if (repeats > 12) await sleep(POLL_PAUSE_MS);
}
