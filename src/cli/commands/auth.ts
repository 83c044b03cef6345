import type { Command } from "commander";

export function addAuthCommand(program: Command): void {
  program.command("auth");
}
