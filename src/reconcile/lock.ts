import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { hasCode, type Kube } from "../clients/kube/index.ts";
import { HawserError } from "../values/failure.ts";

const LEASE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", namespace: "kube-system", name: "hawser" };
const RENEW_EVERY = 3_000;
const DEAD_AFTER = 20_000;
const PATIENCE = 300_000;

/**
 * Owners share objects and rows, and whether one may be removed depends on every owner's inventory.
 * So they take turns, through a Lease that exists only while one of them is at work.
 */
export function withLock<T>(kube: Kube, owner: string, work: () => Promise<T>): Promise<T> {
  return holding(kube, LEASE, owner, work);
}

/** Installs are one owner's alone, and may take an hour, so they hold back only another run of the same spec. */
export function withOwnLock<T>(kube: Kube, owner: string, work: () => Promise<T>): Promise<T> {
  return holding(kube, { ...LEASE, name: `${LEASE.name}-${owner}` }, owner, work);
}

async function holding<T>(kube: Kube, lease: typeof LEASE, owner: string, work: () => Promise<T>): Promise<T> {
  const uid = await acquire(kube, lease, `${owner} ${randomUUID()}`);
  const ignore = (): void => {};
  const renewal = setInterval(() => {
    kube.patch(lease, { metadata: { uid }, spec: { renewTime: now() } }).catch(ignore);
  }, RENEW_EVERY);
  try {
    return await work();
  } finally {
    clearInterval(renewal);
    // Also after an interrupt. A lease that stays behind only makes the next writer wait.
    await kube.until(AbortSignal.timeout(5_000)).delete(lease, { uid }).catch(ignore);
  }
}

async function acquire(kube: Kube, lease: typeof LEASE, holderIdentity: string): Promise<string | undefined> {
  const { apiVersion, kind, ...metadata } = lease;
  const started = performance.now();
  // A holder is judged by how long its lease stands still here, since two machines' clocks may differ.
  let seen = { version: "", at: started };
  for (;;) {
    const held = await kube.get(lease);
    const { uid, resourceVersion = "" } = held?.metadata ?? {};
    const holder = (held?.spec as { holderIdentity?: string } | undefined)?.holderIdentity;
    if (holder === holderIdentity) return uid;
    if (resourceVersion !== seen.version) seen = { version: resourceVersion, at: performance.now() };
    try {
      const spec = { holderIdentity, leaseDurationSeconds: DEAD_AFTER / 1000, renewTime: now() };
      if (!held) return (await kube.create({ apiVersion, kind, metadata, spec })).metadata.uid;
      if (performance.now() - seen.at > DEAD_AFTER) await kube.delete(lease, { uid, resourceVersion });
    } catch (error) {
      if (!hasCode(error, 409)) throw error;
    }
    if (performance.now() - started > PATIENCE) {
      const name = holder?.split(" ")[0] ?? "another owner";
      throw new HawserError(
        "operation",
        `Hawser is still changing this cluster for ${name}. Try again when it is done.`,
      );
    }
    await sleep(100 + Math.random() * 200);
  }
}

/** Leases want microseconds. */
function now(): string {
  return new Date().toISOString().replace("Z", "000Z");
}
