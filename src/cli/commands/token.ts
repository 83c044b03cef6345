import type { Command } from "commander";
import { type AwsOptions, withAwsOptions } from "../aws-options.ts";
import { examples } from "../help.ts";
import { note, print } from "../terminal.ts";

export function addTokenCommand(program: Command): void {
  withAwsOptions(program.command("token"))
    .description("print a cluster's login token, for kubectl")
    .requiredOption("--cluster <name>", "the cluster's name (required)")
    .addHelpText("after", examples("hawser token --cluster shop --region eu-west-1"))
    .action(printToken);
}

async function printToken(options: AwsOptions & { readonly cluster: string }): Promise<void> {
  const { awsSettingsOf } = await import("../../library/target.ts");
  const { findIdentity } = await import("../../clients/aws/identity.ts");
  const { execCredential } = await import("../../clients/aws/token.ts");
  const identity = await findIdentity(await awsSettingsOf(options, note));
  print(JSON.stringify(await execCredential(identity, options.cluster, process.env.KUBERNETES_EXEC_INFO)));
}
