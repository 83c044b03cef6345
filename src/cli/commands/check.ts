import type { Command } from "commander";
import { withAwsOptions } from "../aws-options.ts";
import type { CheckCommandOptions } from "../check-action.ts";
import { withFindingsOptions } from "../findings/options.ts";
import { examples } from "../help.ts";

const EXAMPLES = examples(
  "hawser check                  # hawser.yaml, with no credentials",
  "hawser check --live           # also what it brings from the account",
  'hawser check plan.json        # what "tofu show -json PLAN" printed',
  "hawser check cdk.out          # the templates of a CDK app",
  "hawser check aws-auth.yaml    # a manifest",
);

export function addCheckCommand(program: Command): void {
  const command = program
    .command("check")
    .description("find faults in a spec, a Terraform plan or state, a CloudFormation template or aws-auth")
    .summary("find faults in a spec, a plan or a template")
    .argument("[file...]", "told apart by their content; - is stdin (default: hawser.yaml)")
    .option("--env <name>", "one of the spec's environments (default: all, but not with --live)")
    .option("--live", "lay a spec over the account that it will meet")
    .option("--source <dir>", "the root module of a plan (default: the .tf files beside it)")
    .option("--no-source", "read a plan alone")
    .addHelpText("after", EXAMPLES);
  withAwsOptions(withFindingsOptions(command)).action(async (files: string[], options: CheckCommandOptions) => {
    const { runCheck } = await import("../check-action.ts");
    await runCheck(files.length > 0 ? files : ["hawser.yaml"], options);
  });
}
