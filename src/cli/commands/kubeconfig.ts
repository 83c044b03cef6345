import type { Command } from "commander";
import { type AwsOptions, withAwsOptions } from "../aws-options.ts";
import { examples, SPEC_ARGUMENT } from "../help.ts";
import { print } from "../terminal.ts";

interface Flags extends AwsOptions {
  readonly print?: boolean;
  readonly cluster?: string;
}

export function addKubeconfigCommand(program: Command): void {
  withAwsOptions(program.command("kubeconfig"))
    .description("add the cluster to your kubeconfig")
    .argument(...SPEC_ARGUMENT)
    .option("--cluster <name>", "any cluster, in place of a spec")
    .option("--print", "write it to stdout instead")
    .addHelpText("after", examples("hawser kubeconfig", "hawser kubeconfig --cluster shop --region eu-west-1 --print"))
    .action(writeKubeconfig);
}

async function writeKubeconfig(file: string | undefined, flags: Flags): Promise<void> {
  const [{ openClusterTarget }, { kubeconfigOf }, { defaultKubeconfigPath, kubeconfigText, mergeKubeconfig }] =
    await Promise.all([
      import("../open-project.ts"),
      import("../../library/target.ts"),
      import("../../auth/kubeconfig.ts"),
    ]);
  const config = await kubeconfigOf(await openClusterTarget(file, flags));
  if (flags.print) return print(kubeconfigText(config).trimEnd());
  const path = defaultKubeconfigPath();
  await mergeKubeconfig(path, config);
  print(`${config["current-context"]} is now the current context in ${path}.`);
}
