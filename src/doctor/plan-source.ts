import { readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { STDIN } from "../project/read-text.ts";
import type { SourceReading } from "../readers/terraform/source/index.ts";
import type { Stack } from "../readers/terraform/stack.ts";
import { HawserError } from "../values/failure.ts";

/** A folder, `false` for none, or nothing for the folder that the plan lies in. */
export type SourceChoice = string | false | undefined;

/** Adds what its source tells to a plan. The parser is loaded only if there is source. */
export async function addSource(
  stack: Stack,
  choice: SourceChoice,
  dataFolder?: string,
): Promise<SourceReading | undefined> {
  const folder = choice ?? (stack.file !== STDIN && dirname(stack.file));
  if (folder === false) return undefined;
  if (choice && !holdsCode(choice))
    throw new HawserError("input", `--source: ${choice} is not a folder with .tf files.`);
  // A state records no configuration to hold the source against, and hides no value.
  if (!("configuration" in stack.document) || !holdsCode(folder)) return undefined;
  const [{ openSource }, { readSource }] = await Promise.all([
    import("./source-files.ts"),
    import("../readers/terraform/source/index.ts"),
  ]);
  try {
    return readSource(stack, await openSource(folder, dataFolder));
  } catch (error) {
    // Nobody asked for the files that merely lie beside a plan, so they cannot stop its check.
    if (choice || !(error instanceof HawserError)) throw error;
    return { notes: [`${error.message} Only ${stack.file} is read.`], locate: (location) => location };
  }
}

function holdsCode(folder: string): boolean {
  try {
    return (
      statSync(folder).isDirectory() && readdirSync(folder).some((name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name))
    );
  } catch {
    return false;
  }
}
