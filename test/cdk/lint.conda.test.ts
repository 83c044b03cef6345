import { execa } from "execa";
import { expect, test } from "vitest";
import { EXAMPLES, synthesizeExample } from "../support/cdk-examples.ts";
import { folderWith } from "../support/cli.ts";
import { judge } from "../support/judges.ts";

// conda-forge's launcher imports a module that this version lacks, so the package's own entry point is called.
const ENTRY_POINT = "from cfnlint.runner import main; main()";

// W3005 is a DependsOn that a reference implies, which the CDK writes for its own constructs too. The others judge a
// function's runtime by today's date.
const FLAGS = ["--format", "json", "--ignore-checks", "W3005", "W2531", "E2531", "E2533"];

// This version does not know Fn::GetStackOutput, which the CDK now prefers between stacks.
const WITH_EXPORTS = { "@aws-cdk/core:defaultCrossStackReferences": "strong" };

async function lint(templates: string[]) {
  const python = await judge("cfn-lint=1.47.1", "python");
  const { stdout, stderr } = await execa(python, ["-c", ENTRY_POINT, ...FLAGS, "--", ...templates], {
    reject: false,
  });
  expect(stdout, stderr).toMatch(/^\[/);
  return JSON.parse(stdout).map(
    ({ Filename, Rule, Message }) => `${Rule.Id} ${Filename.replace(/.*\//, "")}: ${Message}`,
  );
}

test("cfn-lint finds no error in the examples' templates, though it finds one that is planted", async () => {
  const apps = await Promise.all(EXAMPLES.map((name) => synthesizeExample(name, WITH_EXPORTS)));
  const planted = `${folderWith({ "planted.json": '{"Resources":{"Cluster":{"Type":"AWS::EKS::Cluster","Properties":{}}}}' })}/planted.json`;
  const found: string[] = await lint([...apps.flatMap(({ templates }) => templates), planted]);
  expect(found.filter((line) => !line.includes("planted.json"))).toEqual([]);
  expect(found).toContainEqual(expect.stringMatching(/planted\.json: 'RoleArn' is a required/));
});
