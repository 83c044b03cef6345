import type { Command } from "commander";

export function addConvertCommand(program: Command): void {
  program.command("convert");
}
