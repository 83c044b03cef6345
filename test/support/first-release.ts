import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { createJiti } from "jiti";

const COMMIT = "8e86225";
const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

async function extractFirstRelease(folder: string) {
  const archive = await execa("git", ["archive", COMMIT], { cwd: REPOSITORY, encoding: "buffer", reject: false });
  if (archive.failed)
    throw new Error(
      `This test builds the first release, ${COMMIT}, which this clone lacks. Run: git fetch --unshallow`,
    );
  mkdirSync(join(folder, "dist"), { recursive: true });
  await execa("tar", ["-x"], { cwd: folder, input: archive.stdout });
  symlinkSync(join(REPOSITORY, "node_modules"), join(folder, "node_modules"));
}

/** The first release's constructs, from their source. Their function is an empty file. */
export async function firstConstructs(folder: string) {
  await extractFirstRelease(folder);
  mkdirSync(join(folder, "dist", "cdk-handler"));
  writeFileSync(join(folder, "dist", "cdk-handler", "index.mjs"), "");
  return createJiti(import.meta.url).import<any>(join(folder, "src", "cdk", "index.ts"));
}

/** Builds the first release in a new folder, with today's libraries, and returns the path of its command. */
export async function buildFirstRelease(folder: string) {
  await extractFirstRelease(folder);
  // With this file there, the build leaves out the library's types, which take most of its time.
  writeFileSync(join(folder, "dist", "index.d.ts"), "");
  await execa(process.execPath, ["scripts/build.mjs", "--keep-types"], { cwd: folder });
  return join(folder, "dist", "cli.js");
}
