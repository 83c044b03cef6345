import type { AddonInfo, AddonVersionInfo } from "@aws-sdk/client-eks";
import { describeCluster } from "../clients/aws/cluster.ts";
import { unlessNotFound } from "../clients/aws/errors.ts";
import { allPages } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import type { Addon } from "../design/addons.ts";
import type { Lookups } from "../design/lookups.ts";
import { defaultAmong, isOneStep, newestFirst, stepTowards, unpinnedVersion } from "../eks/addon-versions.ts";
import { CNI, traitsOf } from "../eks/addons.ts";
import type { Project } from "../project/project.ts";
import { addonAddress } from "../render/addresses.ts";
import { type Problem, quote } from "../spec/faults.ts";
import type { Lock } from "../spec/lock.ts";
import { nearest } from "../spec/nearest.ts";
import { refuse } from "../spec/parse.ts";

type Locked = NonNullable<Lock["addons"]>;

export interface KnownAddons {
  readonly locked: Locked;
  readonly state: State;
  /** Whether an add-on that is not locked keeps the version that it runs. */
  readonly keepRunning: boolean;
  /** Whether one that is not locked takes the newest version, and not EKS's default. */
  readonly upgrade?: boolean;
}

/** `design` must have been made with `known.locked`, so that only add-ons with no usable lock lack a version. */
export async function lockAddons(aws: Aws, project: Project, design: Lookups, known: KnownAddons): Promise<Locked> {
  const problems = await lackingPrerequisites(aws, design);
  const entries = await Promise.all(
    design.addons.map(async (addon) => {
      const { name, choice } = addon;
      const running = known.state.get(addonAddress(name))?.text("addon_version");
      const kept = known.keepRunning && !known.locked[name] ? running : undefined;
      const isSettled = choice === "exact" ? addon.version === running : (addon.version ?? kept) !== undefined;
      const settled = isSettled ? (addon.version ?? kept) : undefined;
      const from = name === CNI && running ? await runningCni(aws, design.name) : undefined;
      const version =
        settled && isOneStep(from ?? settled, settled)
          ? settled
          : await lookUp(aws, design.version, addon, { from, running, upgrade: known.upgrade }, problems);
      return choice === "exact" || version === undefined
        ? []
        : [[name, { version, choice, kubernetes: design.version }] as const];
    }),
  );
  refuse(project, problems);
  return Object.fromEntries(entries.flat());
}

/** In a cluster that runs, a chart may stand in for one. A new cluster has none. */
async function lackingPrerequisites(aws: Aws, design: Lookups): Promise<Problem[]> {
  const problems = design.addons.flatMap(({ name, after }) => {
    const { prerequisite } = traitsOf(name);
    if (!prerequisite || after.includes(prerequisite)) return [];
    const cure = `Add \`${prerequisite}: true\`, or add ${name} once a chart has installed ${prerequisite}.`;
    return [{ path: ["addons", name], message: `EKS cannot create ${name} without ${prerequisite}. ${cure}` }];
  });
  return problems.length > 0 && (await describeCluster(aws, design.name)) ? [] : problems;
}

interface Standing {
  /** The running version of an add-on that moves by one minor at a time. */
  readonly from?: string;
  readonly running?: string;
  readonly upgrade?: boolean;
}

/** From EKS, since a state may be behind. */
async function runningCni(aws: Aws, clusterName: string): Promise<string | undefined> {
  const described = await unlessNotFound((await aws.eks()).describeAddon({ clusterName, addonName: CNI }));
  return described?.addon?.addonVersion;
}

async function offeredVersions(aws: Aws, kubernetes: string, name: string): Promise<AddonVersionInfo[]> {
  return (await catalogue(aws, kubernetes, name)).flatMap((addon) => addon.addonVersions ?? []);
}

export async function newestAddonVersion(aws: Aws, kubernetes: string, name: string): Promise<string | undefined> {
  return newestFirst(await offeredVersions(aws, kubernetes, name))[0];
}

async function lookUp(
  aws: Aws,
  kubernetes: string,
  { name, choice, version }: Addon,
  standing: Standing,
  problems: Problem[],
): Promise<string | undefined> {
  const { from } = standing;
  const offered = await offeredVersions(aws, kubernetes, name);
  const names = newestFirst(offered);
  if (names.length === 0) {
    const near = nearest(
      name,
      (await catalogue(aws, kubernetes)).flatMap(({ addonName }) => addonName ?? []),
    );
    const cure = near ? `Did you mean "${near}"?` : "Remove it, or install it with Helm.";
    problems.push({
      path: ["addons", name],
      message: `EKS has no add-on ${quote(name)} for Kubernetes ${kubernetes}. ${cure}`,
    });
  } else if (choice === "exact" && !names.includes(version ?? "")) {
    const message = `EKS does not offer ${quote(version)} for Kubernetes ${kubernetes}. Write latest, or one like ${names.slice(0, 3).join(", ")}.`;
    problems.push({ path: ["addons", name, "version"], message });
  }
  const byDefault = choice === "default" ? defaultAmong(offered, kubernetes) : undefined;
  const wanted = version ?? unpinnedVersion(names, byDefault, standing);
  if (!wanted || !from || isOneStep(from, wanted)) return wanted;
  const step = stepTowards(wanted, from, names);
  if (step && choice !== "exact") return step;
  const cure = step
    ? `Apply ${step} first.`
    : `Kubernetes ${kubernetes} has none in between, so first run \`hawser apply --upgrade\` on the version that runs.`;
  const message = `${name} moves by one minor at a time, and ${wanted} is further from ${from}, which runs. ${cure}`;
  problems.push({ path: ["addons", name, "version"], message });
  return undefined;
}

async function catalogue(aws: Aws, kubernetesVersion: string, addonName?: string): Promise<AddonInfo[]> {
  const eks = await aws.eks();
  return allPages(
    (nextToken) => eks.describeAddonVersions({ addonName, kubernetesVersion, nextToken }),
    (page) => page.addons,
  );
}
