import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openSource } from "../../src/doctor/source-files.ts";
import { Unknown } from "../../src/facts/index.ts";
import { readOidcProviders } from "../../src/readers/terraform/iam.ts";
import { readNetwork } from "../../src/readers/terraform/network.ts";
import { type Block, parseFile } from "../../src/readers/terraform/source/blocks.ts";
import { evaluate } from "../../src/readers/terraform/source/evaluate.ts";
import { fill } from "../../src/readers/terraform/source/fill.ts";
import { readSource } from "../../src/readers/terraform/source/index.ts";
import { blocksOnDemand } from "../../src/readers/terraform/source/outline.ts";
import { OPAQUE, type Value } from "../../src/readers/terraform/source/values.ts";
import { Stack } from "../../src/readers/terraform/stack.ts";
import { folderWith, hawser } from "../support/cli.ts";
import { hcl, KNOWN } from "./source-expressions.ts";
import { type ModuleSource, planOf, ref } from "./terraform-plans.ts";

const NAMES: Record<string, Value> = { id: "«a.id»", key: "«a.kms_key_id»", issuer: "https://«a.issuer»" };

async function resultOf(text: string) {
  const { parser } = await openSource(".");
  const run = { steps: 0, file: () => undefined, template: () => undefined };
  const expression = parseFile(parser, "main.tf", `x = ${hcl(text)}`).attribute("x")!;
  return evaluate(expression, { run, lookUp: (name) => NAMES[name] ?? OPAQUE });
}

describe("an expression", () => {
  test.each(KNOWN)("%j is what OpenTofu makes of it", async (text, value) => {
    expect(await resultOf(text)).toEqual(typeof value === "string" ? hcl(value) : value);
  });

  const computed = expect.stringMatching(/^«computed\.\w+»$/);
  test.each<[string, unknown]>([
    ['jsonencode({ b = id, "@{id}:sub" = 1 })', '{"b":"«a.id»","«a.id»:sub":1}'],
    ['replace(issuer, "https://", "")', "«a.issuer»"],
    ['trimprefix(replace(issuer, "https://", ""), "https://")', "«a.issuer»"],
    ['replace("x/@{id}", "/^.*[/]/", "")', "«a.id»"],
    ['replace(id, "a", "b")', computed],
    ["cidrhost(id, 10)", computed],
    ['base64decode(base64encode("a @{id}"))', "a «a.id»"],
    ['[id != null, id == "", coalesce(id, "b"), length([id, any])]', [true, false, "«a.id»", 2]],
    ["[any && false, any || true, any ? 1 : 1]", [false, true, 1]],
  ])("%s keeps what is known around its unknowns", async (text, value) => {
    expect(await resultOf(text)).toEqual(value);
  });

  test.each([
    'id == "sg-1"',
    'key == ""',
    'coalesce(key, "b")',
    "any ? 1 : 2",
    "try(any.b, 1)",
    "can(any.b)",
    'lookup({ (id) = 1 }, "b", 2)',
    'contains([id], "b")',
    "merge({ a = 1 }, any)",
    "flatten([1, any])",
    "[for x in [1] : x if any]",
    'tolist(toset([id, "b"]))[0]',
    'split("/", issuer)',
    "length(id)",
    "jsonencode({ a = any })",
    '"a: @{any}"',
    'try(bcrypt("a"), "b")',
    'try(file("missing"), "b")',
  ])("%s is not guessed", async (text) => {
    expect(await resultOf(text)).toBe(OPAQUE);
  });

  test("that loops past the limit is refused", async () => {
    await expect(resultOf("[for a in range(999) : [for b in range(999) : [a, b]]]")).rejects.toThrow("the limit");
  });
});

const HIDDEN = new Unknown("hidden");

test.each<[string, unknown, Value, unknown]>([
  ["what the plan knows stays", { a: 1, b: HIDDEN }, { a: 2, b: 3 }, { a: 1, b: 3 }],
  ["null leaves it to the provider", HIDDEN, null, HIDDEN],
  ["an opaque item stays unknown", HIDDEN, ["a", OPAQUE], ["a", HIDDEN]],
  [
    "a set's items are told by what is known",
    [
      { n: "a", v: HIDDEN },
      { n: "b", v: HIDDEN },
    ],
    [
      { n: "b", v: 2 },
      { n: "a", v: 1 },
    ],
    [
      { n: "a", v: 1 },
      { n: "b", v: 2 },
    ],
  ],
  ["items that do not pair up stay", ["a", HIDDEN], ["b", "c"], ["a", HIDDEN]],
])("filling a plan: %s", (_, planned, written, filled) => {
  expect(fill(planned, written, () => true)).toEqual(filled);
});

const ROOT = hcl(`# A role with a path, which aws-auth must not name.
locals {
  path = "/team/"
  rows = [{ rolearn = aws_iam_role.admin.arn, username = "admin", groups = ["system:masters"] }]
}
resource "aws_iam_role" "admin" {
  name = "admin"
  path = local.path
}
module "auth" {
  source = "./auth"
  given  = { rows = local.rows }
}
`);

const MODULE = hcl(`variable "given" {
  type = object({ rows = list(any), note = optional(string, "none") })
}

resource "kubernetes_config_map" "auth" {
  metadata {
    name      = "aws-auth"
    namespace = "kube-system"
  }
  data = { mapRoles = templatefile("@{path.module}/rows.tftpl", var.given) }
}
`);

const FILES = { "main.tf": ROOT, "auth/main.tf": MODULE, "auth/rows.tftpl": hcl("# @{note}\n@{yamlencode(rows)}") };

function plan(source = "./auth") {
  const auth: ModuleSource = {
    inputs: { given: ref("local.rows") },
    resources: {
      "kubernetes_config_map.auth": {
        metadata: [{ name: "aws-auth", namespace: "kube-system" }],
        data: ref("var.given"),
      },
    },
  };
  const made: any = planOf({
    resources: { "aws_iam_role.admin": { name: "admin", path: "/team/" } },
    modules: { auth },
  });
  const { resources, module_calls } = made.configuration.root_module;
  resources[0].expressions.path = { references: ["local.path"] };
  module_calls.auth.source = source;
  return made;
}

async function read(files: Record<string, string>, document = plan()) {
  const stack = new Stack(document, "plan.json");
  const folder = folderWith(files);
  const { notes, locate } = readSource(stack, await openSource(folder));
  const [map] = stack.all("kubernetes_config_map");
  const { file, line } = locate(map!.origin.location);
  return {
    rows: map!.get("data", "mapRoles"),
    notes: notes.join("\n"),
    place: `${file?.replace(`${folder}/`, "")}:${line}`,
  };
}

describe("a root", () => {
  const rows = expect.stringMatching(
    /^# none\n- "groups":\n {2}- "system:masters"\n {2}"rolearn": "arn:.*:role\/team\/admin"\n/,
  );
  const saved = (change: (text: string) => string) =>
    Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, change(text)]));

  test.each<[string, Record<string, string>]>([
    ["as it is", FILES],
    ["with CRLF and a BOM", saved((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`)],
    ["with no last line break", saved((text) => text.trimEnd())],
    ["with a .tofu file in the place of a .tf", { ...FILES, "main.tf": "broken {", "main.tofu": ROOT }],
    [
      "with an override",
      {
        ...FILES,
        "main.tf": ROOT.replace(' name = "admin"', ' name = "other"'),
        "a_override.tf": 'resource "aws_iam_role" "admin" { name = "admin" }',
      },
    ],
  ])("is followed through locals, a module and a template, %s", async (_, files) => {
    expect(await read(files)).toEqual({ rows, notes: "", place: "auth/main.tf:5" });
  });

  test("is followed through files in the JSON syntax", async () => {
    const row = { rolearn: "@{aws_iam_role.admin.arn}", username: "admin", groups: ["system:masters"] };
    const root = {
      "//": "Generated.",
      locals: [{ team: "team" }, { path: "/@{local.team}/", rows: [row] }],
      resource: { aws_iam_role: { admin: { "//": "An admin.", name: "admin", path: "@{local.path}" } } },
      module: { auth: { source: "./auth", given: { rows: "@{local.rows}" } } },
    };
    const map = {
      metadata: { name: "aws-auth", namespace: "kube-system" },
      data: { mapRoles: '@{templatefile("@{path.module}/rows.tftpl", var.given)}' },
    };
    const module = {
      variable: { given: { type: 'object({ rows = list(any), note = optional(string, "none") })' } },
      resource: { kubernetes_config_map: { auth: map } },
    };
    const files = {
      "main.tf.json": hcl(JSON.stringify(root)),
      "auth/main.tf.json": hcl(JSON.stringify(module, null, 2)),
      "auth/rows.tftpl": FILES["auth/rows.tftpl"],
    };
    expect(await read(files)).toEqual({ rows, notes: "", place: "auth/main.tf.json:9" });
    const edited = await read({ ...files, "main.tf.json": files["main.tf.json"].replace('"team"}', '"other"}') });
    expect(edited.notes).toContain("disagree on path of aws_iam_role.admin");
    await expect(read({ "main.tf.json": '{ "s3cr3t' })).rejects.toThrow(/main.tf.json cannot be read as JSON\.$/);
  });

  test("finds a fetched module where init put it, and places its resources at the call", async () => {
    const manifest = JSON.stringify({ Modules: [{ Key: "auth", Dir: "auth" }] });
    const found = await read({ ...FILES, ".terraform/modules/modules.json": manifest }, plan("team/auth/aws"));
    expect(found).toEqual({ rows, notes: "", place: "main.tf:10" });
  });

  test("says which module is not at hand", async () => {
    const found = await read(FILES, plan("team/auth/aws"));
    expect(found).toMatchObject({
      rows: expect.any(Unknown),
      notes: expect.stringContaining("module.auth is not at hand"),
    });
  });

  test.each([
    [' name = "admin"', ' name = "other"', "main.tf:6 and plan.json disagree on name of aws_iam_role.admin"],
    ['"/team/"', '"/"', "main.tf:6 and plan.json disagree on path of aws_iam_role.admin"],
    ["rows = local.rows", "rows = local.others", "main.tf:10 and plan.json disagree on given of module.auth"],
    ['  name = "admin"\n', "", "disagree on name of aws_iam_role.admin"],
    ["locals {", 'resource "aws_vpc" "new" {}\nlocals {', "main.tf:2 and plan.json disagree on aws_vpc.new"],
  ])("is not used once %j has become %j", async (before, after, note) => {
    const found = await read({ ...FILES, "main.tf": ROOT.replace(before, after) });
    expect(found).toMatchObject({ rows: expect.any(Unknown), notes: expect.stringContaining(note) });
  });
});

test("a route keeps its kind of gateway, and gets the table that a local names", async () => {
  const route = { route_table_id: ref("local.table"), gateway_id: ref("aws_internet_gateway.a.id") };
  const resources = {
    "aws_internet_gateway.a": {},
    "aws_route_table.a": {},
    "aws_route_table.b": {},
    "aws_route.a": route,
  };
  const code = `locals { table = aws_route_table.b.id }
resource "aws_internet_gateway" "a" {}
resource "aws_route_table" "a" {}
resource "aws_route_table" "b" {}
resource "aws_route" "a" {
  route_table_id = local.table
  gateway_id     = aws_internet_gateway.a.id
}`;
  const stack = new Stack(planOf({ resources }), "plan.json");
  readSource(stack, await openSource(folderWith({ "main.tf": code })));
  expect(readNetwork(stack).routeTables?.items.map(({ routes }) => routes.items.map(({ via }) => via))).toEqual([
    [],
    ["internet"],
  ]);
});

test.each([
  'a "b" { c = "}" }',
  'a "b" {\n  c = "@{f("}", { d = "{" })} $@{ \\" %%{"\n}',
  'a "b" {\n  # }\n  /* }\n}\n */ c = 1 // "\n}',
  'a "b" {\n  c = <<-EOT\n}\nnot "a" {\n  EOT\n}',
  "a b {\n  c = 1\n}",
])("the blocks around %j are the same whether parsed one by one or together", async (block) => {
  const { parser } = await openSource(".");
  const text = hcl(`# {\n${block}\n\nlast {\n  inner { c = 2 }\n}\n`);
  const shown = (blocks: readonly Block[]): unknown[] =>
    blocks.map((each) => [each.type, each.labels, each.place, each.attribute("c"), shown(each.blocks)]);
  expect(shown(blocksOnDemand(parser, "main.tf", text))).toEqual(shown(parseFile(parser, "main.tf", text).blocks));
});

test.each<[string, unknown]>([
  ["ISSUER", "«aws_eks_cluster.a.issuer»"],
  ['replace(ISSUER, "https://oidc.eks.", "https://oidc-eks.")', expect.stringContaining("moved-issuer")],
  [
    'replace(replace(ISSUER, "oidc.eks", "oidc-eks"), "amazonaws.com", "api.aws")',
    expect.stringContaining("moved-issuer"),
  ],
  ['replace(ISSUER, "/^https:[/]+/", "")', "«aws_eks_cluster.a.issuer»"],
  // Neither changes it, but that cannot be told, and an error would be false.
  ['trimsuffix(ISSUER, "/")', expect.any(Unknown)],
  ['replace(ISSUER, ":443", "")', expect.any(Unknown)],
])("an OIDC provider with the URL %s is for %j", async (url, issuer) => {
  const given = "aws_eks_cluster.a.identity[0].oidc[0].issuer";
  const resources = {
    "aws_eks_cluster.a": { identity: ref() },
    "aws_iam_openid_connect_provider.a": { url: ref(given) },
  };
  const document: any = planOf({ resources });
  document.configuration.root_module.resources[1].expressions = {};
  const code = `resource "aws_eks_cluster" "a" {}\nresource "aws_iam_openid_connect_provider" "a" {\n url = ${url}\n}`;
  const stack = new Stack(document, "plan.json");
  const { notes } = readSource(stack, await openSource(folderWith({ "main.tf": code.replace("ISSUER", given) })));
  expect([notes, readOidcProviders(stack)[0]?.issuer]).toEqual([[], issuer]);
});

describe("hawser check", () => {
  const files = { ...FILES, "plan.json": JSON.stringify(plan()) };

  test("names a fault that only the source shows, at its file and line", async () => {
    const cwd = folderWith(files);
    const alone = await hawser(["check", "plan.json", "--no-source"], { cwd });
    const { stdout, exitCode } = await hawser(["check", "plan.json", "--format", "sarif"], { cwd });
    expect([alone.exitCode, exitCode]).toEqual([0, 1]);
    const physicalLocation = { artifactLocation: { uri: "auth/main.tf" }, region: { startLine: 5 } };
    expect(JSON.parse(stdout).runs[0].results).toMatchObject([
      { ruleId: "principal-arn-form", locations: [{ physicalLocation }] },
    ]);
  });

  test.each<[string[], number, string]>([
    [["plan.json"], 0, "main.tf:7 cannot be read as HCL. Only plan.json is read."],
    [["plan.json", "--source", "."], 2, "main.tf:7 cannot be read as HCL."],
    [["plan.json", "--source", "nowhere"], 2, "nowhere is not a folder with .tf files"],
    [[join("auth", "state.json"), "--source", "."], 2, "no plan is given"],
  ])("%j, beside broken source, exits %i", async (args, code, message) => {
    const broken = {
      "main.tf": ROOT.replace(' name = "admin"', ' name = = "admin"'),
      "auth/state.json": '{"format_version":"1.0"}',
    };
    const { stderr, exitCode } = await hawser(["check", ...args], { cwd: folderWith({ ...files, ...broken }) });
    expect({ exitCode, stderr }).toEqual({ exitCode: code, stderr: expect.stringContaining(message) });
  });
});
