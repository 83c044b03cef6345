import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { runChecks } from "../../src/checks/index.ts";
import { factsOfInputs, readInputs } from "../../src/doctor/check-inputs.ts";
import { itemsOf } from "../../src/facts/index.ts";
import { readTerraform } from "../../src/readers/terraform/index.ts";
import { fixture, PLAN_TEXT, planOf, reportOf } from "../readers/terraform-plans.ts";
import { CLI, folderWith } from "../support/cli.ts";

async function reportOn(content: string) {
  return runChecks(await factsOfInputs(await readInputs(join(folderWith({ input: content }), "input"))));
}

const AWS_AUTH = `kind: ConfigMap
metadata:
  name: aws-auth
  namespace: kube-system
data:
  mapRoles: |
    - rolearn: arn:aws:iam::123456789012:role/ops
      username: ops
      groups: [system:masters]
`;
const DEEP = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
const BOMB = [
  "a0: &a0 [x]",
  ...Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`),
].join("\n");

describe("aws-auth", () => {
  test.each([
    ["groups:", "group:", 7, "the field group,", "Write groups."],
    ["username:", "user_name:", 7, "the field user_name,", "Write username."],
    ["system:masters", "system:master", 7, "the group system:master,", "Write system:masters."],
    ["system:masters", "System:Masters", 7, "the group System:Masters,", "Write system:masters."],
    ["mapRoles", "maproles", 1, "the key maproles,", "Write mapRoles."],
    ["kube-system", "default", 1, "maps nobody", "kube-system"],
    ["aws-auth", "aws_auth", 1, "maps nobody", "Name it aws-auth"],
    ["groups: [system:masters]", `groups: ${DEEP}`, 9, "nested more than 256 deep", "a YAML list"],
  ])("with a slip in %s is an error", async (right, wrong, line, says, fix) => {
    expect((await reportOn(AWS_AUTH.replace(right, wrong))).findings).toMatchObject([
      {
        rule: "aws-auth-malformed",
        severity: "error",
        message: expect.stringContaining(says),
        fix: expect.stringContaining(fix),
        location: { line },
      },
    ]);
  });

  test.each([
    ["groups:", "Groups:"],
    ["system:masters", "system:monitoring"],
    ["username: ops", "note: ours"],
    ["aws-auth", "aws-auth-backup"],
  ])("with %s as %s draws nothing", async (right, other) => {
    expect((await reportOn(AWS_AUTH.replace(right, other))).findings).toEqual([]);
  });

  test("that Terraform puts in no namespace is an error", () => {
    const map = { metadata: [{ name: "aws-auth", namespace: "default" }], data: { mapRoles: "[]" } };
    const { findings } = reportOf(planOf({ resources: { "kubernetes_config_map.auth": map } }));
    expect(findings).toMatchObject([{ severity: "error", subject: "ConfigMap default/aws-auth" }]);
  });
});

test.each([
  ["nothing", "", "is empty"],
  ["a mark and a line break", "\uFEFF\r\n", "is empty"],
  ["an empty object", "{}\n", "holds nothing to check"],
  ["an alias bomb", `${AWS_AUTH}${BOMB}`, ":1:1: In this document, its aliases expand to over 100 copies"],
  ["an alias in itself", `${AWS_AUTH}a: &a [*a]`, "inside its own anchor"],
  ["a kind in the wrong case", AWS_AUTH.replace("ConfigMap", "configmap"), ":1:7: Kubernetes knows no such kind"],
  ["an unquoted star", `${AWS_AUTH}a: *x`, "quote it"],
  ["deep lists", `${AWS_AUTH}a: ${DEEP}`, ":10:261: Here values are nested more than 256 deep"],
  ["deep blocks", `${AWS_AUTH}a:\n${"- ".repeat(20_000)}x`, "nested more than 256 deep"],
])("a file of %s is refused", async (_, content, says) => {
  await expect(reportOn(content)).rejects.toMatchObject({ kind: "input", message: expect.stringContaining(says) });
});

describe("check -", () => {
  test.each([
    ["a plan", PLAN_TEXT, 0, "0 failed"],
    ["a manifest", readFileSync("test/readers/fixtures/aws-auth.yaml", "utf8"), 1, "<stdin>:11"],
    ["a spec", "name: shop\nregion: us-west-2\nnodez: {}\n", 2, "<stdin>:3:1"],
    ["nothing", "", 2, "<stdin> is empty"],
  ])("reads %s", async (_, input, exitCode, says) => {
    expect(
      await execa(process.execPath, [CLI, "check", "-"], { cwd: folderWith(), input, reject: false, all: true }),
    ).toMatchObject({
      exitCode,
      all: expect.stringContaining(says),
    });
  });
});

describe("clusters of one name", () => {
  function copies(count: number) {
    const { resource_changes, configuration } = fixture().plan;
    return {
      resource_changes: Array.from({ length: count }, (_, n) =>
        resource_changes.map((each) => ({ ...each, address: `module.c[${n}].${each.address}` })),
      ).flat(),
      configuration: { ...configuration, root_module: { module_calls: { c: { module: configuration.root_module } } } },
    };
  }
  const groupsOf = (plan) =>
    readTerraform(plan, "plan.json").map((facts) => itemsOf(facts.nodeGroups).map(({ location }) => location?.address));

  test("each have the groups of their own module", () => {
    const [own] = groupsOf(fixture().plan);
    expect(groupsOf(copies(3))).toEqual([0, 1, 2].map((n) => own!.map((address) => `module.c[${n}].${address}`)));
  });

  test("each have the groups of their own region", () => {
    const resources = Object.fromEntries(
      ["us-west-2", "eu-west-1"].flatMap((region, n) => [
        [`aws_eks_cluster.c${n}`, { name: "shop", region }],
        [`aws_eks_node_group.g${n}`, { cluster_name: "shop", region }],
      ]),
    );
    expect(groupsOf(planOf({ resources }))).toEqual([["aws_eks_node_group.g0"], ["aws_eks_node_group.g1"]]);
  });

  test("are refused past the limit", () => {
    const resources = Object.fromEntries(
      Array.from({ length: 301 }, (_, n) => [`aws_eks_cluster.c[${n}]`, { name: "shop" }]),
    );
    expect(() => reportOf(planOf({ resources }))).toThrow("plan.json holds 301 clusters, and the limit is 300.");
  });
});
