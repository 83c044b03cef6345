import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PLAN_TEXT } from "../readers/terraform-plans.ts";
import { folderWith, hawser } from "../support/cli.ts";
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
