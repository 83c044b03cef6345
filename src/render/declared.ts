import type { Design } from "../design/design.ts";
import type { Expression, Fields } from "./hcl/tree.ts";
import { resourceFiles } from "./root.ts";
import { EACH_KEY } from "./terraform/references.ts";

/** The names by which a resource of the root can be found in AWS. */
export interface Declared {
  readonly name: string | undefined;
  nameTag(key: string | undefined): string | undefined;
}

/** The root's resources, by their address without a key. */
export function declaredIn(design: Design): Map<string, Declared> {
  const resources = resourceFiles(design).flatMap(([, blocks]) => blocks.filter(({ type }) => type === "resource"));
  return new Map(
    resources.map(({ labels, body: { attributes = {} } }) => {
      const name = typeof attributes.name === "string" ? attributes.name : undefined;
      return [
        labels.join("."),
        { name, nameTag: (key) => nameTagOf((attributes.tags as Fields | undefined)?.Name, key) },
      ];
    }),
  );
}

function nameTagOf(tag: Expression | undefined, key = ""): string | undefined {
  return typeof tag === "string" ? tag.replace(EACH_KEY, key) : undefined;
}
