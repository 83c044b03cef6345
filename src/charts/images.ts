import { mirrored, mirroredIn } from "../eks/mirror.ts";
import { designProject } from "../project/design-project.ts";
import type { Project } from "../project/project.ts";
import { SpecError } from "../spec/faults.ts";
import type { Path } from "../spec/source.ts";
import { CRD } from "../values/api-groups.ts";
import { withVariableNames } from "../values/environment.ts";
import { HawserError } from "../values/failure.ts";
import { objectsOf } from "../values/install.ts";
import { kubernetesOf } from "./preview.ts";
import { renderCharts } from "./rendered.ts";

export interface Images {
  readonly copies: ReadonlyArray<{ readonly from: string; readonly to: string }>;
  /** Those of pods that do not name the mirror. */
  readonly others: readonly string[];
}

/** The images that a spec's installs pull. A list that might lack one is refused. */
export async function imagesOf(project: Project): Promise<Images> {
  const stop = (path: Path, message: string): never => {
    throw new SpecError([{ location: project.locate(path), message }]);
  };
  const designed = designProject(project);
  const mirror = designed.mirror ?? stop(["imageMirror"], "The spec names no mirror. Set `imageMirror`.");
  if (!kubernetesOf(designed))
    stop(
      ["kubernetes"],
      "The images follow the cluster's version. Set `kubernetes`, or run `hawser plan`, which locks it.",
    );
  const { design, unrendered } = await renderCharts(project, designed, { hooks: true });
  if (unrendered[0])
    throw new HawserError("operation", `The images of ${unrendered[0].name} are not known. ${unrendered[0].reason}`);
  // A controller may name an image in an argument, for pods that it starts itself.
  const text = JSON.stringify(design.installs.flatMap(objectsOf).filter(({ kind }) => kind !== CRD.kind));
  const named = [...text.matchAll(/"image":"([^"]+)"/g)].flatMap(([, image]) => image ?? []);
  const others = [...new Set(named)].filter((image) => !image.startsWith(mirrored(mirror, ""))).sort();
  return { copies: mirroredIn(text, mirror), others: withVariableNames(others) };
}
