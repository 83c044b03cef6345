import { setTimeout as sleep } from "node:timers/promises";

const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 5000;

/** Asks, ever less often, until the answer is truthy. Undefined if the time runs out first. */
export async function waitFor<T>(
  ask: () => Promise<T | undefined | false>,
  minutes: number,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const deadline = Date.now() + minutes * 60_000;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.3, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) return undefined;
    await sleep(pause, undefined, { signal });
  }
}
