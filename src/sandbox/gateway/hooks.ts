import type { World } from "../daemon/world.ts";
import type { Call } from "./call.ts";
import { AwsError } from "./errors.ts";

/** Sees each signed call before it is served, and refuses it by throwing an `AwsError`. */
export type GatewayHook = (world: World, call: Call) => void | Promise<void>;

function count({ calls }: World, { service, action }: Call): void {
  const name = `${service}:${action}`;
  calls.set(name, (calls.get(name) ?? 0) + 1);
}

function throttled(service: string): AwsError {
  if (service === "ec2") return new AwsError(503, "RequestLimitExceeded", "Request limit exceeded.");
  if (service === "s3") return new AwsError(503, "SlowDown", "Please reduce your request rate.");
  if (service === "eks") return new AwsError(429, "TooManyRequestsException", "Too Many Requests");
  return new AwsError(400, "ThrottlingException", "Rate exceeded");
}

function injectFaults({ calls, faults }: World, { service, action }: Call): void {
  const number = [...calls.values()].reduce((sum, each) => sum + each, 0);
  if (faults.throttleEvery && number % faults.throttleEvery === 0) throw throttled(service);
  // Offset by one, so that equal periods give both kinds of fault.
  if (faults.failEvery && (number + 1) % faults.failEvery === 0)
    throw new AwsError(500, "InternalFailure", "An internal error has occurred");
  const refusal = faults.refuse?.[`${service}:${action}`] ?? faults.refuse?.["*"];
  if (refusal) throw new AwsError(403, refusal, `The sandbox was told to answer ${service}:${action} with ${refusal}.`);
}

export const GATEWAY_HOOKS: readonly GatewayHook[] = [count, injectFaults];
