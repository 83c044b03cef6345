import { waitFor } from "../../../clients/wait.ts";
import { LAUNCHING } from "../../../values/custom-resource.ts";
import { messageOf } from "../../../values/failure.ts";
import { deadlineOf, type LambdaContext, log } from "../lambda.ts";
import { type Notice, Tender } from "./tender.ts";

interface QueueEvent {
  readonly Records: ReadonlyArray<{ readonly messageId: string; readonly body: string }>;
}

interface QueueAnswer {
  /** The queue hands these over again, which is how a wait outlasts one call of the function. */
  readonly batchItemFailures: ReadonlyArray<{ readonly itemIdentifier: string }>;
}

const SECONDS_TO_ANSWER = 10;

/** Serves the lifecycle hooks of self-managed groups: it vouches for each new node, and drains each old one. */
export async function nodes({ Records }: QueueEvent, context: LambdaContext): Promise<QueueAnswer> {
  const signal = deadlineOf(context, SECONDS_TO_ANSWER);
  const unfinished = await Promise.all(
    Records.map(async ({ messageId, body }) => ((await finish(body, signal)) ? [] : [{ itemIdentifier: messageId }])),
  );
  return { batchItemFailures: unfinished.flat() };
}

async function finish(body: string, signal: AbortSignal): Promise<boolean> {
  try {
    const notice = JSON.parse(body) as Notice;
    // Auto Scaling tries a new hook with a message of another kind.
    if (!notice.LifecycleTransition) return true;
    const tender = await Tender.of(notice, signal);
    const step = (): Promise<boolean> => (notice.LifecycleTransition === LAUNCHING ? tender.vouch() : tender.drain());
    return (await waitFor(step, Number.POSITIVE_INFINITY, signal)) === true;
  } catch (error) {
    const isOutOfTime = error === signal.reason || (error as Error).cause === signal.reason;
    if (!signal.aborted || !isOutOfTime) log(messageOf(error));
    return false;
  }
}
