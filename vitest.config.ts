import { defineConfig } from "vitest/config";
import { canInstallPrograms } from "./src/sandbox/host/programs.ts";

const SANDBOX_TESTS = "test/**/*.sandbox.test.ts";

const LEFT_OUT = `
!!! NOT RUN: every test that needs the sandbox (${SANDBOX_TESTS}).
!!! Its programs come from conda-forge, and none of micromamba, mamba and conda is on PATH.
`;

const hasConda = canInstallPrograms();
if (!hasConda) {
  if (process.env.CI) throw new Error(LEFT_OUT);
  process.once("exit", () => process.stderr.write(LEFT_OUT));
}

export default defineConfig({
  test: {
    // No test may find a real account, whatever the developer's shell holds.
    env: {
      AWS_ACCESS_KEY_ID: "test",
      AWS_SECRET_ACCESS_KEY: "test",
      AWS_ENDPOINT_URL: "http://127.0.0.1:9",
      AWS_EC2_METADATA_DISABLED: "true",
    },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: [SANDBOX_TESTS],
          globalSetup: ["test/support/build.ts"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        extends: true,
        test: {
          name: "sandbox",
          include: hasConda ? [SANDBOX_TESTS] : [],
          globalSetup: ["test/support/build.ts"],
          fileParallelism: false,
          testTimeout: 600_000,
          hookTimeout: 600_000,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
