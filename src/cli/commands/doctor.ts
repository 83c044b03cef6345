import { type Command, Option } from "commander";
import { withAwsOptions } from "../aws-options.ts";
import type { DoctorOptions } from "../doctor-action.ts";
import { withFindingsOptions } from "../findings/options.ts";
import { examples } from "../help.ts";

const EXAMPLES = examples(
  "hawser doctor                         # the cluster of hawser.yaml",
  "hawser doctor --cluster prod          # any cluster, whoever made it",
  "hawser doctor --cluster prod --fix    # repair it, after a diff",
  "hawser doctor --print-policy          # the IAM policy that it needs",
);

export function addDoctorCommand(program: Command): void {
  const command = program
    .command("doctor")
    .description("read a live cluster and name each broken link")
    .argument("[spec]", "names the cluster (default: hawser.yaml)")
    .option("--cluster <name>", "the cluster, in place of a spec")
    .option("--fix", "show a diff, ask, and repair the Kubernetes side")
    .option("-y, --yes", "with --fix, do not ask")
    .addOption(
      new Option("--print-policy", "print the IAM policy that it needs, and stop").conflicts(["fix", "printRbac"]),
    )
    .addOption(new Option("--print-rbac", "print the ClusterRole that it needs, and stop").conflicts("fix"))
    .addHelpText("after", EXAMPLES);
  withAwsOptions(withFindingsOptions(command)).action(async (spec: string | undefined, options: DoctorOptions) => {
    const { printNeeds, runDoctor } = await import("../doctor-action.ts");
    await (options.printPolicy || options.printRbac ? printNeeds(options) : runDoctor(spec, options));
  });
}
