import type { Command } from "commander";
import { commandsOf } from "../help.ts";
import { bashScript } from "./bash.ts";
import { fishScript } from "./fish.ts";
import { offerOf } from "./offer.ts";
import type { Shell } from "./shells.ts";
import { zshScript } from "./zsh.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript } as const;

/** The script holds the whole tree, so that a press of Tab starts no program. */
export function completionScript(program: Command, shell: Shell): string {
  return SCRIPTS[shell](commandsOf(program).map(offerOf));
}
