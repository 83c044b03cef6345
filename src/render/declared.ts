import type { Design } from "../design/design.ts";
import { isJsonObject } from "../values/json.ts";
import { Code, type Expression } from "./hcl/tree.ts";
import { resourceFiles } from "./root.ts";

export interface Declared {
  /** Its name in AWS, if it has one that the root spells out. */
  readonly name: string | undefined;
  /** The keys of its instances, if the root spells them out. */
  readonly keys: readonly string[] | undefined;
}

/** The root's resources, by their address without a key. */
export function declaredIn(design: Design): Map<string, Declared> {
  const resources = resourceFiles(design).flatMap(([, blocks]) => blocks.filter(({ type }) => type === "resource"));
  return new Map(
    resources.map(({ labels, body: { attributes = {} } }) => {
      const name = attributes.name ?? attributes.creation_token;
      return [
        labels.join("."),
        { name: typeof name === "string" ? name : undefined, keys: keysOf(attributes.for_each) },
      ];
    }),
  );
}

function keysOf(forEach: Expression | undefined): string[] | undefined {
  if (!(forEach instanceof Code)) return isJsonObject(forEach) ? Object.keys(forEach) : undefined;
  const [items] = forEach.pieces[0] === "toset(" ? forEach.values : [];
  return Array.isArray(items) && items.every((item) => typeof item === "string") ? items : undefined;
}
