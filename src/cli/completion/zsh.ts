import { shellWord } from "../shell-word.ts";
import type { Flag, Offer, Values } from "./offer.ts";

/** It works both sourced and as a file named `_hawser` on `fpath`. */
export function zshScript(offers: readonly Offer[]): string {
  return `#compdef hawser

${offers.map(functionOf).join("\n\n")}

if [[ $funcstack[1] == _hawser ]]; then _hawser "$@"; else compdef _hawser hawser; fi`;
}

function functionOf({ command, subcommands, flags, operands }: Offer): string {
  const name = `_${command.replaceAll(" ", "_")}`;
  const rest = subcommands.length > 0 ? ["1: :->command", "*:: :->rest"] : [`*: :${actionOf(operands)}`];
  const call = ["  _arguments", ...[...flags.flatMap(specsOf), ...rest].map(shellWord)].join(" \\\n    ");
  if (subcommands.length === 0) return `${name}() {\n${call}\n}`;
  const described = subcommands.map((child) => `    ${shellWord(`${child.name}:${child.description}`)}`);
  return `${name}() {
  local context state state_descr line
  local -A opt_args
  local -a choices=(
${described.join("\n")}
  )
${call}
  case $state in
    command) _describe command choices ;;
    rest) (( $+functions[${name}_$words[1]] )) && ${name}_$words[1] ;;
  esac
}`;
}

function specsOf({ names, description, values }: Flag): string[] {
  const text = `[${description.replace(/[\\[\]]/g, "\\$&")}]`;
  return names.map((name) => (values ? `*${name}=${text}: :${actionOf(values)}` : `${name}${text}`));
}

function actionOf(values: Values): string {
  return values === "files" ? "_files" : values.length > 0 ? `(${values.join(" ")})` : " ";
}
