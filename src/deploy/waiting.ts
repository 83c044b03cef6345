import { setTimeout as sleep } from "node:timers/promises";

export interface Watching {
  readonly signal?: AbortSignal;
  readonly onProgress?: (text: string) => void;
  /** How long one wait may last, in milliseconds. Each operation has its own default. */
  readonly patience?: number;
}

/**
 * Calls `look` until it names nothing that is still awaited, and reports each new answer as progress.
 * Returns its last answer if patience runs out first.
 */
export async function waitOut(
  look: () => Promise<string | undefined>,
  { signal, onProgress, patience }: Watching & { readonly patience: number },
): Promise<string | undefined> {
  const deadline = performance.now() + patience;
  let reported: string | undefined;
  for (let pause = 250; ; pause = Math.min(pause * 1.5, 5_000)) {
    signal?.throwIfAborted();
    const awaited = await look();
    if (awaited === undefined || performance.now() >= deadline) return awaited;
    if (awaited !== reported) onProgress?.(`waiting: ${awaited}`);
    reported = awaited;
    await sleep(pause, undefined, { signal });
  }
}
