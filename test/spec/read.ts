import { SpecError } from "../../src/spec/faults.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { readYaml } from "../../src/spec/yaml.ts";

/** Takes lines 1 and 2. */
export const HEADER = "name: shop\nregion: us-west-2\n";

export function read(text: string, header = HEADER) {
  return parseSpec(readYaml(header + text, "a.yaml"), "a.yaml").spec;
}

/** The error's lines, as the command prints them. Any other error than a SpecError fails the test. */
export function faults(text: string, header = HEADER) {
  try {
    read(text, header);
    return [];
  } catch (error) {
    if (error instanceof SpecError) return error.message.split("\n");
    throw error;
  }
}
