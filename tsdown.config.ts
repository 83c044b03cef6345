import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { cli: "src/cli/main.ts", index: "src/index.ts", "engine-keeper": "src/clients/engine/keeper.ts" },
  fixedExtension: false,
  dts: false,
  logLevel: "warn",
});
