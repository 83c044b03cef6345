import type { Command } from "commander";

const EXAMPLES = `
Examples:
  hawser apply --sandbox           rehearse a spec; this starts the sandbox too
  eval "$(hawser sandbox env)"     point tofu, aws and kubectl in this shell at it
  hawser sandbox down              stop it and discard all that it holds`;

export function addSandboxCommand(program: Command): void {
  const load = (): Promise<typeof import("../sandbox-actions.ts")> => import("../sandbox-actions.ts");
  const sandbox = program
    .command("sandbox")
    .description("run a local EKS for this directory, with no AWS account")
    .addHelpText("after", EXAMPLES);
  sandbox
    .command("up")
    .description("start the sandbox, and install its programs on first use")
    .action(async () => (await load()).up());
  sandbox
    .command("down")
    .description("stop the sandbox and discard its clusters, state and kubeconfig")
    .action(async () => (await load()).down());
  sandbox
    .command("status")
    .description("show the sandbox's clusters; exits 1 unless it is running")
    .action(async () => (await load()).status());
  sandbox
    .command("env")
    .description("print shell lines that point any AWS tool at the sandbox, and start it if need be")
    .action(async () => (await load()).env());
}
