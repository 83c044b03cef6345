import type { Command } from "commander";

export const SPEC_ARGUMENT = ["[spec]", "YAML, JSON or TypeScript (default: hawser.yaml)"] as const;

/** The end of a command's help. Each line can be pasted into a shell, and fits 78 columns. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** Parses a flag that may be given several times. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** A command and all under it that the help shows. */
export function commandsOf(command: Command): Command[] {
  const shown = command.createHelp().visibleCommands(command);
  return [command, ...command.commands.filter((child) => shown.includes(child)).flatMap(commandsOf)];
}

/** As it is typed, such as `hawser auth add`. */
export function fullName(command: Command): string {
  return command.parent ? `${fullName(command.parent)} ${command.name()}` : command.name();
}
