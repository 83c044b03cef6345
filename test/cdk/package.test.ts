import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, it } from "vitest";
import { EXAMPLES_FOLDER, synthesizeApp } from "../support/cdk-examples.ts";
import { folderWith } from "../support/cli.ts";
import { npm, packedTarball, ROOT } from "../support/package.ts";

let tarball: string;

beforeAll(async () => {
  tarball = await packedTarball();
});

/** A project with the packed package in it. The CDK is linked, which needs no registry. */
async function project(files: Record<string, string>) {
  const folder = folderWith(files);
  await npm(["install", "--offline", tarball], folder);
  for (const name of ["aws-cdk-lib", "constructs"]) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  return folder;
}

it.each(["commonjs", "module"])("type-checks, synthesizes and passes check in an app of type %s", async (type) => {
  const compilerOptions = { target: "es2022", module: "nodenext", strict: true, skipLibCheck: true, types: [] };
  const mistake =
    '// @ts-expect-error: the types are really there.\n() => new Nodes(dataStack, "Bad", { cluster, minNodes: "3" });\n';
  const cwd = await project({
    "package.json": JSON.stringify({ type }),
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["app.ts"] }),
    "app.ts": readFileSync(join(EXAMPLES_FOLDER, "three-stacks.ts"), "utf8") + mistake,
  });
  await execa(join(ROOT, "node_modules/.bin/tsc"), { cwd });
  const app = await synthesizeApp(["app.js"], cwd);
  expect(app.output).toBe("");
  expect(app.templates).toHaveLength(3);

  const assets = JSON.parse(readFileSync(join(app.folder, "Shop.assets.json"), "utf8")).files;
  const handlers = Object.values<any>(assets).filter(({ source }) =>
    existsSync(join(app.folder, source.path, "index.mjs")),
  );
  expect(handlers).toHaveLength(1);

  const { stdout } = await execa(join(cwd, "node_modules/.bin/hawser"), ["check", app.folder, "--format", "json"]);
  expect(JSON.parse(stdout).findings).toEqual([]);
  expect(JSON.parse(stdout).passed).toBeGreaterThan(10);
});
