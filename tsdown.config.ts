import license from "rollup-plugin-license";
import { defineConfig, type UserConfig } from "tsdown";

const shared = {
  name: "code",
  clean: ["dist/*", "!dist/index.d.ts"],
  fixedExtension: false,
  dts: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
} satisfies UserConfig;

/** Writes out the licences of the packages that a bundle holds. */
const licencesIn = (folder: string) =>
  license({ thirdParty: { multipleVersions: true, output: `${folder}/THIRD-PARTY-LICENSES.txt` } });

export default defineConfig([
  {
    ...shared,
    entry: { cli: "src/cli/main.ts", index: "src/index.ts", "engine-keeper": "src/clients/engine/keeper.ts" },
    // Loading their many small files took a third of a `build`.
    deps: { alwaysBundle: ["commander", "yaml", "zod"], onlyBundle: ["commander", "yaml", "zod"] },
    plugins: [licencesIn("dist")],
  },
  {
    ...shared,
    name: "types",
    // On their own, so that they refer to zod's types and do not hold a copy.
    entry: { index: "src/index.ts" },
    dts: { emitDtsOnly: true },
  },
  {
    ...shared,
    entry: { cdk: "src/cdk/index.ts" },
    // ES modules can import it too. With a build for each, an app that mixed them would have two of every class.
    format: "cjs",
    dts: { oxc: true },
    checks: { ...shared.checks, legacyCjs: false },
  },
  {
    ...shared,
    // One file with all that it needs, so that a CDK app needs no bundler.
    entry: { index: "src/cdk/handler/index.ts" },
    outDir: "dist/cdk-handler",
    fixedExtension: true,
    deps: { alwaysBundle: [/./], onlyBundle: false },
    outputOptions: { codeSplitting: false },
    plugins: [licencesIn("dist/cdk-handler")],
  },
]);
