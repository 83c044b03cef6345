import type { Command } from "commander";

export interface AwsOptions {
  readonly profile?: string;
  readonly region?: string;
  readonly sandbox?: boolean;
}

/** Adds the flags that every command that talks to AWS takes. */
export function withAwsOptions(command: Command): Command {
  return command
    .option("--profile <name>", "the AWS profile to use")
    .option("--region <region>", "the AWS region")
    .option("--sandbox", "use the local EKS, and start it if need be");
}
