import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { check, lock } from "proper-lockfile";

/** A file may have to wait for all the others. */
export const LONGEST_WAIT = 3_600_000;

const TURN = join(tmpdir(), "hawser-tests-sandbox");
const HOLDING = { realpath: false, stale: 120_000 };
const POLL_MS = 500;
/** Any file that waits would have taken its turn by then. */
const QUIET_POLLS = 10;

/**
 * Waits until no other test file on this machine has a sandbox, since one fills two cores. The tests that need none go on
 * beside it. Returns the function that ends the turn.
 */
export function takeTurn() {
  return lock(TURN, { ...HOLDING, retries: { retries: LONGEST_WAIT / POLL_MS, minTimeout: POLL_MS, factor: 1 } });
}

/** For the one file that keeps both cores busy. The others leave one idle, so they go first, beside the unit tests. */
export async function takeLastTurn() {
  for (let quiet = 0; quiet < QUIET_POLLS; quiet = (await check(TURN, HOLDING)) ? 0 : quiet + 1) await sleep(POLL_MS);
  return takeTurn();
}
