import pLimit from "p-limit";
import { HawserError } from "../values/failure.ts";
import { inWaves, type Ordered } from "../values/install.ts";

/** Few enough that the API server's fair share for one caller holds them. */
const AT_ONCE = 16;

/** A failure is thrown only once all have ended, so that no write is still under way when the caller goes on. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const inTurn = pLimit(AT_ONCE);
  const results = await Promise.allSettled(items.map((item) => inTurn(work, item)));
  return results.map((result) => {
    if (result.status === "rejected") throw result.reason;
    return result.value;
  });
}

/** Starts each as soon as those in its `after` are done. A failure holds back only what comes after it. */
export async function inOrder<T extends Ordered>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  const started = new Map<string, Promise<void>>();
  for (const item of inWaves(items).flat()) {
    const earlier = item.after.flatMap((name) => started.get(name) ?? []);
    started.set(
      item.name,
      Promise.all(earlier).then(() => work(item)),
    );
  }
  const results = await Promise.allSettled(started.values());
  const failures = [...new Set(results.flatMap((result) => (result.status === "rejected" ? [result.reason] : [])))];
  const bug = failures.find((failure) => !(failure instanceof HawserError));
  if (bug || failures.length === 1) throw bug ?? failures[0];
  if (failures.length > 1) throw new HawserError("operation", failures.map(({ message }) => message).join("\n"));
}
