import type { Command } from "commander";
import { withFindingsOptions } from "../findings/options.ts";
import { collect, examples } from "../help.ts";
import type { RehearseOptions } from "../rehearse-action.ts";

const EXAMPLES = examples(
  "hawser rehearse infra/eks",
  "hawser rehearse . --var-file prod.tfvars",
  "hawser rehearse . --allow local-exec    # let its provisioners run",
);

export function addRehearseCommand(program: Command): void {
  const command = program
    .command("rehearse")
    .description("apply a copy of any Terraform root to a fresh sandbox, and run doctor on what comes of it")
    .summary("try any Terraform root in a fresh sandbox")
    .argument("<dir>", "the root module")
    .option("--var <name=value>", "set a variable of the root (repeatable)", collect)
    .option("--var-file <file>", "read variables from a file (repeatable)", collect)
    .option("--allow <name>", "let a provider or provisioner act outside the sandbox (repeatable)", collect)
    .addHelpText("after", EXAMPLES);
  withFindingsOptions(command).action(async (directory: string, options: RehearseOptions) => {
    const { runRehearse } = await import("../rehearse-action.ts");
    await runRehearse(directory, options);
  });
}
