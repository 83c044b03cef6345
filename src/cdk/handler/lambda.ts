import { setTimeout as sleep } from "node:timers/promises";
import { type AwsIdentity, findIdentity } from "../../clients/aws/identity.ts";
import { RequestHandler } from "../../clients/aws/request-handler.ts";
import type { Environment } from "../../values/environment.ts";

export interface LambdaContext {
  getRemainingTimeInMillis(): number;
}

/** Fires in time for the function to give its answer. */
export function deadlineOf(context: LambdaContext, secondsToAnswer: number): AbortSignal {
  return AbortSignal.timeout(Math.max(0, context.getRemainingTimeInMillis() - secondsToAnswer * 1000));
}

export type ClientSettings = AwsIdentity & { readonly requestHandler: RequestHandler; readonly maxAttempts: number };

/** The functions make their own clients, since a session would bring every service's into the bundle. */
export async function clientSettings(env: Environment): Promise<ClientSettings> {
  return { ...(await findIdentity({ env })), requestHandler: new RequestHandler(env), maxAttempts: 8 };
}

/** A role's policy and its access entry are made seconds before the first call, and take a while to be in force. */
const PATIENCE = 120_000;

export async function patiently<T>(
  call: () => Promise<T>,
  mayPass: (error: unknown) => boolean,
  signal: AbortSignal,
): Promise<T> {
  const started = Date.now();
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!mayPass(error) || Date.now() - started > PATIENCE) throw error;
      // Out of time, the refusal says more than the timeout would.
      await sleep(2_000, undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
}

export function log(line: string): void {
  process.stdout.write(`${line}\n`);
}
