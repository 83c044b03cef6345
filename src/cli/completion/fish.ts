import type { Flag, Offer, Values } from "./offer.ts";

export function fishScript(offers: readonly Offer[]): string {
  const subcommands = offers.slice(1).map(({ command }) => quoted(command));
  return `function __hawser_is
    set -l found hawser
    for word in (commandline -opc)[2..]
        contains -- "$found $word" ${subcommands.join(" ")}; and set found "$found $word"
    end
    test "$found" = "$argv"
end

complete -c hawser -f
${offers.flatMap(linesOf).join("\n")}`;
}

function linesOf({ command, subcommands, flags, operands }: Offer): string[] {
  return [
    ...subcommands.map(({ name, description }) => `-a ${name} -d ${quoted(description)}`),
    ...flags.map(flagOf),
    ...(operands.length > 0 ? [valuesOf(operands)] : []),
  ].map((rest) => `complete -c hawser -n ${quoted(`__hawser_is ${command}`)} ${rest}`);
}

function flagOf({ names, description, values }: Flag): string {
  const spellings = names.map((name) => (name.startsWith("--") ? `-l ${name.slice(2)}` : `-s ${name.slice(1)}`));
  return [...spellings, ...(values ? ["-r", valuesOf(values)] : []), "-d", quoted(description)].join(" ");
}

function valuesOf(values: Values): string {
  return values === "files" ? "-F" : `-f -a ${quoted(values.join(" "))}`;
}

function quoted(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}
