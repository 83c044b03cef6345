import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import { execa } from "execa";
import which from "which";
import { folderWith } from "./cli.ts";

/** The path of a program from a conda-forge package that only tests use. It is installed once per user. */
export async function judge(pinned: string, program: string) {
  const prefix = join(envPaths("hawser", { suffix: "" }).cache, "judges", pinned.replace("=", "-"));
  const receipt = join(prefix, "installed");
  if (!existsSync(receipt)) {
    const installer = ["micromamba", "mamba", "conda"].find((name) => which.sync(name, { nothrow: true }));
    if (!installer) throw new Error(`${pinned} comes from conda-forge, and no conda is on PATH.`);
    rmSync(prefix, { recursive: true, force: true });
    await execa(installer, ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", pinned]);
    writeFileSync(receipt, "");
  }
  return join(prefix, "bin", program);
}

/** The variables that make an engine take its providers from this folder. */
export function withMirror(providers: string) {
  const config = `provider_installation {\n  filesystem_mirror {\n    path = "${providers}"\n  }\n}\n`;
  return { TF_CLI_CONFIG_FILE: join(folderWith({ "engine.rc": config }), "engine.rc"), CHECKPOINT_DISABLE: "1" };
}
