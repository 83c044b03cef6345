import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Engine, EnginePlan, PlanRequest } from "../clients/engine/engine.ts";
import { State, type StoredResource } from "../clients/engine/state.ts";
import { asSuccessor, withResources } from "../clients/engine/state-edits.ts";
import { CLUSTER_TAG, type Design } from "../design/design.ts";
import { CLUSTER } from "../render/addresses.ts";
import { renderEmptyRoot, renderRoot } from "../render/root.ts";
import { STATE_FORMAT, type StateRecord } from "../render/terraform/outputs.ts";
import type { Transient } from "../render/terraform/transient.ts";
import { parseArn } from "../values/arn.ts";
import type { Emit } from "../values/events.ts";
import { HawserError, messageOf } from "../values/failure.ts";
import { EarlyPlan } from "./early-plan.ts";
import { clusterKey } from "./lock-file.ts";
import type { OwnModule } from "./own-module.ts";
import { calledFrom } from "./own-module.ts";
import type { BucketChange, BucketWork, StateBucket } from "./state-bucket.ts";
import { type ConnectOptions, isSamePlace, type Place, readState, StateStore } from "./state-store.ts";
import { writeRoot } from "./write-files.ts";

export function recordOf(state: State): StateRecord | undefined {
  return state.output("hawser") as StateRecord | undefined;
}

export function requireKnownFormat(state: State): State {
  if ((recordOf(state)?.format ?? STATE_FORMAT) <= STATE_FORMAT) return state;
  throw new HawserError(
    "operation",
    "A newer Hawser last applied this spec, and this one could damage its resources. Upgrade Hawser.",
  );
}

/** The `region/name` of the cluster that a state belongs to. */
export function clusterOfState(state: State): string | undefined {
  const cluster = state.get(CLUSTER);
  const region = cluster?.text("region") ?? parseArn(cluster?.text("arn"))?.region;
  return cluster && region ? `${region}/${cluster.text("name")}` : state.isEmpty ? undefined : recordOf(state)?.cluster;
}

/** A first apply that did not get as far as the cluster left only tags to tell by. */
function isAbout(state: State, design: Pick<Design, "name" | "region">): boolean {
  const cluster = clusterOfState(state);
  if (cluster) return cluster === clusterKey(design);
  return state.resources.every(
    (resource) =>
      (resource.text(`tags_all.${CLUSTER_TAG}`) ?? design.name) === design.name &&
      (resource.text("region") ?? design.region) === design.region,
  );
}

/** Whether the state in the place that a spec has left belongs in the place that it names now. */
export function mustMove(left: State, there: State, design: Pick<Design, "name" | "region">): boolean {
  if (left.isEmpty || !isAbout(left, design)) return false;
  if (there.isEmpty) return true;
  if (isAbout(there, design)) return there.lineage === left.lineage && there.serial < left.serial;
  throw new HawserError(
    "operation",
    `The place that \`state\` names holds the state of ${clusterOfState(there) ?? "something else"}. Choose another.`,
  );
}

interface Managed {
  /** Absent unless the state is managed. */
  readonly bucket?: StateBucket;
  readonly isDestroying?: boolean;
}

type OpenOptions = ConnectOptions & { readonly emit: Emit };

/**
 * The Terraform root that Hawser runs, with its engine and its state. What a run would set right in the state before
 * it plans goes into a draft: the engine plans that, and only `storeDraft` lets it reach the backend.
 */
export class Workspace {
  private readonly connected: Engine;
  private readonly directory: string;
  private readonly store: StateStore;
  private readonly module: OwnModule | undefined;
  private readonly draftFile: string;
  private draft?: { readonly state: State; readonly stored: State };
  private left?: Place;
  private readonly managed: Managed;
  private bucketWork?: BucketWork;
  private early?: EarlyPlan;

  constructor(engine: Engine, directory: string, program: string, module?: OwnModule, managed: Managed = {}) {
    this.managed = managed;
    this.module = module;
    this.connected = engine;
    this.directory = directory;
    this.store = new StateStore(engine, directory, program, module);
    this.draftFile = join(directory, "draft.tfstate");
  }

  get engine(): Engine {
    return this.draft ? this.connected.onStateFile(this.draftFile) : this.connected;
  }

  get hasDraft(): boolean {
    return this.draft !== undefined;
  }

  /** Whether the draft comes from a place that the spec no longer names. */
  get isMoving(): boolean {
    return this.left !== undefined;
  }

  /** Where the last run found the state. */
  get origin(): Place {
    return this.store.origin;
  }

  /** What `storeDraft` will do to the bucket of a managed state. A destroy with nothing to destroy needs none. */
  get bucketChanges(): BucketChange[] {
    const { bucket, isDestroying } = this.managed;
    if (!bucket || !this.bucketWork || (isDestroying && this.draft?.state.isEmpty)) return [];
    return [bucket.describe(this.bucketWork)];
  }

  /** What a destroy leaves of the state. */
  get keptNotes(): string[] {
    const { bucket } = this.managed;
    if (!bucket || this.bucketWork === "create") return [];
    return [`The bucket ${bucket.name} stays, with the state's earlier versions. Other clusters may share it.`];
  }

  writeRoot(design: Design, transient?: Transient): void {
    writeRoot(this.directory, renderRoot(this.aimed(design), transient));
  }

  writeEmptyRoot(design: Design, transient?: Transient): void {
    writeRoot(this.directory, renderEmptyRoot(this.aimed(design), transient));
  }

  /** Has the engine begin on the root that `plan` is likely to be given. The caller must end with `dropEarlyPlan`. */
  planEarly(design: Design, transient: Transient, signal?: AbortSignal): void {
    const root = renderRoot(this.aimed(design), transient);
    writeRoot(this.directory, root);
    this.early = new EarlyPlan(this.engine, root, signal);
  }

  /** Writes the root, and saves the engine's plan of it. */
  async plan(design: Design, transient: Transient, request: PlanRequest, signal?: AbortSignal): Promise<EnginePlan> {
    const root = renderRoot(this.aimed(design), transient);
    const { early } = this;
    if (early?.answers(root, request)) {
      this.early = undefined;
      return early.result;
    }
    await this.dropEarlyPlan();
    writeRoot(this.directory, root);
    return this.engine.plan(request, signal);
  }

  async dropEarlyPlan(): Promise<void> {
    await this.early?.drop();
    this.early = undefined;
  }

  /** Makes the engine ready for this design's backend. */
  async open(given: Design, options: OpenOptions): Promise<void> {
    this.close();
    const design = this.placed(given);
    this.bucketWork = await this.managed.bucket?.work();
    if (this.bucketWork === "create") return this.openWithoutBucket(design, options);
    await this.openBackend(design, options);
    if (this.bucketWork) await this.propose(await this.state());
  }

  /** A plan changes nothing, so until one is approved there is only a draft. */
  private async openWithoutBucket(design: Design, options: OpenOptions): Promise<void> {
    const { origin } = this.store;
    this.store.origin = origin;
    const none = new State();
    const left = isSamePlace(origin, design)
      ? none
      : await this.readLeft({ ...design, backend: origin.backend }, options);
    await this.store.connect({ ...design, backend: undefined }, options);
    const moving = left && mustMove(left, none, design) ? left : undefined;
    this.left = moving && origin;
    this.draft = { state: none, stored: none };
    await this.propose(moving ?? none);
  }

  private async openBackend(design: Design, options: OpenOptions): Promise<void> {
    const { origin } = this.store;
    if (isSamePlace(origin, design)) {
      this.store.origin = undefined;
      return this.store.connect(design, options);
    }
    this.store.origin = origin;
    const left = await this.readLeft({ ...design, backend: origin.backend }, options);
    await this.store.connect(design, options);
    const there = await this.state();
    if (left && mustMove(left, there, design)) {
      await this.propose(left);
      this.left = origin;
    } else if (left?.isEmpty || !there.isEmpty) this.store.origin = undefined;
  }

  async state(): Promise<State> {
    return requireKnownFormat(this.draft?.state ?? (await this.store.pull()));
  }

  /** From now on this run reads and plans this state. */
  async propose(state: State): Promise<void> {
    await this.dropEarlyPlan();
    const stored = this.draft?.stored ?? (await this.state());
    this.draft = { state, stored };
    this.store.disconnect();
    this.writeDraft(asSuccessor(state, stored));
  }

  /** Has the provider fill in resources of which little more than the id is known. What does not exist is left out. */
  async complete(design: Design, outlines: readonly StoredResource[], signal?: AbortSignal): Promise<State> {
    const state = await this.state();
    const resources = outlines.map((outline) => ({ ...outline, provider: this.providerOf(outline.type) }));
    await this.propose(state);
    this.writeDraft(withResources(new State(), resources));
    this.writeEmptyRoot(design);
    await this.engine.refresh(signal);
    const completed = readState(this.draftFile);
    await this.propose(state);
    return completed;
  }

  /** The saved plan is of no use afterwards, since it was not made of the stored state. */
  async storeDraft(design: Design, signal?: AbortSignal): Promise<void> {
    if (!this.draft || (this.bucketWork && this.bucketChanges.length === 0)) return;
    if (this.bucketWork) await this.managed.bucket?.setUp(this.bucketWork, signal);
    this.bucketWork = undefined;
    this.writeDraft(asSuccessor(this.draft.state, this.draft.stored));
    this.draft = undefined;
    await this.store.connect(this.placed(design), { signal });
    await this.store.push(this.draftFile);
    if (this.left && !this.left.backend) this.store.retire();
    this.store.origin = undefined;
    this.left = undefined;
  }

  /** Removes every file that may hold a secret and is not the state itself. */
  close(): void {
    this.connected.discardPlan();
    rmSync(this.draftFile, { force: true });
    this.store.dropSecrets();
  }

  private aimed(design: Design): Design {
    return calledFrom(
      this.directory,
      this.draft ? { ...design, backend: undefined } : this.placed(design),
      this.module,
    );
  }

  /** A managed state's bucket is named after the caller's account, which a design does not know. */
  private placed(design: Design): Design {
    const [{ backend }, { bucket }] = [design, this.managed];
    if (!backend || !bucket) return design;
    return { ...design, backend: { ...backend, settings: { bucket: bucket.name, ...backend.settings } } };
  }

  private writeDraft({ file }: State): void {
    writeFileSync(this.draftFile, JSON.stringify(file), { mode: 0o600 });
  }

  /** Each engine takes the provider from a registry of its own. */
  private providerOf(type: string): string {
    const installed = readFileSync(join(this.directory, ".terraform.lock.hcl"), "utf8");
    const source = type.startsWith("aws_")
      ? /"(\S+\/hashicorp\/aws)"/.exec(installed)?.[1]
      : "terraform.io/builtin/terraform";
    return `provider["${source}"]`;
  }

  /** Undefined if it cannot be read. The state is then rebuilt, as a lost one is. */
  private async readLeft(old: Design, options: OpenOptions): Promise<State | undefined> {
    if (!old.backend) return this.store.readLocal();
    if (old.backend.withheld) return new State();
    try {
      await this.store.connect(old, { signal: options.signal });
      return await this.store.pull();
    } catch (error) {
      if (!(error instanceof HawserError)) throw error;
      const message = `The backend that this spec named before cannot be read, so no state moves. ${messageOf(error)}`;
      options.emit({ type: "note", message });
      return undefined;
    }
  }
}
