import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { folderWith, hawser } from "../support/cli.ts";
import { judge } from "../support/judges.ts";

const BASH = `source ./script
read -ra COMP_WORDS <<<"\${1/=/ = }"
[[ $1 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
_hawser
printf '%s\\n' "\${COMPREPLY[@]}"`;

// zsh completes only in its line editor, so this types into one, and records each match that is offered.
const ZSH = `zmodload zsh/zpty
zpty shell "$2" -f -i
zpty -w shell 'source ./zshrc'
zpty -w -n shell "$1"$'\\t'
zpty -r shell screen '*finished*'
zpty -d shell
cat matches`;

const ZSHRC = `autoload -Uz compinit && compinit -u -D
source ./script
: >matches
compadd() {
  if (( ! \${@[(I)-[OAD]]} )); then
    local -a found
    builtin compadd -O found "$@"
    print -l -- $found >>matches
  fi
  builtin compadd "$@"
}
report() { zle complete-word; print finished }
zle -N report
bindkey '^I' report`;

const SHELLS = {
  bash: async (line: string) => ["bash", "-c", BASH, "bash", line],
  zsh: async (line: string) => {
    const zsh = await judge("zsh=5.9", "zsh");
    return [zsh, "-f", "-c", ZSH, "zsh", line, zsh];
  },
  fish: async (line: string) => [
    await judge("fish=4", "fish"),
    "-N",
    "-c",
    "source ./script; complete -C $argv[1]",
    line,
  ],
};

describe.each(Object.entries(SHELLS))("%s", (shell, commandFor) => {
  let cwd: string;
  beforeAll(async () => {
    cwd = folderWith({ script: (await hawser(["completion", shell])).stdout, zshrc: ZSHRC, "prod.yaml": "" });
  });

  test.each([
    ["hawser ap", ["apply"]],
    ["hawser gat", []],
    ["hawser auth mi", ["migrate"]],
    ["hawser auth migrate --to ", ["both", "entries"]],
    ["hawser plan --sandbox --detail", ["--detailed-exitcode"]],
    ["hawser check --format=sa", ["sarif"]],
    ["hawser explain no-egress", ["no-egress-path"]],
    ["hawser completion ", ["bash", "fish", "zsh"]],
    ["hawser apply --yes pro", ["prod.yaml"]],
    ["hawser apply --profile pro", []],
  ])("completes %j", async (line, expected) => {
    const [program, ...args] = await commandFor(line);
    const { stdout, stderr } = await execa(program!, args, { cwd, env: { HOME: cwd }, timeout: 60_000 });
    const words = stdout.split("\n").flatMap((match) => match.replace(/^--format=|\t.*/g, "") || []);
    expect([[...new Set(words)].sort(), stderr]).toEqual([expected, ""]);
  });
});
