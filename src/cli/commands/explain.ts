import type { Command } from "commander";
import { examples } from "../help.ts";

export function addExplainCommand(program: Command): void {
  program
    .command("explain")
    .description("say a rule's symptom, cause and fix")
    .argument("[rule]", "a rule's id; with none, all rules are listed")
    .addHelpText("after", examples("hawser explain no-egress-path"))
    .action(async (rule: string | undefined) => (await import("../explain-action.ts")).explain(rule));
}
