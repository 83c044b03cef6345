import { storeOf } from "../../charts/store.ts";
import { describeArchive } from "../../clients/helm/archive.ts";
import { pullChart } from "../../clients/helm/pull.ts";
import type { ReleaseName } from "../../clients/helm/releases.ts";
import { readRelease } from "../../clients/helm/releases.ts";
import { subjectOf } from "../../clients/kube/kinds.ts";
import type { Kube } from "../../clients/kube/kube.ts";
import { byRelease } from "../../eks/versions.ts";
import { ailmentOf } from "../../installs/health/ailments.ts";
import { INERT } from "../../installs/health/await-health.ts";
import { inParallel } from "../../installs/in-parallel.ts";
import { keyOfInstall } from "../../installs/installer.ts";
import { findRecorded } from "../../installs/placing.ts";
import type { InstallClaim } from "../../reconcile/claims.ts";
import { installKey } from "../../reconcile/claims.ts";
import { readClaims } from "../../reconcile/inventory.ts";
import { controllersOf } from "../../spec/long-forms.ts";
import type { ChartSource } from "../../values/chart-source.ts";
import { isLocalChart } from "../../values/chart-source.ts";
import { HawserError } from "../../values/failure.ts";
import type { Install } from "../../values/install.ts";
import { isChart } from "../../values/install.ts";
import type { Look } from "./look.ts";
import type { StatusPart } from "./status-model.ts";
import { healthOf, NOT_APPLIED, type Section } from "./status-model.ts";
import { UPGRADE } from "./versions.ts";

/** A repository that does not answer must not hold up the rest. */
const MS_TO_ASK = 10_000;

/** Those of every spec that adds to the cluster. */
export async function readInstalls(look: Look): Promise<Section[]> {
  const { design, kube, reads } = look;
  const claims = await reads.needed("Installs", () => installClaims(kube()));
  const lacking = design.installs
    .filter((install) => !claims?.some((claim) => installKey(claim) === keyOfInstall(install)))
    .map((install): StatusPart => ({ ...named(install), ...healthOf(claims ? [NOT_APPLIED] : [], false) }));
  const running = await inParallel(claims ?? [], (claim) => readInstall(look, claim));
  return [...running, { parts: lacking, outdated: [] }];
}

export async function installClaims(kube: Kube): Promise<InstallClaim[]> {
  const claims = (await readClaims(kube)).flatMap(({ claim }) => (claim.type === "install" ? claim : []));
  return claims.sort((a, b) => a.name.localeCompare(b.name, "en"));
}

function named({ name, origin: [key] }: Pick<Install, "name" | "origin">): Pick<StatusPart, "kind" | "name"> {
  return { kind: key === "charts" ? "chart" : key === "manifests" ? "manifests" : "controller", name };
}

async function readInstall(look: Look, claim: InstallClaim): Promise<Section> {
  const { design, kube, reads } = look;
  const { name, namespace, release } = claim;
  const wanted = design.installs.filter(isChart).find((install) => keyOfInstall(install) === installKey(claim));
  const [ailments, helm, newest] = await Promise.all([
    reads.needed(`The objects of ${name}`, () => ailmentsOf(kube(), claim)),
    release
      ? reads.needed(`The release of ${name}`, () => releaseStanding(kube(), { namespace, name: release }))
      : { details: [], version: undefined },
    wanted && reads.optional(`The newest ${name}`, () => newestChart(look, wanted)),
  ]);
  const health = healthOf([...(helm?.details ?? []), ...(ailments ?? [])], Boolean(helm && ailments));
  const running = helm?.version;
  return {
    parts: [{ ...named(claim), ...health, version: running }],
    outdated:
      wanted && running && newest && isNewer(newest, running)
        ? [{ kind: "chart", name, running, newest, fix: fixFor(look, wanted) }]
        : [],
  };
}

export async function ailmentsOf(kube: Kube, { objects }: InstallClaim): Promise<string[]> {
  const found = await inParallel(
    objects.filter(({ kind }) => !INERT.test(kind)),
    async (ref) => {
      const live = await findRecorded(kube, ref);
      // A Job may be deleted as soon as it has finished.
      const state = live ? ailmentOf(live)?.state : ref.kind !== "Job" && "is gone";
      return state ? [`${subjectOf(ref)} ${state}.`] : [];
    },
  );
  return found.flat();
}

async function releaseStanding(kube: Kube, name: ReleaseName): Promise<Pick<StatusPart, "version" | "details">> {
  const release = await readRelease(kube, name);
  const status = release?.latest.info.status ?? "gone";
  return {
    version: release?.deployed?.chart?.metadata?.version,
    details: status === "deployed" ? [] : [`Its Helm release is ${status}.`],
  };
}

/** A release comes after its own pre-releases. */
export function isNewer(version: string, than: string): boolean {
  const split = (text: string): string[] => text.replace(/^v|\+.*/g, "").split(/-(.*)/);
  const [[core = "", pre], [otherCore = "", otherPre]] = [split(version), split(than)];
  if (core !== otherCore) return byRelease(core, otherCore) > 0;
  return otherPre !== undefined && (pre === undefined || byRelease(pre, otherPre) > 0);
}

function isHawsersChoice({ project: { spec } }: Look, { controller }: Install): boolean {
  const wanted = controllersOf(spec).find((one) => one.controller.name === controller);
  return wanted !== undefined && wanted.settings.version === undefined;
}

/** A controller's rights are written for the version that Hawser names, so that one counts as its newest. */
async function newestChart(look: Look, install: Install<ChartSource>): Promise<string | undefined> {
  const { chart, repository, version } = install.source;
  if (isLocalChart(install.source)) return undefined;
  if (version && isHawsersChoice(look, install)) return version;
  const timeout = AbortSignal.timeout(MS_TO_ASK);
  const signal = AbortSignal.any([look.signal ?? [], timeout].flat());
  const archive = await pullChart(storeOf(look.project).helm, { chart, repository }, signal).catch((error: unknown) => {
    throw timeout.aborted ? new HawserError("operation", `No answer came in ${MS_TO_ASK / 1000} seconds.`) : error;
  });
  return describeArchive(archive).version;
}

function fixFor(look: Look, install: Install<ChartSource>): string {
  if (install.source.version === undefined) return UPGRADE;
  return isHawsersChoice(look, install)
    ? "Run `hawser apply`."
    : "Let its `version` allow that, and run `hawser apply --upgrade`.";
}
