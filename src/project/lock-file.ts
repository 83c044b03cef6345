import { existsSync } from "node:fs";
import { SpecError } from "../spec/faults.ts";
import { formatFor, LOCK_FORMAT, type Lock, type LockFile, lockFileSchema } from "../spec/lock.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { LIMITS } from "../spec/source.ts";
import { isJsonObject } from "../values/json.ts";
import type { Project } from "./project.ts";
import { readText } from "./read-text.ts";
import { writeIfChanged } from "./write-files.ts";

export function clusterKey({ region, name }: Pick<ClusterSpec, "region" | "name">): string {
  return `${region}/${name}`;
}

function readLockFile(file: string): LockFile {
  if (!existsSync(file)) return { format: LOCK_FORMAT, specs: {} };
  const content = parseJson(readText(file, LIMITS.bytes));
  const { data } = lockFileSchema.safeParse(content);
  if (data) return data;
  const isNewer = isJsonObject(content) && Number(content.format) > LOCK_FORMAT;
  const message = isNewer
    ? "A newer Hawser wrote this lock. Upgrade Hawser."
    : "This lock is damaged, perhaps by a merge. Restore it, or delete it: the next plan rebuilds it from the cluster.";
  throw new SpecError([{ location: { file }, message }]);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Empty where nothing is locked for this spec's cluster. */
export function readLock({ lockFile, id, spec }: Project): Lock {
  const lock = readLockFile(lockFile).specs[id];
  return lock?.cluster === clusterKey(spec) ? lock : {};
}

export function writeLock({ lockFile, id, spec }: Project, lock: Lock): void {
  const specs = { ...readLockFile(lockFile).specs, [id]: { ...lock, cluster: clusterKey(spec) } };
  const sorted = (_: string, value: unknown): unknown =>
    isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  writeIfChanged(lockFile, `${JSON.stringify({ format: formatFor(Object.values(specs)), specs }, sorted, 2)}\n`);
}

/** Writes only what the lock lacks. What it holds, for this cluster or for the one that the spec named before, stays. */
export function completeLock(project: Project, lock: Lock): void {
  const old = readLockFile(project.lockFile).specs[project.id];
  if (old && old.cluster !== clusterKey(project.spec)) return;
  writeLock(project, completed(old, lock) as Lock);
}

function completed(old: unknown, fresh: unknown): unknown {
  if (!isJsonObject(old) || !isJsonObject(fresh)) return old ?? fresh;
  const keys = Object.keys({ ...old, ...fresh });
  return Object.fromEntries(keys.map((key) => [key, completed(old[key], fresh[key])]));
}
