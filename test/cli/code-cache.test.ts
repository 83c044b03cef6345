import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { CLI, folderWith } from "../support/cli.ts";

/** The real launcher, before chunks of the test's own. */
function installation(word: string) {
  const caches = folderWith();
  const folder = folderWith({
    "package.json": '{ "type": "module" }',
    "main.cjs": 'console.log(require("./word.cjs").word, Object.keys(require("node:crypto")).includes("createHash"));',
    "word.cjs": word,
  });
  copyFileSync(CLI, join(folder, "cli.js"));
  const run = (env = {}) =>
    execa(process.execPath, [join(folder, "cli.js")], { env: { XDG_CACHE_HOME: caches, ...env }, reject: false });
  const kept = () => {
    const all = join(caches, "hawser", "code");
    return existsSync(all) ? join(all, readdirSync(all)[0]!) : undefined;
  };
  return { folder, run, kept };
}

const saying = (word: string) => `exports.word = "${word}";`;

test("code is kept once, and is not used for another source of the same length", async () => {
  const { folder, run, kept } = installation(saying("«old»"));
  await run();
  const written = () => statSync(join(kept()!, "word.cjs"), { bigint: true }).mtimeNs;
  const first = written();
  expect([(await run()).stdout, written()]).toEqual(["«old» true", first]);
  writeFileSync(join(folder, "word.cjs"), saying("«new»"));
  expect((await run()).stdout).toBe("«new» true");
});

test("damaged code is compiled anew", async () => {
  const { run, kept } = installation(saying("whole"));
  await run();
  const entry = join(kept()!, "word.cjs");
  writeFileSync(entry, readFileSync(entry, "latin1").replace("whole", "wrong"), "latin1");
  writeFileSync(join(kept()!, "main.cjs"), "");
  expect(readFileSync(entry, "latin1")).toContain("wrong");
  expect((await run()).stdout).toBe("whole true");
});

test("the code of a chunk that is gone is removed", async () => {
  const { folder, run, kept } = installation(saying("a"));
  await run();
  rmSync(join(folder, "word.cjs"));
  writeFileSync(join(folder, "main.cjs"), "");
  await run();
  expect(readdirSync(kept()!)).toEqual(["main.cjs"]);
});

test.each([{ NODE_DISABLE_COMPILE_CACHE: "1" }, { XDG_CACHE_HOME: CLI }])(
  "with %j it runs, and keeps nothing",
  async (env) => {
    const { run, kept } = installation(saying("a"));
    expect([await run(env), kept()]).toMatchObject([{ stdout: "a true", stderr: "", exitCode: 0 }, undefined]);
  },
);

test("a stack trace from cached code names its function, file and line", async () => {
  const { run } = installation('\nfunction fail() { throw new Error("no"); }\nfail();');
  await run();
  expect((await run()).stderr).toMatch(/at fail \(.*word\.cjs:2:25\)/);
});
