import type { Command } from "commander";

export function addTokenCommand(program: Command): void {
  program.command("token");
}
