import { unlessNotFound } from "../clients/aws/errors.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { AttributeChange } from "../clients/engine/plan-details.ts";
import type { State } from "../clients/engine/state.ts";
import type { Design } from "../design/design.ts";
import { withGroups } from "../design/design.ts";
import type { Lookups, WantedImage } from "../design/lookups.ts";
import type { NodeGroup } from "../design/nodes.ts";
import { byRelease } from "../eks/versions.ts";
import { readLock, writeLock } from "../project/lock-file.ts";
import type { Project } from "../project/project.ts";
import { groupAddress } from "../render/addresses.ts";
import type { Lock } from "../spec/lock.ts";

/**
 * The managed groups that run a newer release than the locked one. The provider names the release only when that
 * changes, so with any other change of a group's template EKS takes the newest, and it does not go back.
 */
export async function groupsAhead(
  aws: Aws,
  design: Pick<Lookups, "name" | "version" | "groups">,
  state: State,
  images: Lock["images"],
): Promise<Lock["releases"]> {
  const ahead = await Promise.all(
    design.groups.map(async (group) => {
      const image = group.image.parameters?.id;
      const locked = group.kind === "managed" && image && images?.[image]?.release;
      const release = locked && (await runningRelease(aws, design, state, group));
      return release && byRelease(release, locked) > 0 ? [[group.name, { image, release }] as const] : [];
    }),
  );
  return ahead.flat().length > 0 ? Object.fromEntries(ahead.flat()) : undefined;
}

/** For a plan that is made in the middle of an apply, which must not take back what an earlier part's roll brought. */
export async function atRunningReleases(aws: Aws, design: Design, state: State): Promise<Design> {
  const groups = await Promise.all(
    design.groups.map(async (group) => {
      const { release: wanted } = group.image;
      const release = wanted && (await runningRelease(aws, design, state, group));
      return release && byRelease(release, wanted) > 0 ? { ...group, image: { ...group.image, release } } : group;
    }),
  );
  return withGroups(design, groups);
}

/** From EKS, since an apply that was interrupted in a roll has not told the state. */
async function runningRelease(
  aws: Aws,
  design: Pick<Lookups, "name" | "version">,
  state: State,
  group: WantedImage,
): Promise<string | undefined> {
  const nodegroupName = state.get(groupAddress(group))?.text("node_group_name");
  if (!nodegroupName) return undefined;
  const found = await unlessNotFound((await aws.eks()).describeNodegroup({ clusterName: design.name, nodegroupName }));
  const { amiType, version, releaseVersion } = found?.nodegroup ?? {};
  return amiType === group.image.amiType && version === (group.image.version ?? design.version)
    ? releaseVersion
    : undefined;
}

/** For a plan: the engine shows no change of image where it will leave the choice to EKS. */
export function notesOnReleases(
  { groups }: Design,
  details: ReadonlyMap<string, readonly AttributeChange[]>,
): string[] {
  const leavesChoice = (group: NodeGroup): boolean => {
    const changes = (details.get(groupAddress(group)) ?? []).filter(({ forcesReplacement }) => !forcesReplacement);
    const has = (attribute: string): boolean => changes.some(({ name }) => name.startsWith(attribute));
    return has("launch_template") && !has("release_version");
  };
  return groups
    .filter((group) => group.kind === "managed" && group.image.parameters?.release && leavesChoice(group))
    .map(({ name }) => `As it rolls node group ${name}, EKS takes the newest image, if there is one past the lock's.`);
}

/** After an apply, takes into the lock what EKS moved to a newer release. Returns a note for each such group. */
export async function lockRunningReleases(
  { aws, project }: { readonly aws: Aws; readonly project: Project },
  design: Design,
  state: State,
): Promise<string[]> {
  const lock = readLock(project);
  const releases = await groupsAhead(aws, design, state, lock.images);
  const moved = Object.entries(releases ?? {}).filter(
    ([name, { release }]) => lock.releases?.[name]?.release !== release,
  );
  if (moved.length > 0) writeLock(project, { ...lock, releases });
  return moved.map(
    ([name, { release }]) =>
      `As it rolled node group ${name}, EKS took the newest image, ${release}. The lock now holds it.`,
  );
}
