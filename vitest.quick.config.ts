// For the edit loop: the tests that need no build, no other program and no CDK.
import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";
import { TEST_ENVIRONMENT } from "./test/support/environment.ts";

const NEEDS_MORE = /\bhawser\(|\bCLI\b|\bexeca\b|#library|aws-cdk-lib|vi\.mock\(/;
/** These walk every key of the spec, or every call of the live reader. */
const SLOW = /\.(sandbox|conda)\.test|^(cdk|readers\/cdk-apps)\/|denied-reads|live-reader|spec\/(every-key|day-two)/;

const include = readdirSync("test", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".test.ts") && !SLOW.test(file))
  .map((file) => `test/${file}`)
  .filter((file) => !NEEDS_MORE.test(readFileSync(file, "utf8")));

export default defineConfig({ test: { include, env: TEST_ENVIRONMENT, isolate: false, testTimeout: 600_000 } });
