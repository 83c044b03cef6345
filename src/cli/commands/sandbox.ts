import type { Command } from "commander";

export function addSandboxCommand(program: Command): void {
  program.command("sandbox");
}
