import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { folderWith } from "./cli.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** npm as a user's shell runs it. `npm test` leaves its own settings and this checkout's programs in the environment. */
export function npm(args: string[], cwd: string) {
  const kept = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_)|^npm_config_local_prefix$/.test(name));
  const env = {
    ...Object.fromEntries(kept),
    npm_config_audit: "false",
    npm_config_fund: "false",
    NODE_EXTRA_CA_CERTS: process.env.AUTHORITIES_FOR_NPM,
  };
  return execa("npm", args, { cwd, env, extendEnv: false, all: true, stdin: "ignore" });
}

function copyOfCheckout(without: string[]) {
  const folder = folderWith();
  const left = ["node_modules", ".git", ".hawser", "reports", ...without];
  cpSync(ROOT, folder, { recursive: true, filter: (path) => !left.includes(relative(ROOT, path)) });
  return folder;
}

/** The package as it is built now. npm 10 runs `prepare` whatever it is told, so that script is taken out. */
export async function packedTarball() {
  const folder = copyOfCheckout([]);
  await npm(["pkg", "delete", "scripts.prepare"], folder);
  const { stdout } = await npm(["pack", "--silent"], folder);
  return join(folder, stdout.trim());
}

/** A repository that holds the checkout's files, committed or not, and no build. */
export async function gitUrl() {
  const cwd = copyOfCheckout(["dist"]);
  await execa("git", ["init"], { cwd });
  await execa("git", ["add", "--all"], { cwd });
  await execa("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test"], { cwd });
  return `git+file://${cwd}`;
}
