import type { Command } from "commander";
import { today } from "../../clients/today.ts";
import { examples } from "../help.ts";
import { note, printCode } from "../terminal.ts";

export function addConvertCommand(program: Command): void {
  program
    .command("convert")
    .description("print the spec for an eksctl ClusterConfig")
    .argument("<file>", "the eksctl file; what it cannot carry over goes to stderr")
    .addHelpText("after", examples("hawser convert cluster.yaml > hawser.yaml"))
    .action(convert);
}

async function convert(file: string): Promise<void> {
  const [{ readText }, { CONVERTED, convertEksctl }, { specText }, { formatFault }, { LIMITS }] = await Promise.all([
    import("../../project/read-text.ts"),
    import("../../eksctl/convert.ts"),
    import("../../convert/print.ts"),
    import("../../spec/faults.ts"),
    import("../../spec/source.ts"),
  ]);
  const { spec, leftBehind } = convertEksctl(readText(file, LIMITS.bytes), file, today());
  // Not trimmed: the spec may end with a script whose blank lines count.
  printCode(specText(spec, CONVERTED));
  if (leftBehind.length > 0) note(["Left behind:", ...leftBehind.map(formatFault)].join("\n"));
}
