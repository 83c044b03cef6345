import type { Kube, Live } from "../../clients/kube/index.ts";
import { KubeError, refOf, subjectOf } from "../../clients/kube/index.ts";
import { waitFor } from "../../clients/wait.ts";
import type { Change } from "../../reconcile/change.ts";
import { asDrift, changeOf } from "../../reconcile/change.ts";
import type { InstallClaim } from "../../reconcile/claims.ts";
import { settled } from "../../reconcile/objects.ts";
import { isBuiltIn, keyOfObject, objectKey } from "../../values/api-groups.ts";
import { HawserError } from "../../values/failure.ts";
import { hashOf } from "../../values/hash.ts";
import type { Install, ObjectsSource } from "../../values/install.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import type { Discretion } from "../details.ts";
import { describeFields } from "../details.ts";
import type { HealthWatch } from "../health/await-health.ts";
import { throughWebhooks } from "../health/webhooks.ts";
import { inParallel } from "../in-parallel.ts";
import type { Installer, InstallPlan, LiveObjectsSite, ObjectsSite, Peers, Refusal } from "../installer.ts";
import { earlierClaim, isConsented } from "../installer.ts";
import { awaitKinds, inStages, isWorkload, placeAll } from "../placing.ts";
import { isPoolKind } from "../pools.ts";
import { hasFailed, makeWayFor, RUNS_AGAIN } from "../replacing.ts";
import { faultOf, lacking, tryApply } from "../try-apply.ts";
import { decide } from "./decide.ts";
import { type Marks, marksOf } from "./marks.ts";
import { planPruning, prune } from "./pruning.ts";

/** What is to be done about one object. */
interface Task {
  readonly object: KubeObject;
  readonly change?: Change;
  readonly force?: boolean;
  readonly uid?: string;
  readonly refusal?: Refusal;
  readonly fault?: string;
  readonly isStranger?: boolean;
}

const GUEST = "someone else made it, so Hawser will never delete it";

/** A set of manifests, or a controller's own objects, applied on the server's side. */
export class ObjectSet implements Installer {
  readonly install: Install<ObjectsSource>;
  readonly objects: readonly KubeObject[];
  readonly #site: ObjectsSite;
  readonly #marks: Marks;
  readonly #discretion: Discretion;
  #tasks: readonly Task[] = [];

  private constructor(
    site: ObjectsSite,
    install: Install<ObjectsSource>,
    objects: readonly KubeObject[],
    discretion: Discretion,
  ) {
    this.#site = site;
    this.install = install;
    this.objects = objects;
    this.#marks = marksOf(site.owner, install.source.own);
    this.#discretion = discretion;
  }

  static async read(site: ObjectsSite, install: Install<ObjectsSource>, discretion: Discretion): Promise<ObjectSet> {
    return new ObjectSet(site, install, await placeAll(site, install.source.objects, install.namespace), discretion);
  }

  async plan(peers: Peers): Promise<InstallPlan> {
    const kube = this.#site.running?.kube;
    const creation = (object: KubeObject): Task => ({
      object: this.#marked(object),
      change: changeOf("create", refOf(object)),
      isStranger: !isBuiltIn(object.apiVersion),
    });
    this.#tasks = await inParallel(this.objects, async (object) =>
      kube ? this.#taskFor(kube, object, peers) : creation(object),
    );
    const pruning = await planPruning(this.#site, this.#dropped(), peers);
    // Hawser makes every namespace before any install, and lists that there.
    const changes = this.#tasks.flatMap(({ change }) =>
      change && (change.action !== "create" || change.object.kind !== "Namespace") ? change : [],
    );
    return {
      changes: [...changes, ...pruning.changes],
      refusals: this.#tasks.flatMap(({ refusal }) => refusal ?? []),
      notes: pruning.notes,
      faults: this.#tasks.flatMap(({ object, fault }) => (fault ? { object, message: fault } : [])),
      strangers: this.#tasks.flatMap(({ object, isStranger }) => (isStranger ? object : [])),
    };
  }

  async apply(site: LiveObjectsSite, peers: Peers, watch: HealthWatch): Promise<string[]> {
    const tasks = new Map(this.#tasks.filter(({ change }) => change).map((task) => [task.object, task]));
    const [defining = [], plain = [], workloads = [], webhooks = [], custom = []] = inStages([...tasks.keys()]);
    const write = (objects: readonly KubeObject[]): Promise<unknown> =>
      inParallel(
        objects.flatMap((object) => tasks.get(object) ?? []),
        (task) => this.#write(site, task),
      );
    await write(defining);
    await awaitKinds(site, defining, watch);
    for (const stage of [plain, workloads, webhooks]) await write(stage);
    if (webhooks.length > 0 && custom.length > 0) await watch.until(this.objects.filter(isWorkload).map(refOf));
    await write(custom);
    const pruning = await planPruning(site, this.#dropped(), peers);
    // The pods of a pool that goes need those that stay.
    if (pruning.going.some(isPoolKind)) await watch.until(this.objects.filter(isPoolKind).map(refOf));
    return prune(site, pruning);
  }

  /** What the last apply had and this one does not. */
  #dropped(): Pick<InstallClaim, "objects" | "own"> {
    const held = new Set(this.objects.map(keyOfObject));
    const { objects = [] } = earlierClaim(this.#site, this.install) ?? {};
    return { objects: objects.filter((ref) => !held.has(objectKey(ref))), own: this.install.source.own };
  }

  /** Namespaces, and an identity's ServiceAccount, are Hawser's to make and delete. A manifest only adds its fields. */
  #isGuestAlways(object: KubeObject): boolean {
    return (
      object.kind === "Namespace" || this.#site.design.kubernetes.objects.map(keyOfObject).includes(keyOfObject(object))
    );
  }

  #marked(object: KubeObject): KubeObject {
    return this.#isGuestAlways(object) ? object : this.#marks.put(object);
  }

  async #taskFor(kube: Kube, written: KubeObject, { leaving }: Peers): Promise<Task> {
    const ref = refOf(written);
    const creation = { object: this.#marked(written), change: changeOf("create", ref) };
    if (!(await kube.discovery.served(written))) return { ...creation, isStranger: true };
    const live = await kube.get(ref);
    if (live && (live.metadata.deletionTimestamp || leaving.has(objectKey(ref)))) return creation;
    if (!live && this.#hasRun(written)) return { object: written };
    if (!live) {
      const { fault } = await tryApply(kube, undefined, creation.object, this.#marks.manager);
      const wasMade = earlierClaim(this.#site, this.install)?.objects.some((one) => objectKey(one) === objectKey(ref));
      return { ...creation, change: asDrift(creation.change, wasMade === true && ref.kind !== "Job"), fault };
    }
    const isOurs = this.#marks.isOn(live);
    if (isOurs && hasFailed(live))
      return { ...creation, change: changeOf("replace", ref, [RUNS_AGAIN]), uid: live.metadata.uid };
    if (isOurs && this.#marks.hasDigest && lacking(live, creation.object).length === 0)
      return { object: creation.object };
    return this.#taskForLive(kube, written, live, isOurs);
  }

  /** A Job that has ended may have been cleared away. */
  #hasRun(object: KubeObject): boolean {
    const digest = object.kind === "Job" ? hashOf(object) : undefined;
    return digest !== undefined && (earlierClaim(this.#site, this.install)?.finishedJobs?.includes(digest) ?? false);
  }

  /** Force takes fields, and never the object: one that someone else made, such as CoreDNS's, must outlast the manifest. */
  async #taskForLive(kube: Kube, written: KubeObject, live: Live, isOurs: boolean): Promise<Task> {
    const { own, force } = this.install.source;
    const isAsked = force === true || isConsented(this.#site, this.install);
    const object = isOurs ? this.#marked(written) : written;
    const trial = await tryApply(kube, live, object, this.#marks.manager);
    const ref = refOf(written);
    const standing = { isOurs, mayForce: isAsked || (own === true && isOurs), deleteData: this.#site.deleteData };
    const decision = decide(ref, trial, standing);
    if (decision.action === "none") return { object, fault: trial.fault };
    const details = [
      ...describeFields(trial.fields, this.#discretion),
      ...(trial.immutable === undefined ? [] : [`${trial.immutable} cannot be changed in place`]),
      ...(isOurs || this.#isGuestAlways(written) || decision.action === "replace" ? [] : [GUEST]),
    ];
    if (decision.action === "refuse") return { object, change: changeOf("update", ref, details), refusal: decision };
    // With no field of the manifest edited, its digest is the same too.
    const isUnedited = this.#marks.hasDigest && !trial.fields.some(({ path }) => path.endsWith("hawser/digest"));
    const change = asDrift(
      changeOf(decision.action, ref, details),
      isOurs && (isUnedited || trial.conflicts.length > 0),
    );
    const applied = decision.action === "replace" ? this.#marked(written) : object;
    return { object: applied, change, force: decision.force, uid: live.metadata.uid, fault: trial.fault };
  }

  async #write(site: LiveObjectsSite, { object, change, force, uid }: Task): Promise<void> {
    const {
      running: { kube },
      signal,
    } = site;
    const ref = refOf(object);
    // An add-on, or an operator that has just started, may be about to define it.
    if (!(await waitFor(() => kube.discovery.served(object), 1, signal)))
      throw new HawserError("operation", `The cluster has no kind ${object.kind} in ${object.apiVersion}.`);
    if (change?.action === "replace") await makeWayFor(site, ref, uid);
    if (change?.action === "create") await settled({ kube, dryRun: false }, ref);
    await throughWebhooks(() => kube.apply(object, { manager: this.#marks.manager, force }), signal).catch(
      (error: unknown) => {
        const isInvalid = error instanceof KubeError && error.code !== 401 && error.code !== 403;
        throw isInvalid
          ? new HawserError("operation", `${subjectOf(ref)} is refused: ${faultOf(object, error)}.`)
          : error;
      },
    );
  }
}
