import type { Aws } from "../clients/aws/session.ts";
import type { ClusterAddress, Kube } from "../clients/kube/index.ts";
import type { Design } from "../design/design.ts";
import type { Project } from "../project/project.ts";
import type { Change } from "../reconcile/change.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { installKey } from "../reconcile/claims.ts";
import type { Inventory } from "../reconcile/inventory.ts";
import { formatPath } from "../spec/source.ts";
import type { Install } from "../values/install.ts";
import { isChart } from "../values/install.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import type { HealthWatch } from "./health/await-health.ts";

/** A cluster that runs, and what this spec has done to it. */
export interface Running {
  readonly kube: Kube;
  readonly cluster: ClusterAddress;
  readonly inventory: Inventory;
}

/** As much of a site as sets of objects need. The CDK's function has no more. */
export interface ObjectsSite {
  readonly design: Pick<Design, "installs"> & { readonly kubernetes: Pick<Design["kubernetes"], "objects"> };
  /** Without it, a pool's instances are left to their controller. */
  readonly aws?: Aws;
  readonly owner: string;
  /** Absent while there is no cluster, so that all is a creation. */
  readonly running?: Running;
  /** Whether claims, volumes and CRDs may be deleted with their install. */
  readonly deleteData: boolean;
  /** The names given to `--allow-replace`. */
  readonly losses: readonly string[];
  readonly signal: AbortSignal | undefined;
}

/** Where installs are planned. */
export interface Site extends ObjectsSite {
  readonly project: Project;
  readonly aws: Aws;
  readonly design: Design;
  /** Values that installs are given and no line may show, besides the secrets of the spec. */
  readonly secrets?: readonly string[];
}

interface AtWork {
  readonly running: Running;
  /** The names of the installs that this run removes. */
  readonly removing?: readonly string[];
  /** The cluster goes too. */
  readonly isLast?: boolean;
}

export type LiveSite = Site & AtWork;
export type LiveObjectsSite = ObjectsSite & AtWork;

/** What the rest of the spec does, by the objects' keys. */
export interface Peers {
  /** What any part of it holds afterwards. So an object can move from one install to another. */
  readonly wanted: ReadonlySet<string>;
  /** What its removals delete, which is gone before anything is installed. */
  readonly leaving: ReadonlySet<string>;
}

/** Something that an apply does only with the user's consent. */
export interface Refusal {
  readonly message: string;
  readonly wayForward: string;
}

export interface InstallPlan {
  /** Empty if there is nothing to do. */
  readonly changes: readonly Change[];
  readonly refusals: readonly Refusal[];
  readonly notes: readonly string[];
  /** Objects that the cluster would refuse. */
  readonly faults?: ReadonlyArray<{ readonly object: KubeObject; readonly message: string }>;
  /** Objects of kinds that the cluster does not have now. */
  readonly strangers?: readonly KubeObject[];
}

/** One install, as it was read against the cluster. */
export interface Installer {
  readonly install: Install;
  /** All that it holds afterwards, each in its namespace. */
  readonly objects: readonly KubeObject[];
  /** A chart's. */
  readonly version?: string;
  /** The digest of a chart's files, and the last revision of its release. */
  readonly basis?: { readonly digest: string; readonly revision?: number };
  /** Only reads. */
  plan(peers: Peers): Promise<InstallPlan>;
  /** Carries out its last plan, and returns notes. It may be repeated after an interrupt. */
  apply(site: LiveSite, peers: Peers, watch: HealthWatch): Promise<string[]>;
}

export function isConsented({ losses }: ObjectsSite, { origin }: Pick<Install, "origin">): boolean {
  return losses.includes(formatPath(origin));
}

/** As plans and progress name it. */
export function titleOf({ name, origin }: Pick<Install, "name" | "origin">): string {
  return `${origin[0] === "charts" ? "Chart" : origin[0] === "manifests" ? "Manifests" : "Controller"} ${name}`;
}

export function keyOfInstall(install: Install): string {
  return installKey({ ...install, release: isChart(install) ? install.source.release : undefined });
}

export function earlierClaim({ running }: ObjectsSite, install: Install): InstallClaim | undefined {
  return running?.inventory.installs.find((claim) => installKey(claim) === keyOfInstall(install));
}

/** The removal of an install that the spec no longer has, so that its claim is all that is known of it. */
export interface Removal {
  readonly claim: InstallClaim;
  readonly changes: readonly Change[];
  readonly notes: readonly string[];
  /** The keys of all that goes with it. */
  readonly leaving: readonly string[];
  /** Returns notes. If it `mustFinish`, a hook that fails does not stop it. */
  remove(mustFinish: boolean): Promise<string[]>;
}
