import { setTimeout as sleep } from "node:timers/promises";
import { isThrottled } from "./errors.ts";

/** Ten a second: the lowest rate that AWS publishes for a regional service's reads, Elastic Load Balancing's. */
const GAP_MS = 100;

/** A bucket that has been left alone for this long has room again. */
const REST_MS = 5000;

/**
 * Spaces out the calls of an action once AWS has throttled it. The SDK delays only the call that was refused, while
 * the others go on emptying a bucket that the whole account shares. Most rates are not published, so none is presumed.
 */
export class Pace {
  private readonly lastTurns = new Map<string, number>();

  async attempt<T>(action: string, call: () => Promise<T>): Promise<T> {
    const pause = this.takeTurn(action);
    if (pause > 0) await sleep(pause);
    try {
      return await call();
    } catch (error) {
      if (isThrottled(error) && !this.lastTurns.has(action)) this.lastTurns.set(action, Date.now());
      throw error;
    }
  }

  /** Returns how long the caller must wait for it. */
  private takeTurn(action: string): number {
    const [last, now] = [this.lastTurns.get(action), Date.now()];
    if (last === undefined || now - last > REST_MS) {
      this.lastTurns.delete(action);
      return 0;
    }
    const turn = Math.max(last + GAP_MS, now);
    this.lastTurns.set(action, turn);
    return turn - now;
  }
}
