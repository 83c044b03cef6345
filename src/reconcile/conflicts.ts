import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../clients/kube/index.ts";

const ATTEMPTS = 12;

/** Repeats a read and its write while another writer gets in between: by changing, creating or deleting the object. */
export async function retryingConflicts<T>(readAndWrite: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await readAndWrite();
    } catch (error) {
      if (!hasCode(error, 404, 409) || attempt === ATTEMPTS) throw error;
      await sleep(Math.random() * 50 * attempt);
    }
  }
}
