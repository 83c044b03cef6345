import { Code } from "../../src/render/hcl/tree.ts";
import { resourceFiles } from "../../src/render/root.ts";

const NAMING = ["name", "node_group_name_prefix", "creation_token", "description", "cidr_block"];

/** A line for each resource: its address, the keys that the root spells out, and what would force a replacement. */
export function identitiesOf(design) {
  const resources = resourceFiles(design).flatMap(([, blocks]) => blocks.filter(({ type }) => type === "resource"));
  return resources
    .map(({ labels, body: { attributes = {} } }) => {
      const each: any = attributes.for_each ?? {};
      const keys =
        each instanceof Code ? each.values.flat().filter((key) => typeof key === "string") : Object.keys(each);
      const names = NAMING.filter((key) => key !== "description" || labels[0] === "aws_security_group")
        .map((key) => attributes[key])
        .filter((value) => typeof value === "string");
      return [labels.join("."), ...keys.map((key) => `[${key}]`), ...names].join(" ");
    })
    .sort();
}
