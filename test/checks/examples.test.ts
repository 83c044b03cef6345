import { expect, test } from "vitest";
import { CheckContext } from "../../src/checks/context.ts";
import { RULES } from "../../src/checks/index.ts";
import type { Facts } from "../../src/facts/index.ts";
import { designProject } from "../../src/project/design-project.ts";
import { openProject } from "../../src/project/project.ts";
import { factsOfDesign } from "../../src/readers/design/index.ts";
import { readTerraform } from "../../src/readers/terraform/index.ts";
import { fixture } from "../readers/terraform-plans.ts";
import { EXAMPLE_NAMES, examplePath } from "../support/examples.ts";

/** The rules that give each outcome, so that "undecided" is no place for a broken rule to hide. */
function outcomesOf(facts: Facts) {
  const context = new CheckContext(facts);
  const verdicts = RULES.map(
    (rule) => [rule.id, [...rule.check(context)].map(({ outcome }) => outcome as string)] as const,
  );
  const giving = (outcome: string) => verdicts.filter(([, outcomes]) => outcomes.includes(outcome)).map(([id]) => id);
  expect(giving("error")).toEqual([]);
  return ["passed", "warning", "undecided"]
    .map((outcome) => `${[`${outcome}:`, ...giving(outcome)].join(" ")}\n`)
    .join("");
}

test.each(EXAMPLE_NAMES)("the rules that are decided on the example %s", async (name) => {
  const project = await openProject(examplePath(name));
  const facts = factsOfDesign(designProject(project), { locate: project.locate });
  await expect(outcomesOf(facts)).toMatchFileSnapshot(`../golden/checks/${name}.txt`);
});

test("the rules that are decided on a plan", async () => {
  await expect(outcomesOf(readTerraform(fixture().plan, "plan.json")[0]!)).toMatchFileSnapshot(
    "../golden/checks/plan.txt",
  );
});
