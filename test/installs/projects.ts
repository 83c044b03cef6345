import { join } from "node:path";
import { designProject } from "../../src/project/design-project.ts";
import { openProject } from "../../src/project/project.ts";
import { SpecError } from "../../src/spec/faults.ts";
import { HEADER } from "../spec/read.ts";
import { folderWith } from "../support/cli.ts";

export type Files = Record<string, string | Buffer>;

/** A folder whose spec has this text from line 3. */
export const specIn = (text: string, files: Files = {}) =>
  join(folderWith({ "a.yaml": HEADER + text, ...files }), "a.yaml");

export const projectWith = (text: string, files?: Files) => openProject(specIn(text, files));

export const installsOf = async (text: string, files?: Files): Promise<readonly any[]> =>
  designProject(await projectWith(text, files)).installs;

/** The error's lines, with paths from the spec's folder. */
export async function faultsOf(text: string, files?: Files) {
  const file = specIn(text, files);
  try {
    designProject(await openProject(file));
    return [];
  } catch (error) {
    if (error instanceof SpecError) return error.message.replaceAll(file.replace(/a\.yaml$/, ""), "").split("\n");
    throw error;
  }
}

export const configMap = (name: string, rest = "") =>
  `{ apiVersion: v1, kind: ConfigMap, metadata: { name: ${name} }, ${rest} }`;
