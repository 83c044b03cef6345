// Makes `npm test` and `npm run demo` work on a bare clone. It runs before any dependency is there, so it uses none.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changed = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
  execSync("npm ci --include=dev --global=false --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
}
