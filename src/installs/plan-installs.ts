import { refOf, subjectOf } from "../clients/kube/index.ts";
import type { Change } from "../reconcile/change.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { installKey } from "../reconcile/claims.ts";
import { refuse } from "../spec/parse.ts";
import { formatPath } from "../spec/source.ts";
import { defines, definitionIn, keyOfObject, objectKey } from "../values/api-groups.ts";
import type { Finding } from "../values/finding.ts";
import { inWords } from "../values/in-words.ts";
import type { Install, ObjectsSource, Ordered } from "../values/install.ts";
import { chainBetween, inWaves, isChart } from "../values/install.ts";
import type { KubeObject } from "../values/wanted-state.ts";
import { dependentsOf, referrersOf } from "./dependents.ts";
import type { Discretion } from "./details.ts";
import { discretionFor } from "./details.ts";
import { inParallel } from "./in-parallel.ts";
import type { Installer, Peers, Refusal, Removal, Site } from "./installer.ts";
import { earlierClaim, isConsented, keyOfInstall, titleOf } from "./installer.ts";
import { ObjectSet } from "./objects/object-set.ts";
import { problemsIn } from "./problems.ts";
import { ChartRelease } from "./releases/chart-release.ts";
import { planRemoval } from "./removals.ts";

/** What an apply does to a cluster's controllers, charts and manifests. */
export interface InstallsPlan {
  /** The design's, each also after whatever defines its kinds or its namespaces. */
  readonly order: readonly Ordered[];
  readonly removals: readonly InstallClaim[];
  readonly changes: readonly Change[];
  /** All that the installs hold, changed or not. */
  readonly objects?: readonly KubeObject[];
  readonly charts?: ReadonlyArray<{ readonly name: string } & NonNullable<Installer["basis"]>>;
  /** Each stops the apply, unless the user consents to it. */
  readonly findings: readonly Finding[];
  readonly notes: readonly string[];
  readonly peers: Peers;
}

export const NO_INSTALLS: InstallsPlan = {
  ...{ order: [], removals: [], changes: [], findings: [], notes: [] },
  peers: { wanted: new Set(), leaving: new Set() },
};

function asWritten({ design }: Site, install: Install): Install {
  return design.installs.find(({ name }) => name === install.name) ?? install;
}

function discretionAbout(site: Site, install: Install): Discretion {
  return discretionFor(site, asWritten(site, install), earlierClaim(site, install));
}

export function readInstall(site: Site, install: Install): Promise<Installer> {
  const [written, discretion] = [asWritten(site, install), discretionAbout(site, install)];
  if (isChart(install) && isChart(written)) return ChartRelease.read(site, install, written, discretion);
  return ObjectSet.read(site, install as Install<ObjectsSource>, discretion);
}

export interface PlanRequest {
  /** With their values filled in. */
  readonly installs: readonly Install[];
  /** Whether the AWS half may bring kinds, as a new add-on does. */
  readonly mayGainKinds: boolean;
}

export async function planInstalls(site: Site, { installs, mayGainKinds }: PlanRequest): Promise<InstallsPlan> {
  const installers = await inParallel(installs, (install) => readInstall(site, install));
  const held = installers.flatMap(({ objects }) => objects);
  const base = site.design.kubernetes.objects.filter(({ kind }) => kind === "ServiceAccount");
  const wanted = new Set([...held, ...base].map(keyOfObject));
  const removals = await planRemovals(site, installs, wanted);
  const peers = { wanted, leaving: new Set(removals.flatMap(({ leaving }) => leaving)) };
  const order = inWaves(withImpliedOrder(installers)).flat();
  const sorted = order.flatMap(({ name }) => installers.filter(({ install }) => install.name === name));
  const plans = await inParallel(sorted, async (installer) => ({ ...(await installer.plan(peers)), installer }));
  const parts = [
    ...removals.map((removal) => ({ ...removal, of: removal.claim, refusals: [] })),
    ...plans.map((plan) => ({ ...plan, of: plan.installer.install })),
  ];
  const changes = parts.flatMap(({ changes, of }) => {
    const hidesOld = "type" in of ? of.hasSecrets : discretionAbout(site, of).hidesOld;
    return changes.map((change): Change => ({ ...change, install: titleOf(of), ...(hidesOld && { hidesOld }) }));
  });
  const deleted = changes.filter(({ action }) => action === "delete").map(({ object }) => objectKey(object));
  const leaving = new Set([...peers.leaving, ...deleted]);
  refuse(site.project, problemsIn(plans, order, mayGainKinds));
  const threats = await inParallel(parts, async ({ of, changes }) => ({
    of,
    refusals: await threatsOf(site, of, changes, leaving),
  }));
  const accepted = threats.filter(({ of }) => isConsented(site, of));
  const refused = [...parts, ...threats.filter((threat) => !accepted.includes(threat))];
  return {
    order,
    removals: removals.map(({ claim }) => claim),
    changes,
    objects: held,
    charts: installers.flatMap(({ install: { name }, basis }) => (basis ? { name, ...basis } : [])),
    findings: refused.flatMap(({ of, refusals }) => refusals.map((refusal) => findingOf(site, of, refusal))),
    notes: [
      ...parts.flatMap(({ notes }) => notes),
      ...accepted.flatMap(({ refusals }) => refusals.map(({ message }) => `As you allowed: ${message}`)),
    ],
    peers: { wanted, leaving },
  };
}

async function planRemovals(
  { running, ...rest }: Site,
  installs: readonly Install[],
  wanted: ReadonlySet<string>,
): Promise<Removal[]> {
  if (!running) return [];
  const keys = installs.map(keyOfInstall);
  const claims = running.inventory.installs.filter((claim) => !keys.includes(installKey(claim)));
  return inParallel(claims, (claim) => planRemoval({ ...rest, running }, claim, { wanted, leaving: new Set() }));
}

export function findingOf(
  { project }: Site,
  { origin }: Pick<Install, "origin">,
  { message, wayForward }: Refusal,
): Finding {
  const subject = formatPath(origin);
  const fix = `${wayForward}. If you mean it, pass --allow-replace ${subject}.`;
  return { rule: "destructive-replace", severity: "error", subject, message, fix, location: project.locate(origin) };
}

/** What would stop working: without an install that goes, or without an issuer or a store of Hawser's that does. */
async function threatsOf(
  { running }: Site,
  of: Install | InstallClaim,
  changes: readonly Change[],
  leaving: ReadonlySet<string>,
): Promise<Refusal[]> {
  const deleted = changes.filter(({ action }) => action === "delete").map(({ object }) => object);
  if (!running || deleted.length === 0) return [];
  const parent = running.inventory.installs.find(
    ({ name, controller }) => controller && name !== of.name && name === of.origin[0],
  );
  const parentGoes = parent?.objects.every((ref) => leaving.has(objectKey(ref)));
  const dependents = parent
    ? await referrersOf(running.kube, parentGoes ? [] : parent.defines, deleted, leaving)
    : "type" in of
      ? await dependentsOf(running.kube, of, leaving)
      : [];
  if (dependents.length === 0) return [];
  const what = parent ? inWords(deleted.map(subjectOf)) : of.name;
  const message = `This plan would remove ${what}, and ${inWords(dependents.map(refOf).map(subjectOf))} would stop working.`;
  return [{ message, wayForward: "Put it back, or delete those first" }];
}

/** What uses a kind or a namespace waits for what defines it, unless the spec orders the two the other way. */
export function withImpliedOrder(installers: ReadonlyArray<Pick<Installer, "install" | "objects">>): Ordered[] {
  const order = installers.map(({ install: { name, after } }) => ({ name, after: [...after] }));
  for (const definer of installers) {
    const kinds = definer.objects.flatMap(definitionIn);
    const namespaces = definer.objects.flatMap(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : []));
    const needs = (object: KubeObject): boolean =>
      kinds.some((kind) => defines(kind, object)) || namespaces.includes(object.metadata.namespace ?? "");
    for (const [index, { objects }] of installers.entries()) {
      const [user, { name }] = [order[index], definer.install];
      if (user && !user.after.includes(name) && objects.some(needs) && !chainBetween(order, name, user.name))
        user.after.push(name);
    }
  }
  return order;
}
