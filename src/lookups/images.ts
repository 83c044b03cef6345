import { batchesOf } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import type { Lookups, WantedImage } from "../design/lookups.ts";
import type { ImageFamily } from "../eks/images.ts";
import { byRelease } from "../eks/versions.ts";
import type { Project } from "../project/project.ts";
import { recordOf } from "../project/workspace.ts";
import { groupAddress, KARPENTER_QUEUE, templateAddress } from "../render/addresses.ts";
import { imageTag } from "../render/terraform/compute/karpenter.ts";
import type { Lock } from "../spec/lock.ts";
import { refuse } from "../spec/parse.ts";

type Images = NonNullable<Lock["images"]>;

const MOST_PARAMETERS_PER_CALL = 10;

/** The stock image of each group and pool: the locked one, else the one that it runs, else the one that AWS recommends today. */
export async function lockImages(
  aws: Aws,
  project: Project,
  design: Lookups,
  known: { images: Images; state?: State },
): Promise<Images> {
  const { images: locked, state } = known;
  const ofGroups = design.groups.flatMap((group) => {
    const { parameters } = group.image;
    // EKS picks a managed group's Windows image, so that one is looked up only to see that there is one.
    const isPinned = group.kind === "self-managed" || parameters?.release !== undefined;
    const field = group.kind === "managed" && isPinned ? ("release" as const) : ("id" as const);
    const parameter = parameters?.[field];
    if (!parameters || !parameter) return [];
    const value = locked[parameters.id]?.[field] ?? (state && isPinned ? runningImage(state, group) : undefined);
    return [{ path: ["nodes", group.name, "image"], key: parameters.id, field, parameter, value }];
  });
  const ofPools = design.pools.flatMap(({ name, image: { family, parameters } }) => {
    if (!parameters) return [];
    const value = locked[parameters.id]?.release ?? (state && poolRelease(state, family, design.version));
    return [
      {
        path: ["karpenter", "pools", name, "image"],
        key: parameters.id,
        field: "release" as const,
        parameter: parameters.release,
        value,
      },
    ];
  });
  const wanted = [...ofGroups, ...ofPools];
  // Where managed groups of one image differ, the oldest release is set last and wins: the others are ahead of it.
  const held = wanted.flatMap(({ parameter, field, value }) => (value ? [{ parameter, field, value }] : []));
  const releases = held.filter(({ field }) => field === "release").sort((a, b) => byRelease(b.value, a.value));
  const settled = new Map([...held, ...releases].map(({ parameter, value }) => [parameter, value]));
  const read = await readParameters(
    aws,
    [...new Set(wanted.map(({ parameter }) => parameter))].filter((name) => !settled.has(name)),
  );
  const values = new Map([...settled, ...read]);
  refuse(
    project,
    wanted
      .filter(({ parameter }) => !values.has(parameter))
      .map(({ path, parameter }) => ({
        path,
        message: `AWS publishes no such image in ${aws.region} (${parameter}). Choose another family or version, or give \`image.id\`.`,
      })),
  );
  const images: Images = {};
  for (const { key, field, parameter } of wanted) images[key] = { ...images[key], [field]: values.get(parameter) };
  return images;
}

/** Only if the group still wants the kind of image that it was given. */
function runningImage(state: State, group: WantedImage): string | undefined {
  if (recordOf(state)?.images[group.name] !== group.image.parameters?.id) return undefined;
  return group.kind === "managed"
    ? state.get(groupAddress(group))?.text("release_version")
    : state.get(templateAddress(group.name))?.text("image_id");
}

function poolRelease(state: State, family: ImageFamily, version: string): string | undefined {
  const [kubernetes, release] =
    state
      .get(KARPENTER_QUEUE)
      ?.text(`tags.${imageTag(family)}`)
      ?.split(" ") ?? [];
  return kubernetes === version ? release : undefined;
}

export async function readParameters(aws: Aws, names: readonly string[]): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const Names of batchesOf(names, MOST_PARAMETERS_PER_CALL)) {
    const { Parameters = [] } = await (await aws.ssm()).getParameters({ Names });
    for (const { Name, Value } of Parameters) if (Name && Value) values.set(Name, Value);
  }
  return values;
}
