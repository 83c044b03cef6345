// The package as users get it, in folders outside the checkout.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { startSandbox, stopSandbox } from "../src/sandbox/index.ts";
import { folderWith } from "./support/cli.ts";
import { judge } from "./support/judges.ts";
import { gitUrl, npm, packedTarball, ROOT } from "./support/package.ts";
import { LONGEST_WAIT, takeTurn } from "./support/turns.ts";

// A git install builds the package, with what little of the cores a sandbox beside it leaves.
vi.setConfig({ testTimeout: 1_200_000, hookTimeout: 1_200_000 });

const SPEC = "name: installed\nregion: us-west-2\n";

const PROGRAM = `
import { build, check, defineCluster, SpecError } from "hawser";

const spec = defineCluster({ name: "typed", region: "us-west-2", nodes: { web: { type: "self-managed" } } });
// @ts-expect-error: the spec's own type is there.
() => defineCluster({ name: "typed", region: "us-west-2", nodes: { web: { type: "fargate" } } });
const { passed } = await check(spec);
const { files } = await build(spec, { out: "from-library" });
const refused = await check({ ...spec, name: "" }).catch((error: unknown) => error instanceof SpecError);
console.log(JSON.stringify([passed > 10, files.some((file) => file.endsWith("control-plane.tf")), refused]));
`;

const compilerOptions = { target: "es2022", module: "nodenext", strict: true, skipLibCheck: false, types: [] };

function project() {
  return folderWith({
    "package.json": '{ "type": "module" }',
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["program.ts"] }),
    "program.ts": PROGRAM,
    "hawser.yaml": SPEC,
    "cluster.ts":
      'import { defineCluster } from "hawser";\nexport default defineCluster({ name: "in-ts" as string, region: "us-west-2" });',
  });
}

async function expectBuild(
  cwd: string,
  run: (args: string[]) => Promise<any>,
  spec = "hawser.yaml",
  name = "installed",
) {
  rmSync(join(cwd, "out"), { recursive: true, force: true });
  const { stderr } = await run(["build", spec, "--out", "out"]);
  expect(stderr).toBe("");
  expect(readFileSync(join(cwd, "out/terraform/control-plane.tf"), "utf8")).toContain(`"${name}"`);
}

async function expectLibrary(cwd: string, node = process.execPath) {
  const { all } = await execa(node, ["--pending-deprecation", "program.js"], { cwd, all: true });
  expect(all).toBe("[true,true,true]");
  const required = await execa(node, ["--input-type=commonjs", "--print", 'typeof require("hawser").apply'], { cwd });
  expect(required.stdout).toBe("function");
}

const fromTarball = project();
let log: string;

beforeAll(async () => {
  log = (await npm(["install", await packedTarball()], fromTarball)).all;
  await execa(join(ROOT, "node_modules/.bin/tsc"), { cwd: fromTarball });
});

describe("installed from a tarball", () => {
  const cwd = fromTarball;
  const npx = (args: string[]) => npm(["exec", "--no", "--", "hawser", ...args], cwd);

  it("brings no other package, and no warning of deprecation", () => {
    expect(readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith("."))).toEqual(["hawser"]);
    expect(log).not.toMatch(/deprecat|EBADENGINE/i);
  });

  it("holds what runs, and nothing else", () => {
    const home = join(cwd, "node_modules/hawser");
    const { exports, imports } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
    const named = JSON.stringify([exports, imports]).match(/\.\/dist\/[^"]+/g)!;
    const needed = [...named, "dist/moto/server.py", "dist/THIRD-PARTY-LICENSES.txt", "LICENSE"];
    expect(needed.filter((file) => !existsSync(join(home, file)))).toEqual([]);

    const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const usual =
      /\.([cm]?js|d\.c?ts|py|wasm)$|^(package\.json|schema\.json|README\.md|LICENSE|THIRD-PARTY-LICENSES\.txt)$/;
    expect(files.map(({ name }) => name).filter((name) => !usual.test(name))).toEqual([]);
    expect(readdirSync(home).filter((name) => !usual.test(name))).toEqual(["dist"]);
  });

  it("builds a spec in YAML, and one in TypeScript", async () => {
    await expectBuild(cwd, npx);
    await expectBuild(cwd, npx, "cluster.ts", "in-ts");
  });

  it("imports with its types", () => expectLibrary(cwd));
});

it("installs globally from a git URL", async () => {
  const [cwd, prefix] = [project(), folderWith()];
  await npm(["install", "--global", "--prefix", prefix, await gitUrl()], cwd);
  const run = (args: string[]) => execa(join(prefix, "bin/hawser"), args, { cwd });
  await expectBuild(cwd, run, "cluster.ts", "in-ts");
  const contents = (home: string) =>
    readdirSync(join(home, "node_modules/hawser/dist")).filter((name) => !/-[\w-]{8}\./.test(name));
  expect(contents(join(prefix, "lib"))).toEqual(contents(fromTarball));
});

it.each(["20.20.2", "22.22.3", "24.16.0", "26.10.0"])("runs on Node %s, with no warning", async (version) => {
  const node = await judge(`nodejs=${version}`, "node");
  const cwd = fromTarball;
  const env = { PATH: [dirname(node), process.env.PATH].join(delimiter), NODE_OPTIONS: "--pending-deprecation" };
  const run = (args: string[]) => execa(join(cwd, "node_modules/.bin/hawser"), args, { cwd, env, reject: false });
  await expectBuild(cwd, run);
  await expectBuild(cwd, run, "cluster.ts", "in-ts");
  await expectLibrary(cwd, node);
  expect(await run(["check"])).toMatchObject({ exitCode: 0, stderr: "" });

  const token = await run(["token", "--cluster", "demo", "--region", "us-west-2"]);
  expect([JSON.parse(token.stdout).kind, token.stderr]).toEqual(["ExecCredential", ""]);
  // This loads the AWS SDK and the HTTP client. Nothing listens at the tests' endpoint.
  const { stderr } = await run(["doctor", "--cluster", "demo", "--region", "us-west-2"]);
  expect(stderr).toMatch(/^Cannot reach AWS at 127\.0\.0\.1:9 .*$/);
});

describe("in the sandbox", () => {
  const rehearsal = folderWith();

  beforeAll(async () => {
    const endTurn = await takeTurn();
    return () => stopSandbox(rehearsal).finally(endTurn);
  }, LONGEST_WAIT);

  it("the install applies a spec", async () => {
    const spec = `${SPEC}network: { zones: 2 }\nnodes: { web: { size: 1 } }\n`;
    writeFileSync(join(rehearsal, "hawser.yaml"), spec);
    const { all } = await npm(
      ["exec", "--no", "--prefix", fromTarball, "--", "hawser", "apply", "--sandbox", "--yes"],
      rehearsal,
    );
    expect(all).not.toMatch(/deprecat|Warning: /i);

    const { kubectl, env } = await startSandbox({ directory: rehearsal });
    const { stdout } = await execa(kubectl, ["get", "nodes"], { env });
    expect(stdout).toMatch(/^ip-\S+ +Ready /m);
  });
});
