import { type Command, Option } from "commander";
import { withAwsOptions } from "../aws-options.ts";
import { collect, examples } from "../help.ts";

const EXAMPLES = {
  list: ["hawser auth list --cluster shop"],
  add: [
    "hawser auth add arn:aws:iam::111122223333:role/Ops --cluster shop --admin",
    "hawser auth add arn:aws:iam::111122223333:role/Dev --cluster shop \\",
    "  --policy AmazonEKSEditPolicy --namespace dev",
  ],
  remove: ["hawser auth remove arn:aws:iam::111122223333:user/former --cluster shop"],
  migrate: ["hawser auth migrate --cluster shop"],
};

const actions = (): Promise<typeof import("../auth-actions.ts")> => import("../auth-actions.ts");

export function addAuthCommand(program: Command): void {
  const auth = program
    .command("auth")
    .description("show and edit who may enter a cluster")
    .addHelpText("after", examples(...Object.values(EXAMPLES).flat()));
  const reading = (name: keyof typeof EXAMPLES, description: string): Command =>
    withAwsOptions(
      auth
        .command(name)
        .description(description)
        .requiredOption("--cluster <name>", "the cluster's name (required)")
        .addHelpText("after", examples(...EXAMPLES[name])),
    );
  const writing = (name: keyof typeof EXAMPLES, description: string): Command =>
    reading(name, description).option("-y, --yes", "go ahead without asking");

  reading("list", "list the access entries and the rows of aws-auth")
    .addOption(new Option("--format <format>", "how to print them").choices(["text", "json"]).default("text"))
    .action(async (options) => (await actions()).list(options));
  writing("add", "let a role, a user or an account in, or add to its rights")
    .argument("<principal>", "the ARN of a role or user, or an account's id")
    .option("--admin", "make it an administrator of the cluster")
    .option("--group <name>", "put it in a Kubernetes group (repeatable)", collect)
    .option("--policy <name>", "give it an EKS access policy, such as AmazonEKSViewPolicy (repeatable)", collect)
    .option("--namespace <name>", "limit those policies to a namespace (repeatable)", collect)
    .option("--username <name>", "its name in Kubernetes")
    .addOption(
      new Option("--nodes", "it is the role of Linux nodes").conflicts(["admin", "group", "policy", "username"]),
    )
    .addOption(
      new Option("--to <place>", "where to add it, if not in the best place that the cluster has").choices([
        "entries",
        "aws-auth",
      ]),
    )
    .action(async (principal, options) => (await actions()).add(principal, options));
  writing("remove", "take a principal out, unless it is the last administrator or nodes use it")
    .argument("<principal>", "the ARN of a role or user, or an account's id")
    .action(async (principal, options) => (await actions()).remove(principal, options));
  writing("migrate", "give each row of aws-auth an access entry, then switch aws-auth off")
    .addOption(new Option("--to <mode>", "the mode to end in").choices(["both", "entries"]).default("entries"))
    .action(async (options) => (await actions()).migrate(options));
}
