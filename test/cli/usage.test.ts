import { describe, expect, test } from "vitest";
import { helpOf } from "../../scripts/docs/commands.ts";
import { commandsOf, fullName } from "../../src/cli/help.ts";
import { createProgram } from "../../src/cli/program.ts";
import { folderWith, hawser } from "../support/cli.ts";

const COMMANDS = commandsOf(createProgram()).map((command) => [fullName(command), helpOf(command)]);

/** Parses a command line, and runs nothing. */
function parse(words: string[]) {
  const program = createProgram();
  for (const command of commandsOf(program)) command.action(() => {});
  program.parse(words, { from: "user" });
}

describe.each(COMMANDS)("the help of %s", (name, help) => {
  test("fits 80 columns", () => {
    expect(help.split("\n").filter((line) => line.length > 80)).toEqual([]);
  });

  test("has examples, each of which parses", () => {
    const examples =
      help
        .split("Examples:\n")[1]
        ?.replace(/\\\n/g, "")
        .match(/(?<=^ {2}|\$\()hawser [^#>|)\n]*/gm) ?? [];
    expect(examples.filter((example) => example.startsWith(name))).not.toEqual([]);
    for (const example of examples) parse(example.trim().split(/ +/).slice(1));
  });
});

test.each([
  [[], "Usage: hawser"],
  [["aply"], "Did you mean apply?"],
  [["plan", "--sandbx"], "Did you mean --sandbox?"],
  [["build"], "See `hawser build --help`."],
  [["auth", "add"], "See `hawser auth add --help`."],
  [["check", "--format", "xml"], "text, json, sarif"],
  [["completion", "csh"], "bash, zsh, fish"],
  [["init", "extra"], "too many arguments"],
  [["check"], "hawser.yaml does not exist"],
])("hawser %j exits with 2, and says why on stderr", async (args, message) => {
  expect(await hawser(args, { cwd: folderWith() })).toMatchObject({
    exitCode: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("help and the version go to stdout, and exit with 0", async () => {
  expect(await hawser(["help", "apply"])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("--only") });
  expect(await hawser(["--version"])).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+$/) });
});
