import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { PLAN_TEXT } from "../readers/terraform-plans.ts";
import { CLI, folderWith, hawser } from "../support/cli.ts";
import { examplePath } from "../support/examples.ts";

const LISTER = 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));';

test.each([
  ["check plan.json", "checks", ["spec", "design", "source-files"]],
  ["build --out built", "design", ["managed-policies"]],
  ["--version", "values", ["spec", "eks", "yaml"]],
])("`%s` loads the chunk %s, and none of %j", async (command, needed, spared) => {
  const cwd = folderWith({ "plan.json": PLAN_TEXT, "lister.cjs": LISTER });
  copyFileSync(examplePath("reference"), join(cwd, "hawser.yaml"));
  const { stderr } = await hawser(command.split(" "), { cwd, env: { NODE_OPTIONS: "--require ./lister.cjs" } });
  const loaded = [...stderr.matchAll(/([\w-]+)-[\w-]{8}\.cjs$/gm)].map(([, name]) => name);
  expect(loaded).toContain(needed);
  expect(spared.filter((name) => loaded.includes(name))).toEqual([]);
});

const LOADS_ALL = `
for (const file of require("node:fs").readdirSync(".").filter((name) => /-[\\w-]{8}\\.cjs$/.test(name))) {
  const unset = Object.entries(require("./" + file)).filter(([, value]) => value === undefined);
  console.error(JSON.stringify({ file, unset: unset.map(([name]) => name) }));
}`;

test("every chunk loads, and holds all that it exports", async () => {
  // Some bring the command along, which must have something to do.
  const args = ["--no-warnings", "--eval", LOADS_ALL, "--", "--version"];
  const { stderr } = await execa(process.execPath, args, { cwd: dirname(CLI) });
  const chunks = stderr.split("\n").map((line) => JSON.parse(line));
  expect(chunks.length).toBeGreaterThan(50);
  expect(chunks.filter(({ unset }) => unset.length > 0)).toEqual([]);
});
