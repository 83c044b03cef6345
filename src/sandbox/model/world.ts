import type { Activation } from "@aws-sdk/client-ssm";
import type { Moto } from "../account/moto.ts";
import type { Sessions } from "../account/sessions.ts";
import { notFound } from "../gateway/errors.ts";
import type { Buckets } from "../habits/buckets.ts";
import type { Habits } from "../habits/habits.ts";
import type { Pages } from "../habits/pages.ts";
import type { SandboxFiles } from "../host/files.ts";
import type { Conditions, RegionConditions } from "../protocol.ts";
import type { Cluster } from "./cluster.ts";
import type { Machine } from "./machine.ts";

/** All that a running sandbox holds. */
export interface World {
  /** The gateway's URL. */
  readonly endpoint: string;
  /** The folder of the programs that it runs. */
  readonly programs: string;
  readonly files: SandboxFiles;
  readonly moto: Moto;
  readonly sessions: Sessions;
  clusters: Cluster[];
  /** By instance id. */
  readonly machines: Map<string, Machine>;
  /** Of Systems Manager, by region. */
  readonly activations: Map<string, readonly Activation[]>;
  /** How often the gateway got each `service:Action` from outside. */
  readonly calls: Map<string, number>;
  /** How often each call has just met a fault of the conditions. */
  readonly faultsInARow: Map<string, number>;
  readonly habits: Habits;
  readonly buckets: Buckets;
  readonly pages: Pages;
  conditions: Conditions & { readonly patienceMs: number };
  readonly regionConditions: Map<string, RegionConditions>;
  /** Until someone edits the operator's role, it is an administrator, and its calls need no judging. */
  isOperatorEdited: boolean;
  /** Asks for a round, because something has changed. */
  readonly wake: () => void;
  /** Runs the work when no round and no other such work is running. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  log(error: unknown): void;
}

const LEAST_PATIENCE_MS = 120_000;
const REAL_PATIENCE_MS = 900_000;

/** How long EKS and Karpenter wait for nodes and pods. */
export function patienceOf({ settings }: Habits): number {
  return Math.max(LEAST_PATIENCE_MS, settings ? REAL_PATIENCE_MS / settings.scale : 0);
}

/** The machines that have registered with a cluster. */
export function machinesOf(world: World, cluster: Cluster): Machine[] {
  return [...world.machines.values()].filter((machine) => machine.cluster === cluster);
}

export function clusterNamed(world: World, region: string, name: string): Cluster {
  const found = world.clusters.find((cluster) => cluster.region === region && cluster.name === name);
  if (!found) throw notFound(`No cluster found for name: ${name}.`);
  return found;
}
