import { defineConfig } from "tsdown";

const shared = { fixedExtension: false, dts: false, logLevel: "warn" } as const;

export default defineConfig([
  {
    ...shared,
    entry: { cli: "src/cli/main.ts", index: "src/index.ts", "engine-keeper": "src/clients/engine/keeper.ts" },
  },
  {
    ...shared,
    entry: { cdk: "src/cdk/index.ts" },
    // ES modules can import it too. With a build for each, an app that mixed them would have two of every class.
    format: "cjs",
    dts: { oxc: true },
    checks: { legacyCjs: false },
  },
  {
    ...shared,
    // One file with all that it needs, so that a CDK app needs no bundler.
    entry: { index: "src/cdk/handler/index.ts" },
    outDir: "dist/cdk-handler",
    fixedExtension: true,
    deps: { alwaysBundle: [/./], onlyBundle: false },
    outputOptions: { codeSplitting: false },
  },
]);
