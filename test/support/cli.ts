import { appendFileSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs the built command. It never throws on an exit code, so that tests can assert on it. */
export function hawser(args: string[], options: { cwd?: string; env?: Record<string, string | undefined> } = {}) {
  // Applies take most of CI's time, so it counts them.
  if (args[0] === "apply" && process.env.HAWSER_TEST_APPLIES) appendFileSync(process.env.HAWSER_TEST_APPLIES, ".");
  return execa(process.execPath, [CLI, ...args], { reject: false, all: true, stdin: "ignore", ...options });
}

/** A new temporary folder that holds the given files. */
export function folderWith(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), "hawser-test-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
