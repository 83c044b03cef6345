import type { Command, Option } from "commander";
import { RULES } from "../../checks/index.ts";
import { fullName } from "../help.ts";

/** With no words, anything may be typed. */
export type Values = "files" | readonly string[];

export interface Flag {
  readonly names: readonly string[];
  readonly description: string;
  /** Absent for a switch. */
  readonly values?: Values;
}

/** What may be typed after one command. */
export interface Offer {
  readonly command: string;
  readonly subcommands: ReadonlyArray<{ readonly name: string; readonly description: string }>;
  readonly flags: readonly Flag[];
  readonly operands: Values;
}

export function offerOf(command: Command): Offer {
  const help = command.createHelp();
  const [operand] = command.registeredArguments;
  return {
    command: fullName(command),
    subcommands: help
      .visibleCommands(command)
      .map((child) => ({ name: child.name(), description: help.subcommandDescription(child) })),
    flags: help.visibleOptions(command).map(flagOf),
    operands: operand?.argChoices ?? valuesNamed(operand?.name() ?? ""),
  };
}

function flagOf({ short, long, flags, description, argChoices }: Option): Flag {
  const placeholder = /<(\w+)/.exec(flags)?.[1];
  const names = [long ?? [], short ?? []].flat();
  return {
    names,
    description,
    values: placeholder === undefined ? undefined : (argChoices ?? valuesNamed(placeholder)),
  };
}

function valuesNamed(placeholder: string): Values {
  if (placeholder === "rule") return RULES.map(({ id }) => id);
  return ["spec", "file", "path", "directory"].includes(placeholder) ? "files" : [];
}
