import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type Files, HEADER } from "../render/root.ts";
import { HawserError } from "../values/failure.ts";

/** Writes by renaming, so that a kill never leaves half a file. */
export function writeIfChanged(file: string, content: string): void {
  if (existsSync(file) && readFileSync(file, "utf8") === content) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileAtomic.sync(file, content, { fsync: false });
}

/** Throws if writing these files would overwrite one of the user's. */
export function refuseOverwriting(directory: string, files: Files): void {
  const generated = generatedIn(directory);
  const theirs = [...files.keys()].find((name) => !generated.has(name) && existsSync(join(directory, name)));
  if (theirs === undefined) return;
  throw new HawserError(
    "input",
    `${join(directory, theirs)} is not Hawser's, and a generated file needs its name. Rename it. Nothing was changed.`,
  );
}

/** Makes these the generated files of a folder. The user's own files stay as they are. */
export function writeGenerated(directory: string, files: Files): void {
  const stale = [...generatedIn(directory)].filter((name) => !files.has(name));
  mkdirSync(directory, { recursive: true });
  for (const [name, content] of files) writeIfChanged(join(directory, name), content);
  for (const name of stale) rmSync(join(directory, name), { force: true });
}

export function writeRoot(directory: string, files: Files): void {
  refuseOverwriting(directory, files);
  writeGenerated(directory, files);
}

/** Files with the header, and the user data that they name, which can hold no header. */
function generatedIn(directory: string): Set<string> {
  const names = ["", "merge/", "installs/"].flatMap((folder) => {
    const entries = existsSync(join(directory, folder)) ? readdirSync(join(directory, folder)) : [];
    return entries.filter((name) => /\.(tf|yaml)$/.test(name)).map((name) => folder + name);
  });
  return new Set(
    names.flatMap((name) => {
      const content = readFileSync(join(directory, name), "utf8");
      return content.startsWith(HEADER) ? [name, ...(content.match(/user-data\/[\w-]+\.tftpl/g) ?? [])] : [];
    }),
  );
}
