import { refOf } from "../clients/kube/index.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { formatPlace, SpecError } from "../spec/faults.ts";
import { definitionIn, objectKey } from "../values/api-groups.ts";
import type { Emit } from "../values/events.ts";
import { inStep } from "../values/events.ts";
import { HawserError } from "../values/failure.ts";
import { hashOf } from "../values/hash.ts";
import type { Install } from "../values/install.ts";
import { isUsers, objectsOf } from "../values/install.ts";
import { holdsSecret } from "./details.ts";
import { HealthWatch } from "./health/await-health.ts";
import { awaitWebhooks } from "./health/webhooks.ts";
import { inOrder } from "./in-parallel.ts";
import type { Installer, LiveSite, Site } from "./installer.ts";
import { earlierClaim, titleOf } from "./installer.ts";
import { isWorkload } from "./placing.ts";
import type { InstallsPlan } from "./plan-installs.ts";
import { findingOf, readInstall } from "./plan-installs.ts";

/** What an apply saw of one install. */
export interface InstallProof {
  /** Such as `Chart shop/web`. */
  readonly name: string;
  /** A chart's. */
  readonly version?: string;
  /** False if the spec says not to wait for it, or no node can run it. */
  readonly isHealthy: boolean;
}

export interface InstallOptions {
  /** With their values filled in. */
  readonly installs: readonly Install[];
  readonly plan: Pick<InstallsPlan, "order" | "peers">;
  readonly emit: Emit;
  /** Called while an install is late. It may throw to end the wait. */
  onLate(name: string): Promise<void>;
}

interface Outcome {
  readonly proof: InstallProof;
  readonly notes: readonly string[];
  /** The rest of the wait for its health. */
  readonly putOff?: () => Promise<void>;
}

/** Enough for a controller that an interrupted run has just installed. */
const MINUTES_FOR_UNCHANGED = 1;

export interface Installed {
  readonly proofs: readonly InstallProof[];
  readonly notes: readonly string[];
}

/** Brings each install up to date and waits for its health, side by side as far as their order allows. */
export async function installAll(site: LiveSite, options: InstallOptions): Promise<Installed> {
  const { installs, plan, emit } = options;
  const afterOf = (install: Install): readonly string[] =>
    plan.order.find(({ name }) => name === install.name)?.after ?? install.after;
  const done = new Map<string, Outcome>();
  const asStep = <T>(install: Install, work: () => Promise<T>): Promise<T> =>
    inStep(emit, titleOf(install), work).catch((error: unknown) => Promise.reject(located(site, install, error)));
  const ordered = installs.map((install) => ({ ...install, after: afterOf(install) }));
  await inOrder(
    ordered,
    async (install) => void done.set(install.name, await asStep(install, () => installOne(site, install, options))),
  );
  await inOrder(ordered, async (install) => {
    const { putOff } = done.get(install.name) ?? {};
    if (putOff) await asStep(install, putOff);
  });
  const results = installs.flatMap(({ name }) => done.get(name) ?? []);
  return { proofs: results.map(({ proof }) => proof), notes: results.flatMap(({ notes }) => notes) };
}

function located({ project, signal }: Site, install: Install, error: unknown): unknown {
  if (!(error instanceof HawserError) || error instanceof SpecError || signal?.aborted) return error;
  const place = formatPlace(project.locate(install.origin));
  const next = "What was made is kept: mend the cause, and apply again.";
  const message = `${place && `${place}: `}${titleOf(install)} failed. ${error.message.replace(`\n${next}`, "")}\n${next}`;
  return new HawserError("operation", message, { cause: error });
}

/** It is read anew, since only now are all its values known, and all the kinds there that it needs. */
async function installOne(site: LiveSite, install: Install, { plan, emit, onLate }: InstallOptions): Promise<Outcome> {
  const { kube, inventory } = site.running;
  const peers = { wanted: plan.peers.wanted, leaving: new Set<string>() };
  const installer = await readInstall(site, install);
  const { changes, refusals } = await installer.plan(peers);
  const [refusal] = refusals.map((one) => findingOf(site, install, one));
  if (refusal) throw new HawserError("operation", `${refusal.message} ${refusal.fix}`);
  const watch = new HealthWatch(kube, {
    minutes: install.minutes,
    signal: site.signal,
    withRoles: site.design.identities.map(({ namespace, name }) => `${namespace}/${name}`),
    onCause: (cause) => emit({ type: "note", message: `${titleOf(install)} is late. ${cause}` }),
    onLate: () => onLate(install.name),
  });
  const earlier = earlierClaim(site, install);
  // Until the apply has ended, it may hold what it had as well as what it will have.
  await inventory.add([joined(earlier, claimOf(site, installer, earlier))]);
  const notes = await installer.apply(site, peers, watch);
  const claim = claimOf(site, installer, earlier);
  await inventory.add([claim]);
  const awaitHealth = async (minutes?: number): Promise<void> => {
    await watch.until(installer.objects.map(refOf), minutes);
    const jobs = objectsOf(install).length > 0 ? installer.objects.filter(({ kind }) => kind === "Job") : [];
    if (jobs.length > 0) await inventory.add([{ ...claim, finishedJobs: jobs.map(hashOf) }]);
  };
  const outcome = {
    proof: { name: titleOf(install), version: installer.version, isHealthy: install.minutes > 0 },
    notes,
  };
  // Every chart waits for the controllers. One that this apply leaves alone must not keep a mend from an app.
  if (changes.length === 0 && !isUsers(install) && install.minutes > 0) {
    const isSick = await awaitHealth(MINUTES_FOR_UNCHANGED).then(
      () => false,
      (error: unknown) => error instanceof HawserError || Promise.reject(error),
    );
    return isSick ? { ...outcome, putOff: awaitHealth } : outcome;
  }
  await awaitHealth();
  if (changes.length > 0 && install.minutes > 0) await awaitWebhooks(kube, installer.objects, site.signal);
  return outcome;
}

function claimOf({ design }: Site, { install, objects }: Installer, earlier: InstallClaim | undefined): InstallClaim {
  const { source, minutes: _, dns, ...rest } = install;
  // Records in a zone that has left the spec are still its own to remove.
  const zones = [...new Set([...(dns?.zones ?? []), ...(earlier?.dns?.zones ?? [])])];
  const written = design.installs.find(({ name }) => name === install.name) ?? install;
  return {
    type: "install",
    ...rest,
    ...(dns && { dns: { ...dns, zones } }),
    finishedJobs: earlier?.finishedJobs,
    ...(source.kind === "chart" ? { release: source.release } : { own: source.own }),
    objects: objects.filter((object) => source.kind === "objects" || isWorkload(object)).map(refOf),
    defines: objects
      .flatMap(definitionIn)
      .flatMap(({ kind, apiVersions: [apiVersion] }) => (apiVersion ? { apiVersion, kind } : [])),
    ...(holdsSecret(written) && { hasSecrets: true }),
  };
}

function joined(earlier: InstallClaim | undefined, claim: InstallClaim): InstallClaim {
  const objects = new Map(
    [...claim.objects, ...(earlier?.objects ?? []), ...claim.objects].map((ref) => [objectKey(ref), ref]),
  );
  return { ...claim, objects: [...objects.values()], ...(earlier?.hasSecrets && { hasSecrets: true }) };
}
