import type { Command } from "commander";

export function addPermissionsCommand(program: Command): void {
  program.command("permissions");
}
