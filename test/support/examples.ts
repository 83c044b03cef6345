import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { design } from "../../src/design/design.ts";
import { sourceOfObject } from "../../src/spec/object-source.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { readYaml } from "../../src/spec/yaml.ts";

const FOLDER = fileURLToPath(new URL("../../examples/", import.meta.url));

/** The examples' names, such as `minimal`. */
export const EXAMPLE_NAMES = readdirSync(FOLDER).flatMap((file) => /^\d+-(.*)\.yaml$/.exec(file)?.[1] ?? []);

export function examplePath(name: string) {
  return FOLDER + readdirSync(FOLDER).find((file) => file.replace(/^\d+-/, "") === `${name}.yaml`);
}

export function exampleText(name: string) {
  return readFileSync(examplePath(name), "utf8");
}

export function exampleSpec(name: string) {
  return parseSpec(readYaml(exampleText(name), name), name).spec;
}

/** The design of a small spec, which must be valid. */
export function designOf(settings: object, lock = {}) {
  return design(parseSpec(sourceOfObject({ name: "shop", region: "us-west-2", ...settings })).spec, lock);
}
