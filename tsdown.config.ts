// The package has no dependencies: each is bundled. Commands start sooner for it, and only so can npm install a git
// URL globally (see scripts/prepare.mjs).
import { fileURLToPath } from "node:url";
import license from "rollup-plugin-license";
import { defineConfig, type Rolldown, type UserConfig } from "tsdown";
import { specType } from "./scripts/spec-type.ts";
import { specJsonSchema } from "./src/spec/json-schema.ts";

const inLibraries = (path: string) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));

const shared = {
  name: "code",
  clean: ["dist/*", "!dist/*.d.ts"],
  fixedExtension: false,
  dts: false,
  deps: { onlyBundle: false },
  logLevel: "warn",
  // web-tree-sitter's loader has an `eval` for what a grammar may embed, and HCL's embeds nothing.
  checks: { pluginTimings: false, legacyCjs: false, eval: false },
} satisfies UserConfig;

/** Writes out the licences of the packages that a bundle holds. */
const licences = (output: string) => license({ thirdParty: { multipleVersions: true, output } });

const schemaFile = {
  name: "schema-file",
  buildStart() {
    this.emitFile({ type: "asset", fileName: "schema.json", source: JSON.stringify(specJsonSchema(), null, 2) });
  },
} satisfies Rolldown.Plugin;

/** The library as an ES module, which passes on what its CommonJS chunk exports. */
const libraryFile = {
  name: "library-file",
  generateBundle(_, bundle) {
    const library = bundle["library.cjs"];
    const names = library?.type === "chunk" ? library.exports.join(", ") : this.error("The library was not built.");
    const source = `import library from "./library.cjs";\n\nexport const { ${names} } = library;\n`;
    this.emitFile({ type: "asset", fileName: "index.js", source });
  },
} satisfies Rolldown.Plugin;

// The same code as ES modules, which can be shaken. Its CommonJS build also reads the environment for each token.
const alias = { yaml: inLibraries("yaml/browser/index.js") };

/** Left alone, `check` would load a hundred small chunks. Each of these takes along what those before it have left. */
const groups = Object.entries({
  values: /src[\\/]values[\\/]|src[\\/]spec[\\/]faults/,
  yaml: /node_modules[\\/]yaml[\\/]/,
  eks: /src[\\/](iam|eks)[\\/](?!managed-policies)/,
  // Alone they are ASCII, which needs no decoding.
  "managed-policies": /src[\\/]eks[\\/]managed-policies/,
  checks: /src[\\/](facts|checks)[\\/]/,
  spec: /src[\\/]spec[\\/](schema|parse|lock)/,
  design: /src[\\/](design|render)[\\/]/,
}).map(([name, test], index, all) => ({ name, test, priority: all.length - index }));

export default defineConfig([
  {
    ...shared,
    entry: {
      cli: "src/cli/start/launch.ts",
      "engine-keeper": "src/clients/engine/keeper.ts",
      "sandbox-daemon": "src/sandbox/daemon/daemon.ts",
    },
    alias,
    shims: true,
    plugins: [licences("dist/sandbox/THIRD-PARTY-LICENSES.txt")],
  },
  {
    ...shared,
    entry: { main: "src/cli/main.ts", library: "src/index.ts" },
    format: "cjs",
    // Its ES module declares a `require` of its own, which would hide the one that CommonJS has.
    alias: { ...alias, "web-tree-sitter": inLibraries("web-tree-sitter/web-tree-sitter.cjs") },
    // The AWS SDK's clients are CommonJS, so its core must be too. Where they require an ES module, the bundler starts
    // that late, and may export its classes before they exist.
    inputOptions: { resolve: { conditionNames: ["node", "default"] } },
    outputOptions: { dynamicImportInCjs: false, comments: { jsdoc: false }, codeSplitting: { groups } },
    copy: [
      { from: "src/sandbox/moto/*.py", to: "dist/moto" },
      { from: "node_modules/web-tree-sitter/web-tree-sitter.wasm", to: "dist/hcl" },
      { from: "node_modules/@tree-sitter-grammars/tree-sitter-hcl/{tree-sitter-hcl.wasm,LICENSE}", to: "dist/hcl" },
    ],
    plugins: [licences("dist/THIRD-PARTY-LICENSES.txt"), schemaFile, libraryFile],
  },
  {
    ...shared,
    name: "types",
    entry: { index: "src/index.ts" },
    dts: { emitDtsOnly: true },
    // The public types use no package's. Reading those, just to drop them, would double the time.
    deps: { neverBundle: /^[@a-z][^:]*$/ },
    plugins: [specType],
  },
  {
    ...shared,
    entry: { cdk: "src/cdk/index.ts" },
    // ES modules can import it too. With a build for each, an app that mixed them would have two of every class.
    format: "cjs",
    dts: { oxc: true },
  },
  {
    ...shared,
    // One file with all that it needs, so that a CDK app needs no bundler.
    entry: { index: "src/cdk/handler/index.ts" },
    outDir: "dist/cdk-handler",
    fixedExtension: true,
    outputOptions: { codeSplitting: false },
    plugins: [licences("dist/cdk-handler/THIRD-PARTY-LICENSES.txt")],
  },
]);
