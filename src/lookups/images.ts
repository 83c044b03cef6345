import { batchesOf } from "../clients/aws/pages.ts";
import type { Aws } from "../clients/aws/session.ts";
import type { State } from "../clients/engine/state.ts";
import type { Lookups, WantedImage } from "../design/lookups.ts";
import type { Project } from "../project/project.ts";
import { recordOf } from "../project/workspace.ts";
import { groupAddress, templateAddress } from "../render/addresses.ts";
import type { Lock } from "../spec/lock.ts";
import { refuse } from "../spec/parse.ts";
import { byRelease } from "./releases.ts";

type Images = NonNullable<Lock["images"]>;

const MOST_PARAMETERS_PER_CALL = 10;

/** The stock image of each group: the locked one, else the one that it runs, else the one that AWS recommends today. */
export async function lockImages(
  aws: Aws,
  project: Project,
  design: Lookups,
  known: { images: Images; state?: State },
): Promise<Images> {
  const wanted = design.groups.flatMap((group) => {
    const { parameters } = group.image;
    if (!parameters) return [];
    const field = group.managed ? ("release" as const) : ("id" as const);
    const value = known.images[parameters.id]?.[field] ?? (known.state && runningImage(known.state, group));
    return [{ group, key: parameters.id, field, parameter: parameters[field], value }];
  });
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
      .map(({ group, parameter }) => ({
        path: ["nodes", group.name, "image"],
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
  return group.managed
    ? state.get(groupAddress(group))?.text("release_version")
    : state.get(templateAddress(group.name))?.text("image_id");
}

async function readParameters(aws: Aws, names: readonly string[]): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const Names of batchesOf(names, MOST_PARAMETERS_PER_CALL)) {
    const { Parameters = [] } = await (await aws.ssm()).getParameters({ Names });
    for (const { Name, Value } of Parameters) if (Name && Value) values.set(Name, Value);
  }
  return values;
}
