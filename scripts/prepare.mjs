// npm runs this in a checkout, before it packs, and twice for a git URL: as it installs the clone's own dependencies,
// and again as it packs the clone.
import { execSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const isHere = (path) => existsSync(path) && realpathSync(path) === realpathSync(".");
const isFirstOfTwo = process.env._PACOTE_NO_PREPARE_ && isHere(process.env.INIT_CWD ?? "");

if (isFirstOfTwo) {
  if (process.env.npm_config_global === "true") undoLinkToClone();
} else {
  // A global install leaves the clone without them (npm/cli#8440).
  if (!existsSync("node_modules/tsdown")) await import("./install.mjs");
  await import("./build.mjs");
}

/**
 * That first step inherits `--global`, so it puts a link to the temporary clone where the package is about to be
 * unpacked (npm/cli#3692). It also drops any dependency that was unpacked there by then, so the package has none.
 */
function undoLinkToClone() {
  const home = join(execSync("npm root --global", { encoding: "utf8" }).trim(), "hawser");
  if (!isHere(home) || !lstatSync(home).isSymbolicLink()) return;
  unlinkSync(home);
  mkdirSync(home);
}
