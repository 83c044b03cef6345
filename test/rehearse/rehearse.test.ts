import { existsSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openSource } from "../../src/doctor/source-files.ts";
import { readConfigurations } from "../../src/rehearse/configuration.ts";
import { copyRoot, detachCopy } from "../../src/rehearse/copy.ts";
import { strippedEnvironment } from "../../src/rehearse/environment.ts";
import { outsideActs, requireNoPostRenderer } from "../../src/rehearse/outside-acts.ts";
import { installProviders } from "../../src/rehearse/providers.ts";
import { readRegistries } from "../../src/rehearse/registries.ts";
import { engineConfig } from "../../src/sandbox/index.ts";
import { folderWith, hawser } from "../support/cli.ts";

const CLUSTER_MODULE = {
  "eks/main.tf": `output "endpoint" { value = try(aws_eks_cluster.this[0].endpoint, null) }\noutput "other" { value = "https://a.test" }`,
};
const kubernetes = (body: string) => `module "eks" { source = "./eks" }\nprovider "kubernetes" {\n${body}\n}`;
const requiring = (entry: string) => `terraform {\n required_providers {\n ${entry}\n }\n}\n`;

test.each<[string, string[], Record<string, string>?]>([
  ['resource "aws_vpc" "a" {}\nresource "random_id" "b" {}\nresource "terraform_data" "c" {}', []],
  [requiring('kubectl = { source = "registry.opentofu.org/alekc/kubectl" }'), []],
  ['resource "github_repository" "a" {}', ["github"]],
  ['data "external" "a" {}\nresource "local_file" "b" {}', ["external", "local"]],
  ['check "up" {\n data "http" "a" {}\n}', ["http"]],
  ['resource "aws_vpc" "a" { provider = vault.east }', ["vault"]],
  [requiring('aws = { source = "someone/aws" }'), ["aws"]],
  ['data "terraform_remote_state" "a" {}', ["terraform_remote_state"]],
  ['resource "null_resource" "a" {\n provisioner "local-exec" {}\n}', ["local-exec"]],
  [
    'module "a" { source = "./a" }',
    ["remote-exec"],
    { "a/b.tf": 'resource "aws_instance" "a" {\n provisioner "remote-exec" {}\n}' },
  ],
  [kubernetes('host = module.eks.endpoint\nexec { command = "aws" }'), []],
  [
    kubernetes("host = local.host"),
    [],
    { "b.tf": 'locals { host = var.on ? one(data.aws_eks_cluster.a[*].endpoint) : "" }' },
  ],
  [kubernetes("host = module.eks.other"), ["kubernetes"]],
  [kubernetes("host = var.host"), ["kubernetes"]],
  [kubernetes("host = local.a"), ["kubernetes"], { "b.tf": "locals { a = local.a }" }],
  [kubernetes('config_path = "/home/me/config"'), ["kubernetes"]],
  [
    kubernetes("host = module.eks.endpoint"),
    ["kubernetes"],
    { "override.tf": 'provider "kubernetes" { host = "https://a.test" }' },
  ],
  [kubernetes('host = module.eks.endpoint\nexec { command = "./login" }'), ["exec"]],
  ['provider "helm" { kubernetes = { host = aws_eks_cluster.a.endpoint, exec = { command = "aws" } } }', []],
  ['provider "helm" { kubernetes = { host = "https://a.test" } }', ["helm"]],
  ['provider "helm" { kubernetes = local.connection }', ["helm"]],
  ['provider "helm" {\n kubernetes { config_path = "config" }\n}', ["helm"]],
])("in %j, what acts outside the sandbox is %j", async (root, names, others = {}) => {
  const modules = readConfigurations(await openSource(folderWith({ "main.tf": root, ...CLUSTER_MODULE, ...others })));
  expect(outsideActs(modules).map(({ name }) => name)).toEqual(names);
});

test("a post-renderer is refused only where a release has one", () => {
  const plan = (postrender: unknown) => ({
    resource_changes: [{ address: "helm_release.a", type: "helm_release", change: { after: { postrender } } }],
  });
  for (const none of [null, []]) requireNoPostRenderer(plan(none));
  for (const one of [{ binary_path: "a" }, [{ binary_path: "a" }]])
    expect(() => requireNoPostRenderer(plan(one))).toThrow("helm_release.a runs a program");
});

describe("the copy", () => {
  const ROOT = `terraform {
  backend "s3" { bucket = "TIE" }
  encryption {
    key_provider "aws_kms" "TIE" {}
  }
}
provider "aws" {
  region  = "eu-west-1" # é
  profile = "TIE"
  dynamic "assume_role" {
    for_each = ["TIE"]
  }
  endpoints { eks = "TIE" }
}
import { id = "TIE" }
module "apps" { source = "../../modules/apps" }
`;
  const APPS = 'resource "helm_release" "a" {\n  repository_password = "TIE"\n  name = "a"\n}\n';

  test.each([
    ["LF", (text: string) => text],
    ["CRLF and a BOM", (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("of files with %s has no state, backend or credentials, and the originals are untouched", async (_, saved) => {
    const files = { "shared/root.tf": saved(ROOT), "modules/apps/main.tf": saved(APPS), "policies/a.json": "{}" };
    const repository = realpathSync(folderWith({ ...files, ".git/HEAD": "", "live/prod/terraform.tfstate": "{}" }));
    const [root, mirror] = [join(repository, "live/prod"), realpathSync(folderWith())];
    symlinkSync("../../shared/root.tf", join(root, "main.tf"));
    copyRoot(
      root,
      readConfigurations(await openSource(root)).map(({ folder }) => folder),
      mirror,
    );
    const access = await openSource(join(mirror, root));
    detachCopy(access, readConfigurations(access), mirror);

    const copied = (file: string) => readFileSync(join(mirror, root, file), "utf8");
    const words = (file: string) => copied(file).replaceAll(/\s+/g, " ").trim();
    expect(words("main.tf")).toBe(
      'terraform { } provider "aws" { region = "eu-west-1" # é } module "apps" { source = "../../modules/apps" }',
    );
    expect(copied("main.tf").split("\n")[15]).toContain("module");
    expect(words("../../modules/apps/main.tf")).toBe('resource "helm_release" "a" { name = "a" }');
    expect(copied("../../policies/a.json")).toBe("{}");
    expect(existsSync(join(mirror, root, "terraform.tfstate"))).toBe(false);
    for (const [name, text] of Object.entries(files)) expect(readFileSync(join(repository, name), "utf8")).toBe(text);
  });
});

test("the engine gets the root's variables, and nothing else that could hold a key", () => {
  const secrets = [
    "AWS_PROFILE",
    "AWS_SECRET_ACCESS_KEY",
    "TF_TOKEN_app",
    "TF_CLI_ARGS",
    "KUBERNETES_SERVICE_HOST",
    "GITHUB_TOKEN",
    "HOME",
  ];
  const env = strippedEnvironment(
    { ...Object.fromEntries(secrets.map((name) => [name, "mine"])), TF_VAR_size: "2" },
    "/empty",
  );
  expect(Object.values(env)).not.toContain("mine");
  expect(env).toMatchObject({ TF_VAR_size: "2", HOME: "/empty" });
});

describe("providers", () => {
  test("come from the registry only if the sandbox has none that fits", async () => {
    const configs: string[] = [];
    const fetched = await installProviders(async (fromRegistry) => {
      if (configs.push(engineConfig(fromRegistry)) > 1) return;
      throw new Error(
        "Could not resolve provider hashicorp/aws: no available\nreleases match the given constraints ~> 5.0",
      );
    });
    expect(fetched).toEqual(["aws"]);
    expect(configs.map((text) => ["aws", "tls", "random"].filter((name) => text.includes(`/${name}"`)))).toEqual([
      ["aws", "tls"],
      ["tls"],
    ]);
  });

  test("that fail for another reason are not tried again", async () => {
    let tries = 0;
    await expect(installProviders(() => Promise.reject(new Error(`try ${++tries}`)))).rejects.toThrow("try 1");
  });
});

test("the user's hosts and mirrors are kept, without their tokens, helpers and builds of providers", async () => {
  const HOME = folderWith({
    ".terraformrc": `credentials "corp.test" { token = "s3cr3t" }
credentials_helper "s3cr3t" {}
plugin_cache_dir = "/s3cr3t"
provider_installation {
  dev_overrides { aws = "/s3cr3t" }
  filesystem_mirror { path = "vendor" }
  network_mirror {
    url     = "https://mirror.test/"
    exclude = ["corp.test/*/*"]
  }
}`,
    ".terraform.d/corp.tfrc": `host "corp.test" {
  services = { "modules.v1" = "https://corp.test/m/", "tfe.v2" = "https://corp.test/s3cr3t/" }
}`,
  });
  const { hosts, providerSources } = readRegistries(await openSource("/infra"), { HOME });
  const config = hosts + engineConfig([], providerSources);
  expect(config).toContain('"modules.v1" = "https://corp.test/m/"');
  expect(config).toMatch(/path = "\/infra\/vendor"\n\s+exclude = .*hashicorp\/aws"/);
  expect(config).toMatch(/url = "https:\/\/mirror.test\/"\n\s+exclude = \["corp.test\/\*\/\*",.*hashicorp\/aws"/);
  expect(config).not.toMatch(/s3cr3t|direct \{/);
});

const RUNS = 'data "external" "a" {}\nresource "null_resource" "a" {\n  provisioner "local-exec" {}\n}';

test.each<[Record<string, string>, string[], RegExp]>([
  [
    { "main.tf": RUNS },
    [],
    /main.tf:1: the provider hashicorp\/external\n.*main.tf:3: the provisioner local-exec\n.*--allow external --allow local-exec/,
  ],
  [
    { "main.tf": RUNS },
    ["--allow", "external"],
    /sandbox:\n.*main.tf:3: the provisioner local-exec\n.*pass --allow local-exec\.$/,
  ],
  [{ "main.tf": "\nresource {{" }, [], /main.tf:2 cannot be read as HCL/],
  [{ "main.tf.json": "{}" }, [], /main.tf.json is in Terraform's JSON syntax/],
  [{ "main.tf": 'module "a" { source = "./" }' }, [], /call themselves/],
  [{}, [], /is not a folder with .tf files/],
  [{}, ["--var", "size"], /NAME=VALUE/],
])("hawser rehearse refuses %j with %j before it starts anything", async (files, flags, message) => {
  const { exitCode, stderr } = await hawser(["rehearse", ".", ...flags], { cwd: folderWith(files) });
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringMatching(message) });
});
