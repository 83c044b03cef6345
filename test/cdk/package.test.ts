import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { beforeAll, expect, it } from "vitest";
import { EXAMPLES_FOLDER, synthesizeApp } from "../support/cdk-examples.ts";
import { folderWith } from "../support/cli.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

let tarball: string;

beforeAll(async () => {
  const folder = folderWith();
  const { stdout } = await execa("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder], {
    cwd: ROOT,
  });
  tarball = join(folder, stdout.trim().split("\n").at(-1)!);
});

/** A project with the packed package in it. The other packages are links, which needs no registry. */
async function project(files: Record<string, string>, packages: string[]) {
  const folder = folderWith(files);
  const home = join(folder, "node_modules", "hawser");
  mkdirSync(home, { recursive: true });
  await execa("tar", ["-xzf", tarball, "-C", home, "--strip-components", "1"]);
  for (const name of packages) {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  return folder;
}

it.each(["commonjs", "module"])("type-checks and synthesizes in an app of type %s", async (type) => {
  const compilerOptions = { target: "es2022", module: "nodenext", strict: true, skipLibCheck: true, types: [] };
  const mistake =
    '// @ts-expect-error: the types are really there.\n() => new Nodes(dataStack, "Bad", { cluster, minNodes: "3" });\n';
  const files = {
    "package.json": JSON.stringify({ type }),
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["app.ts"] }),
    "app.ts": readFileSync(join(EXAMPLES_FOLDER, "three-stacks.ts"), "utf8") + mistake,
  };
  const folder = await project(files, Object.keys({ ...dependencies, ...peerDependencies }));
  await execa(join(ROOT, "node_modules/.bin/tsc"), { cwd: folder });
  const app = await synthesizeApp(["app.js"], folder);

  expect(app.templates).toHaveLength(3);
  const assets = JSON.parse(readFileSync(join(app.folder, "Shop.assets.json"), "utf8")).files;
  const handlers = Object.values<any>(assets).filter(({ source }) =>
    existsSync(join(app.folder, source.path, "index.mjs")),
  );
  expect(handlers).toHaveLength(1);
});

it("checks a template with no CDK installed", async () => {
  const template = "Resources:\n  Cluster:\n    Type: AWS::EKS::Cluster\n    Properties: { Name: demo }\n";
  const folder = await project({ "cluster.yaml": template }, Object.keys(dependencies));
  const { stdout } = await execa(
    process.execPath,
    ["node_modules/hawser/dist/cli.js", "check", "cluster.yaml", "--format", "json"],
    { cwd: folder },
  );
  expect(JSON.parse(stdout).findings).toEqual([]);
});
