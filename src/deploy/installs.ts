import type { Kube } from "../clients/kube/index.ts";
import { addressOf, connectKube } from "../clients/kube/index.ts";
import type { Design } from "../design/design.ts";
import type { Installed } from "../installs/install-all.ts";
import { installAll } from "../installs/install-all.ts";
import type { LiveSite, Site } from "../installs/installer.ts";
import type { InstallsPlan } from "../installs/plan-installs.ts";
import { planInstalls } from "../installs/plan-installs.ts";
import { uninstallAll } from "../installs/removals.ts";
import type { InstallClaim } from "../reconcile/claims.ts";
import { applyState } from "../reconcile/index.ts";
import { Inventory } from "../reconcile/inventory.ts";
import { withOwnLock } from "../reconcile/lock.ts";
import type { Neighbours } from "../reconcile/prune.ts";
import { addonAddress } from "../render/addresses.ts";
import { keyOfObject } from "../values/api-groups.ts";
import { concealer } from "../values/conceal.ts";
import { concealedProse, withoutSecrets } from "../values/conceal-prose.ts";
import type { Emit } from "../values/events.ts";
import { objectsOf } from "../values/install.ts";
import { cleanUpAfter } from "./destroying/controller-leftovers.ts";
import { moduleSecretsOf } from "./own-module/outputs.ts";
import type { Sources } from "./placeholders.ts";
import { previewValues, resolveValues } from "./placeholders.ts";
import type { Run } from "./run.ts";

/** What the Kubernetes half is planned and applied with. */
export interface Half
  extends Pick<Run, "project" | "aws" | "emit" | "signal">,
    Pick<Sources, "design" | "cluster" | "state"> {
  /** Absent while the cluster has no API server. */
  readonly kube: Kube | undefined;
  readonly deleteData?: boolean;
  readonly losses: readonly string[];
}

export async function siteOf(half: Half): Promise<Site> {
  const { project, aws, design, cluster, kube, deleteData = false, losses, signal } = half;
  const owner = await previewValues(design.kubernetes.owner, half);
  const running = kube &&
    cluster && { kube, cluster: addressOf(cluster), inventory: await Inventory.read(kube, owner) };
  return { project, aws, design, owner, running, deleteData, losses, signal, secrets: moduleSecretsOf(half.state) };
}

export async function planInstallsOf(half: Half): Promise<InstallsPlan> {
  const { design, state } = half;
  const [site, installs] = await Promise.all([siteOf(half), previewValues(design.installs, half)]);
  const gainsAutoMode = design.controlPlane?.autoMode === true && !half.cluster?.computeConfig?.enabled;
  const mayGainKinds =
    !site.running || gainsAutoMode || design.addons.some(({ name }) => !state?.get(addonAddress(name)));
  return withoutSecrets(moduleSecretsOf(state), () => planInstalls(site, { installs, mayGainKinds }));
}

/** What the pass over Hawser's own objects must know of the installs. */
export function besideInstalls({ installs }: Design, { peers }: InstallsPlan): Neighbours {
  const own = installs.filter(({ source }) => source.kind === "objects" && source.own);
  return { handedOver: new Set(own.flatMap(objectsOf).map(keyOfObject)), leaving: peers.leaving };
}

/** The record of what Hawser owns is read anew under the lock. */
export async function atSite<T>(half: Half, work: (site: LiveSite) => Promise<T>): Promise<T> {
  const { kube, cluster = {}, design } = half;
  const connected = kube ?? connectKube(half.aws, addressOf(cluster));
  return withOwnLock(connected, await resolveValues(design.kubernetes.owner, half), async () =>
    work((await siteOf({ ...half, kube: connected })) as LiveSite),
  );
}

export async function install(
  half: Half,
  plan: InstallsPlan,
  onLate: (name: string) => Promise<void>,
): Promise<Installed> {
  const installs = await resolveValues(half.design.installs, half);
  const secrets = moduleSecretsOf(half.state);
  const emit: Emit = (event) => half.emit(concealedProse(event, concealer(secrets)));
  return withoutSecrets(secrets, () => atSite(half, (site) => installAll(site, { installs, plan, emit, onLate })));
}

/** Some installs before their turn, with only what they need of the pass over Hawser's own objects. Returns notes. */
export async function installEarly(
  half: Half,
  kube: Kube,
  plan: InstallsPlan,
  names: readonly string[],
  onLate: (name: string) => Promise<void>,
): Promise<readonly string[]> {
  const { design } = half;
  const accounts = design.identities.filter(({ install }) => names.some((name) => name === install));
  const isAccount = ({ namespace, name }: { namespace?: string; name: string }): boolean =>
    accounts.some((one) => one.namespace === namespace && one.name === name);
  const { owner, objects, awsAuth, identities } = design.kubernetes;
  const needed = {
    owner,
    objects: objects.filter(({ kind, metadata }) => kind === "ServiceAccount" && isAccount(metadata)),
    awsAuth: awsAuth && {
      roles: awsAuth.roles.filter(({ groups }) => groups.includes("system:nodes")),
      users: [],
      accounts: [],
    },
    identities: identities?.filter(isAccount),
  };
  await applyState(kube, await resolveValues(needed, half), { prune: false });
  const installs = design.installs.filter(({ name }) => names.includes(name));
  return (await install({ ...half, design: { ...design, installs } }, plan, onLate)).notes;
}

/** Returns notes. `isLast` says that the cluster goes too, and with it all that is left in its VPC. */
export function uninstall(
  half: Half,
  claims: readonly InstallClaim[],
  { peers }: InstallsPlan,
  isLast = false,
): Promise<string[]> {
  const { emit, cluster = {} } = half;
  return atSite(half, (site) => {
    const cleanUp = isLast
      ? async (): Promise<string[]> => []
      : cleanUpAfter({ ...half, cluster, kube: site.running.kube });
    return uninstallAll(site, claims, { wanted: peers.wanted, emit, cleanUp, isLast });
  });
}
