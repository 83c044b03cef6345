import type { AccessMode } from "../eks/access.ts";
import type { Lock } from "../spec/lock.ts";
import type { ClusterSpec } from "../spec/schema/cluster.ts";
import { partitionOf } from "../values/partition.ts";
import { later } from "./later.ts";

/** What every part of a design starts from. Any text here but the first three may be a placeholder. */
export interface Context {
  readonly spec: ClusterSpec;
  readonly lock: Lock;
  readonly partition: string;
  readonly account: string;
  readonly version: string;
  readonly accessMode: AccessMode;
}

export function contextOf(spec: ClusterSpec, lock: Lock): Context {
  return {
    spec,
    lock,
    partition: partitionOf(spec.region).name,
    account: spec.account ?? later("account"),
    version: spec.kubernetes ?? lock.kubernetes ?? later("cluster_version"),
    accessMode: spec.access?.mode ?? lock.existing?.accessMode ?? "entries",
  };
}
