import { shellWord } from "../shell-word.ts";
import type { Offer, Values } from "./offer.ts";

/** It runs on bash 3.2 too, which macOS has, and needs no bash-completion package. */
export function bashScript(offers: readonly Offer[]): string {
  const subcommands = offers.slice(1).map(({ command }) => shellWord(command));
  return `_hawser() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]}
  local command=hawser words='' files='' word
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=''; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD-2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in ${subcommands.join("|")}) command+=" $word" ;; esac
  done
  case "$command:$previous:$current" in
${offers.flatMap(casesOf).join("\n")}
  esac
  [[ $files ]] && compopt -o filenames 2>/dev/null
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(
    if [[ $files ]]; then compgen -f -- "$current"; else compgen -W "$words" -- "$current"; fi
  )
}
complete -F _hawser hawser`;
}

function casesOf({ command, subcommands, flags, operands }: Offer): string[] {
  const line = (patterns: readonly string[], values: Values): string => {
    const action = values === "files" ? "files=1" : `words=${shellWord(values.join(" "))}`;
    return `    ${patterns.map((pattern) => `${shellWord(command)}:${pattern}`).join("|")}) ${action} ;;`;
  };
  const valuesOfFlags = flags.flatMap(({ names, values }) =>
    values
      ? [
          line(
            names.map((name) => `${name}:*`),
            values,
          ),
        ]
      : [],
  );
  const flagNames = flags.flatMap(({ names }) => names);
  const others = subcommands.length > 0 ? subcommands.map(({ name }) => name) : operands;
  return [...valuesOfFlags, line(["*:-*"], flagNames), line(["*"], others)];
}
