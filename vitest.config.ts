import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { canInstallPrograms } from "./src/sandbox/host/programs.ts";
import { TEST_ENVIRONMENT } from "./test/support/environment.ts";

const SANDBOX_TESTS = "test/**/*.sandbox.test.ts";
const CONDA_TESTS = "test/**/*.conda.test.ts";

const LEFT_OUT = `
!!! NOT RUN: every test that needs the sandbox or another program (${SANDBOX_TESTS}, ${CONDA_TESTS}).
!!! They come from conda-forge, and none of micromamba, mamba and conda is on PATH.
`;

const hasConda = canInstallPrograms();
// Each project reads this file anew, in the same process.
if (!hasConda && !process.env.HAWSER_TEST_WARNED) {
  process.env.HAWSER_TEST_WARNED = "1";
  if (process.env.CI) throw new Error(LEFT_OUT);
  process.once("exit", () => process.stderr.write(LEFT_OUT));
}

const files = readdirSync(new URL("test", import.meta.url), { recursive: true, encoding: "utf8" });
const sandboxFiles = files.filter((file) => file.endsWith(".sandbox.test.ts")).length;

/** The other files share their workers' modules, since loading those takes longer than most of their tests. */
const withMocks = files
  .map((file) => `test/${file}`)
  .filter(
    (file) => file.endsWith(".test.ts") && readFileSync(new URL(file, import.meta.url), "utf8").includes("vi.mock("),
  );

export default defineConfig({
  test: {
    env: TEST_ENVIRONMENT,
    testTimeout: 600_000,
    hookTimeout: 600_000,
    // Projects start in the order of their names. The sandbox's files take turns (test/support/turns.ts), each in a
    // worker that waits, and one more worker does the rest in the time that they leave idle.
    maxWorkers: hasConda ? sandboxFiles + 1 : undefined,
    projects: [
      { name: "sandbox", include: hasConda ? [SANDBOX_TESTS] : [] },
      { name: "tools", include: hasConda ? [CONDA_TESTS] : [] },
      {
        name: "unit",
        include: ["test/**/*.test.ts"],
        exclude: [SANDBOX_TESTS, CONDA_TESTS, ...withMocks],
        isolate: false,
      },
      { name: "with mocks", include: withMocks },
    ].map((test) => ({ extends: true, test: { ...test, globalSetup: ["test/support/build.ts"] } })),
  },
});
