import { type Command, Option } from "commander";
import { collect } from "../help.ts";

const FORMATS = ["text", "json", "sarif"] as const;

export type Format = (typeof FORMATS)[number];

export interface FindingsOptions {
  readonly format: Format;
  readonly ignore?: readonly string[];
  readonly verbose?: boolean;
}

/** Adds the flags of a command that reports findings. */
export function withFindingsOptions(command: Command): Command {
  return command
    .addOption(new Option("--format <format>", "how to print the findings").choices(FORMATS).default("text"))
    .option("--ignore <rule[:subject]>", "waive a finding (repeatable)", collect)
    .option("--verbose", "list every undecided check");
}
