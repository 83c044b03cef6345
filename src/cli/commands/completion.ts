import { Argument, type Command } from "commander";
import { SHELLS, type Shell } from "../completion/shells.ts";
import { examples } from "../help.ts";
import { print } from "../terminal.ts";

export function addCompletionCommand(program: Command): void {
  program
    .command("completion")
    .description("print a shell's completion script")
    .addArgument(new Argument("<shell>", "the shell").choices(SHELLS))
    .addHelpText(
      "after",
      examples(
        'eval "$(hawser completion bash)"    # in ~/.bashrc',
        'eval "$(hawser completion zsh)"     # in ~/.zshrc, after compinit',
        "hawser completion fish > ~/.config/fish/completions/hawser.fish",
      ),
    )
    .action(async (shell: Shell) => print((await import("../completion/index.ts")).completionScript(program, shell)));
}
