import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { RULES, runChecks } from "../../src/checks/index.ts";
import { factsOfInputs, readInputs } from "../../src/doctor/check-inputs.ts";
import { fixture, PLAN_TEXT } from "../readers/terraform-plans.ts";
import { folderWith, hawser } from "../support/cli.ts";
import { exampleText } from "../support/examples.ts";

const AWS_AUTH = readFileSync("test/readers/fixtures/aws-auth.yaml", "utf8");
const TEMPLATE = JSON.stringify({
  Resources: {
    Cluster: {
      Type: "AWS::EKS::Cluster",
      Properties: { Name: "shop", ResourcesVpcConfig: { SubnetIds: ["subnet-1"] } },
    },
  },
});

function check(files: Record<string, string>, ...args: string[]) {
  return hawser(["check", ...args], { cwd: folderWith(files) });
}

async function reportOn(content: string | Buffer, name = "input") {
  return runChecks(await factsOfInputs(await readInputs(join(folderWith({ [name]: content }), name))));
}

test.each(["\r\n", "\r"])("a manifest whose lines end in %j is read alike", async (end) => {
  const placesIn = async (text: string) =>
    (await reportOn(text)).findings.map(({ rule, location }) => [rule, location?.line]);
  expect(await placesIn(AWS_AUTH)).not.toEqual([]);
  expect(await placesIn(AWS_AUTH.replaceAll("\n", end))).toEqual(await placesIn(AWS_AUTH));
});

describe("the command", () => {
  test("sends an eksctl config to convert", async () => {
    const { all, exitCode } = await check(
      { "a.yaml": "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\n" },
      "a.yaml",
    );
    expect([exitCode, all]).toEqual([
      2,
      "a.yaml:1:1: This is an eksctl config. `hawser convert a.yaml` prints its spec.",
    ]);
  });

  test("checks hawser.yaml by default, and ends with the counts", async () => {
    const { stdout, exitCode } = await check({ "hawser.yaml": exampleText("minimal") });
    expect(stdout).toMatch(/service control policies.*\n\d+ passed, 0 failed, 1 undecided\.$/);
    expect(exitCode).toBe(0);
  });

  test("quotes a manifest's line, with the symptom and the fix", async () => {
    const { stdout, exitCode } = await check({ "a.yaml": AWS_AUTH }, "a.yaml");
    expect(stdout.split("\n\n")[0]!.split("\n")).toEqual([
      "error aws-auth row admin [principal-arn-form]",
      "  a.yaml:11",
      "  11 | - rolearn: arn:aws:iam::123456789012:role/team/admin",
      "  arn:aws:iam::123456789012:role/team/admin has a path, so the row never matches.",
      "  Symptom: A role that looks mapped is Unauthorized.",
      "  Fix: Use arn:aws:iam::123456789012:role/admin.",
    ]);
    expect(exitCode).toBe(1);
  });

  test("reports both keys of a spec that moved to another region, with their lines", async () => {
    const text = exampleText("enterprise").replace("region: us-west-2", "region: us-west-1");
    const lines = text.split("\n").flatMap((line, index) => (line.includes("key: arn:aws:kms") ? index + 1 : []));
    const { stdout, exitCode } = await check({ "hawser.yaml": text }, "--format", "json");
    const errors = JSON.parse(stdout).findings.filter(({ severity }: any) => severity === "error");
    expect(lines).toHaveLength(2);
    expect(errors.map(({ rule, location }: any) => [rule, location.line]).sort()).toEqual(
      lines.map((line) => ["kms-key-unusable", line]),
    );
    expect(exitCode).toBe(1);
  });

  test("tells inputs apart by content, and gives one report as JSON", async () => {
    const { plan, remove } = fixture();
    remove("aws_eks_access_entry");
    const artifacts = {
      Shop: { type: "aws:cloudformation:stack", properties: { templateFile: "Shop.template.json" } },
    };
    const files = {
      a: JSON.stringify(plan),
      b: AWS_AUTH,
      c: exampleText("minimal"),
      "d/Shop.template.json": TEMPLATE,
      "d/manifest.json": JSON.stringify({ artifacts }),
    };
    const report = JSON.parse((await check(files, "a", "b", "c", "d", "--format", "json")).stdout);
    expect(Object.keys(report)).toEqual(["findings", "undecided", "passed"]);
    expect(Object.keys(report.findings[0])).toEqual(["rule", "severity", "subject", "message", "fix", "location"]);
    expect(report.findings.map(({ rule, location }: any) => `${location.file} ${rule}`)).toEqual(
      expect.arrayContaining(["a node-role-unmapped", "b principal-arn-form", "d/Shop.template.json subnet-layout"]),
    );
    expect(report.undecided).toContainEqual({
      rule: "version-skew",
      subject: expect.any(String),
      reason: "The input does not show the cluster's version.",
    });
  });

  test("writes SARIF", async () => {
    const { version, runs } = JSON.parse(
      (await check({ "a b.yaml": AWS_AUTH }, "a b.yaml", "--format", "sarif")).stdout,
    );
    expect(version).toBe("2.1.0");
    expect(runs[0].tool.driver.rules).toHaveLength(RULES.length);
    expect(runs[0].results).toMatchObject([
      {
        ruleId: "principal-arn-form",
        level: "error",
        locations: [{ physicalLocation: { artifactLocation: { uri: "a%20b.yaml" }, region: { startLine: 11 } } }],
      },
    ]);
  });

  test("waives a finding", async () => {
    expect((await check({ a: AWS_AUTH }, "a", "--ignore", "principal-arn-form:admin")).exitCode).toBe(0);
  });

  test.each([
    [["a", "--ignore", "principal-arn"], "Did you mean principal-arn-form?"],
    [["a", "--live"], "--live takes only specs"],
    [["a", "missing.json"], "missing.json does not exist."],
    [["."], "not one that `cdk synth` wrote"],
  ])("refuses %s", async (args, says) => {
    expect(await check({ a: AWS_AUTH }, ...args)).toMatchObject({
      exitCode: 2,
      stdout: "",
      stderr: expect.stringContaining(says),
    });
  });

  test.each(["check", "plan", "apply --yes", "doctor"])("%s refuses a waiver that names no rule", async (command) => {
    const spec = "name: shop\nregion: us-west-2\n";
    const cwd = folderWith({ "a.yaml": spec, "b.yaml": `${spec}ignore:\n  - vpc-dns\n  - no-egres-path:web\n` });
    const cure = 'There is no rule "no-egres-path". Did you mean no-egress-path?';
    expect(await hawser([...command.split(" "), "a.yaml", "--ignore", "no-egres-path"], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(cure),
    });
    expect(await hawser([...command.split(" "), "b.yaml"], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`b.yaml:5:5: ignore[1]: ${cure}`),
    });
  });

  test("explains a rule, and lists them all", async () => {
    const { id, symptom, cause, fix } = RULES[0]!;
    expect((await hawser(["explain", id])).stdout).toContain(`Symptom: ${symptom}\n\nCause: ${cause}\n\nFix: ${fix}`);
    expect((await hawser(["explain"])).stdout.split("\n")).toHaveLength(RULES.length);
    expect((await hawser(["explain", "vpc-dsn"])).exitCode).toBe(2);
  });
});

describe("large and broken inputs", () => {
  function largeFile(text: string) {
    const folder = folderWith();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, "plan.json"), text);
    return join(folder, "plan.json");
  }

  test("a plan of 100 MB is read", async () => {
    const { plan, remove } = fixture();
    remove("aws_eks_access_entry");
    const after = { content: "x".repeat(5000) };
    for (let index = 0; index < 20_000; index++) {
      plan.resource_changes.push({
        address: `aws_s3_object.o[${index}]`,
        type: "aws_s3_object",
        name: "o",
        index,
        change: { actions: ["create"], after },
      });
    }
    const text = JSON.stringify(plan);
    expect(text.length).toBeGreaterThan(100e6);
    expect((await hawser(["check", largeFile(text)])).stdout).toContain("[node-role-unmapped]");
  });

  test("a plan over the limit is refused", async () => {
    const file = largeFile(PLAN_TEXT);
    truncateSync(file, 250_000_001);
    expect(await hawser(["check", file])).toMatchObject({
      exitCode: 2,
      stderr: `${file} is over 250 MB, which is the limit.`,
    });
  });

  test.each([
    ["a binary plan", Buffer.from([0x50, 0x4b, 3, 4, 0xff, 0]), "is a binary plan"],
    ["JSON that ends in a value", PLAN_TEXT.slice(0, PLAN_TEXT.indexOf("s3cr3t") + 6), "is cut short"],
    ["JSON that ends after a value", PLAN_TEXT.slice(0, PLAN_TEXT.indexOf("s3cr3t") + 7), "is cut short"],
    ["JSON with a slip", PLAN_TEXT.replace('"s3cr3t"', "s3cr3t"), "is not valid JSON"],
    ["a wrapper's output", `[command]tofu show -json plan\n${PLAN_TEXT}`, "has other text before its JSON"],
    ["the log of plan -json", '{"@level":"info","@module":"tofu.ui"}\n{}', "is the log of a run"],
    ["a failed plan", '{"format_version":"1.2","errored":true}', "failed part of the way"],
    ["Latin-1", Buffer.from(`# caf\u00e9\n${AWS_AUTH}`, "latin1"), "not UTF-8"],
    ["a plan inside another tool's JSON", `{"tool":"x","plan":${PLAN_TEXT}}`, "is JSON of no kind that Hawser knows"],
    ["a package.json", '{"name":"a","version":"1","scripts":{},"dependencies":{}}', "is JSON of no kind"],
    ["an IAM policy", '{"Version":"2012-10-17","Statement":[]}', "is JSON of no kind"],
    ["a list of parameters", '[{"ParameterKey":"a","ParameterValue":"s3cr3t"}]', "is JSON of no kind"],
    ["a manifest inside other JSON", `{"result":${JSON.stringify(parse(AWS_AUTH))}}`, "is JSON of no kind"],
    ["a chart's values", "replicaCount: 2\nimage:\n  tag: a\nresources: {}\n", "is YAML of no kind"],
    [
      "a manifest that does not parse",
      AWS_AUTH.replace("  name:", "\tname:"),
      ":4:1: This line is indented with a tab",
    ],
    ["a manifest in a Markdown fence", `\`\`\`yaml\n${AWS_AUTH}\`\`\`\n`, ":1:1: This line is a Markdown fence"],
    ["a manifest with a no-break space", AWS_AUTH.replace(": ", ":\u00a0"), ":1:1: This line has a no-break space"],
  ])("%s gets one line", async (_, content, says) => {
    const failure = await reportOn(content).catch((error) => error);
    expect(failure).toMatchObject({ kind: "input", message: expect.stringContaining(says) });
    expect(failure.message).not.toMatch(/\n|s3cr3t/);
  });

  test.each(["little", "big"])("UTF-16 with a %s-endian mark is read", async (order) => {
    const bytes = Buffer.from(`\uFEFF${PLAN_TEXT}`, "utf16le");
    const { passed } = await reportOn(order === "big" ? bytes.swap16() : bytes);
    expect(passed).toBe((await reportOn(PLAN_TEXT)).passed);
  });
});

test.each([
  ["holds a word of Terraform's", '{"name":"shop","region":"us-west-2","tags":{"terraform_version":"1"}}'],
  ["lacks its region", "name: shop\nnodes: {}\n"],
  ["has slips in its keys", '{"nmae":"shop","regoin":"us-west-2"}'],
])("a spec that %s is still a spec", async (_, spec) => {
  expect(await readInputs(join(folderWith({ spec }), "spec"))).toMatchObject([{ kind: "spec" }]);
});

test.each([
  ["CRLF and a BOM", `\uFEFF${AWS_AUTH.replaceAll("\n", "\r\n")}`],
  ["no namespace", AWS_AUTH.replace("  namespace: kube-system\n", "")],
  ["another document first", `# Ours\nkind: Namespace\napiVersion: v1\n---\n${AWS_AUTH}---\n`],
  ["JSON", JSON.stringify(parse(AWS_AUTH), null, 2)],
  ["a list", JSON.stringify({ items: [parse(AWS_AUTH)], kind: "List", apiVersion: "v1" })],
])("aws-auth is read with %s", async (_, text) => {
  expect((await reportOn(text)).findings).toMatchObject([
    { rule: "principal-arn-form", subject: "aws-auth row admin" },
  ]);
});

test.each([
  ["a list where text belongs", AWS_AUTH.replace("mapRoles: |", "mapRoles:"), 'put "|" after its name'],
  ["a row that is indented wrongly", AWS_AUTH.replace("      username: admin", "     username: admin"), "line 5"],
  ["a value that starts with a star", AWS_AUTH.replace("username: admin", "username: *admin"), "quote it"],
])("aws-auth with %s is malformed", async (_, text, says) => {
  expect((await reportOn(text)).findings).toMatchObject([
    { rule: "aws-auth-malformed", message: expect.stringContaining(says) },
  ]);
});
