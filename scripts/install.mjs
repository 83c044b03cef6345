// Makes `npm test` and `npm run demo` work on a bare clone. It runs before any dependency is there, so it uses none.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const changed = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = changed("node_modules/.package-lock.json") < changed("package-lock.json");

// `prepare` passes --if-absent, since it may run in the middle of an install. npm leaves out the development
// dependencies when it prepares a git URL for a global install (npm/cli#8440).
if (!existsSync("node_modules/tsdown") || (isStale && !process.argv.includes("--if-absent"))) {
  execSync("npm ci --include=dev --global=false --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
}
