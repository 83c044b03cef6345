import type { Command } from "commander";
import { examples } from "../help.ts";

const EXAMPLES = {
  up: "hawser sandbox up               # or give any command --sandbox",
  env: 'eval "$(hawser sandbox env)"    # point tofu, aws and kubectl at it',
  status: "hawser sandbox status",
  down: "hawser sandbox down",
};

export function addSandboxCommand(program: Command): void {
  const load = (): Promise<typeof import("../sandbox-actions.ts")> => import("../sandbox-actions.ts");
  const sandbox = program
    .command("sandbox")
    .description("run a local EKS for this directory, with no AWS account")
    .summary("run a local EKS, with no AWS account")
    .addHelpText("after", examples(...Object.values(EXAMPLES)));
  sandbox
    .command("up")
    .description("start the sandbox, and install its programs on first use")
    .option("--habits", "behave as AWS does: take time, lag, throttle, page and run short of instances")
    .option("--seed <number>", "decides each delay and shortage; implies --habits (default: 1)")
    .option("--scale <times>", "how many times faster than AWS; implies --habits (default: 30)")
    .addHelpText("after", examples(EXAMPLES.up, "hawser sandbox up --habits      # with AWS's delays and limits"))
    .action(async (options) => (await load()).up(options));
  sandbox
    .command("down")
    .description("stop the sandbox and discard its clusters, state and kubeconfig")
    .addHelpText("after", examples(EXAMPLES.down))
    .action(async () => (await load()).down());
  sandbox
    .command("status")
    .description("show the sandbox's clusters; exits 1 unless it is running")
    .addHelpText("after", examples(EXAMPLES.status))
    .action(async () => (await load()).status());
  sandbox
    .command("env")
    .description("print shell lines that point any AWS tool at the sandbox, and start it if need be")
    .addHelpText("after", examples(EXAMPLES.env))
    .action(async () => (await load()).env());
}
