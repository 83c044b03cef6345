import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { cli: "src/cli/main.ts" },
  fixedExtension: false,
  dts: false,
  logLevel: "warn",
});
