import { readdirSync, readFileSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { formatPlan } from "../../src/cli/deploy/plan-text.ts";
import { colorsFor, keepOutOfOutput, shown } from "../../src/cli/terminal.ts";
import { folderWith, hawser } from "../support/cli.ts";

const NAME = "a\u202eb\u009bc\u001b[8md\u2066e\u007f";
const ESCAPED = "a\\u202eb\\u009bc\\u001b[8md\\u2066e\\u007f";
const RAW = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;

afterEach(() => vi.unstubAllEnvs());

describe("a name that could steer a terminal", () => {
  const manifest = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "aws-auth", namespace: "kube-system" },
    data: { mapRoles: JSON.stringify([{ rolearn: NAME, username: "a", groups: ["b"] }]) },
  };
  const cwd = folderWith({ "a.json": JSON.stringify(manifest), "b.json": JSON.stringify({ name: NAME, [NAME]: 1 }) });

  test.each([
    [["check", "a.json"]],
    [["check", "a.json", "--format", "json"]],
    [["check", "a.json", "--format", "sarif"]],
    [["build", "b.json", "--out", "out"]],
    [[NAME]],
  ])("is escaped by hawser %j", async (args) => {
    const { all, stdout } = await hawser(args, { cwd });
    expect(all).toContain("\\u202e");
    expect(all).not.toMatch(RAW);
    if (args.includes("json")) expect(JSON.stringify(JSON.parse(stdout).findings)).toContain("a\u202eb");
    if (args.includes("sarif")) expect(JSON.parse(stdout).runs[0].results[0].message.text).not.toMatch(RAW);
  });

  test("is escaped among Hawser's own colours", () => {
    vi.stubEnv("NO_COLOR", "");
    vi.stubEnv("TERM", "xterm");
    const { bold, red } = colorsFor({ isTTY: true } as never);
    expect(shown(`${red(bold(NAME))} ${NAME}`)).toBe(`\u001b[31m\u001b[1m${ESCAPED}\u001b[22m\u001b[39m ${ESCAPED}`);
  });

  test("adds no line to a plan", () => {
    const change = { half: "aws", action: "delete", step: "Network", subject: "a\n+ b", details: ["c\r\nd"] } as const;
    const plan = {
      name: "shop",
      region: "us-west-2",
      changes: [change],
      steps: [],
      charges: [],
      findings: [],
      notes: [],
    };
    expect(shown(formatPlan(plan))).toContain("- a + b\n        c\\u000d d\n");
  });
});

test("a secret is masked, also where it is wrapped or inside JSON", () => {
  keepOutOfOutput(['two "words"', "prod"]);
  expect(shown('two\n  "words", two \\"words\\", http://a:b@c/, product')).toBe("***, ***, http://***@c/, product");
});

test("no command writes past the terminal's functions", () => {
  const files = readdirSync("src/cli", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
  const writers = files.filter((file) => /std(out|err)\.write|console\./.test(readFileSync(`src/cli/${file}`, "utf8")));
  expect(writers).toEqual(["terminal.ts"]);
});
