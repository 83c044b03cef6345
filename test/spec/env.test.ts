import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { afterEach, describe, expect, test, vi } from "vitest";
import { build, CheckError, check, HawserError } from "../../src/index.ts";
import { discreetly } from "../../src/library/discreetly.ts";
import { projectOfObject } from "../../src/project/project.ts";
import { backendArguments, rootVariables } from "../../src/project/secrets.ts";
import { specJsonSchema } from "../../src/spec/json-schema.ts";
import { folderWith } from "../support/cli.ts";
import { faults, HEADER } from "./read.ts";

const ENV = {
  PROXY: "http://ann:s3cret%21-proxy@proxy.example:8080",
  DATABASE: "host=db user=ann password=s3cret-database",
  TOKEN: "s3cret-token",
  REGISTRY: "s3cret-registry",
};

const SPEC = {
  name: "shop",
  region: "us-west-2",
  state: { pg: { conn_str: { $env: "DATABASE" }, schema_name: "shop" } },
  network: { proxy: { url: { $env: "PROXY" } } },
  nodes: {
    web: { type: "self-managed" },
    edge: { image: "bottlerocket", bottlerocket: { registry: [{ password: { $env: "REGISTRY" } }] } },
  },
  addons: { agent: { config: { auth: { token: { $env: "TOKEN" } } } } },
  storage: { disks: { type: "ebs" } },
};

afterEach(() => vi.unstubAllEnvs());

function setEnv(env: Record<string, string | undefined>) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

const fileWith = (name: string, text: string) => join(folderWith({ [name]: text }), name);

async function built(spec: any) {
  const out = folderWith();
  const { files, notes } = await build(spec, { out });
  const texts = Object.fromEntries(files.map((file) => [file.slice(out.length + 1), readFileSync(file, "utf8")]));
  return { texts, notes: notes.join("\n") };
}

describe("a build", () => {
  test("holds no value, and names each as a sensitive variable", async () => {
    setEnv(ENV);
    const { texts, notes } = await built(SPEC);
    expect(JSON.stringify([texts, notes])).not.toMatch(/s3cret|proxy\.example|[\uFDD0\uFDD1]/);
    const sensitive = [...texts["terraform/variables.tf"]!.matchAll(/variable "(\w+)" \{[^}]*sensitive += true/g)];
    expect(sensitive.map(([, name]) => name)).toEqual(["proxy_url", "env_TOKEN", "env_REGISTRY"]);
    expect(texts["terraform/main.tf"]).toMatch(/backend "pg" \{\s+schema_name = "shop"\s+\}/);
    for (const name of ["TF_VAR_proxy_url", "TF_VAR_env_TOKEN", "TF_VAR_env_REGISTRY", "-backend-config=conn_str="])
      expect(notes).toContain(name);
  });

  test("is the same from JSON, YAML and TypeScript, whatever the values", async () => {
    setEnv(ENV);
    const first = await built(SPEC);
    setEnv({ PROXY: "http://other.example", TOKEN: "other" });
    const json = JSON.stringify(SPEC);
    expect(await built(fileWith("a.json", json))).toEqual(first);
    expect(await built(fileWith("a.yaml", json.replace(/"(\$env)":/g, "$1: ")))).toEqual(first);
    expect(await built(fileWith("a.ts", `export default ${json};`))).toEqual(first);
  });

  test.each([
    ["pg", { conn_str: "postgres://ann:s3cret@db/state" }],
    ["http", { address: "https://ann:s3cret@state.example/shop" }],
    ["http", { password: "s3cret" }],
    ["http", { headers: { Authorization: "Bearer s3cret" } }],
    ["consul", { access_token: "s3cret" }],
    ["azurerm", { client_secret: "s3cret", sas_token: "s3cret" }],
    ["gcs", { credentials: "s3cret", encryption_key: "s3cret" }],
    ["s3", { secret_key: "s3cret", assume_role_with_web_identity: { web_identity_token: "s3cret" } }],
  ])("leaves out what is typed for %s in %j, and the engine gets it", async (type, secret) => {
    const spec = { name: "shop", region: "us-west-2", state: { [type]: { bucket: "b", key: "k", ...secret } } };
    const { texts, notes } = await built(spec);
    expect(JSON.stringify([texts, notes])).not.toContain("s3cret");
    expect(texts["terraform/main.tf"]).toMatch(/bucket += "b"/);
    const given = backendArguments(projectOfObject(spec, "."))!;
    expect(Object.keys(given)).toEqual(Object.keys(secret));
    for (const value of Object.values(given)) expect(value).toContain("s3cret");
  });
});

test("the engine is given each value", () => {
  setEnv(ENV);
  const project = projectOfObject(SPEC as never, ".");
  expect(backendArguments(project)).toEqual({ conn_str: ENV.DATABASE });
  expect(rootVariables(project)).toMatchObject({ TF_VAR_proxy_url: ENV.PROXY, TF_VAR_env_TOKEN: ENV.TOKEN });
});

test("the checks pass, and the JSON Schema takes it only where Hawser does", async () => {
  setEnv(ENV);
  expect((await check(SPEC as never)).findings.filter(({ severity }) => severity === "error")).toEqual([]);
  const validate = new Ajv({ allowUnionTypes: true }).compile(specJsonSchema());
  expect(validate(SPEC)).toBe(true);
  expect(validate({ ...SPEC, name: { $env: "TOKEN" } })).toBe(false);
});

test.each([
  [undefined, "The environment variable PROXY is not set."],
  ["", "The environment variable PROXY is empty."],
  ["ann:s3cret@proxy.example", "The environment variable PROXY is not a proxy's URL."],
])("the value %j is a fault at its line, and nothing is written", async (value, message) => {
  setEnv({ PROXY: value });
  const out = folderWith();
  const file = fileWith("a.yaml", `${HEADER}network:\n  proxy:\n    url: { $env: PROXY }\n`);
  const error = await build(file, { out }).catch((thrown) => thrown);
  expect(error.message).toContain(`a.yaml:5:5: network.proxy.url: ${message}`);
  expect(error.message).not.toContain("s3cret");
  expect(readdirSync(out)).toEqual([]);
});

test.each([
  ["tags: { team: { $env: A } }", "tags.team: $env cannot be kept secret here: Hawser prints this value"],
  ["tags: { $env: A }", "tags: $env cannot be kept secret here"],
  ["nodes: { a: { kubelet: { config: { x: { $env: A } } } } }", "config.x: $env cannot be kept secret here"],
  ["addons: { vpc-cni: { config: { env: { A: { $env: A } } } } }", "works out pod limits"],
  ["state: { remote: { workspaces: { name: { $env: A } } } }", "takes it only from a file"],
  ["state: { pg: { conn_str: { $env: 'postgres://s3cret' } } }", "$env takes a variable's name"],
  ["state: { pg: { conn_str: { $env: A, default: s3cret } } }", "and no other key"],
  ["addons: { a: { config: { token: {$env:A} } } }", "Write { $env: NAME }"],
  ["addons: { a: { config: { token: { $ENV: A } } } }", "Write { $env: NAME }"],
  ["state: { pg: 'host=db password=s3cret' }", '"host=db password=***" does not fit'],
  ["network: { proxy: { url: { $env: } } }", "$env takes a variable's name"],
])("%j is refused with the reason", (text, reason) => {
  expect(faults(text)).toEqual([expect.stringContaining(reason)]);
  expect(faults(text).join()).not.toContain("s3cret");
});

test("what the engine or AWS quotes reaches a program masked, in events, plans and errors", async () => {
  setEnv(ENV);
  const quoted = `refused ${ENV.PROXY}, s3cret!-proxy, s3cret-database and ${JSON.stringify({ token: ENV.TOKEN })}`;
  const masked = 'refused ***, ***, *** and {"token":"***"}';
  const options = { onEvent: vi.fn(), approve: vi.fn() };
  const finding = { rule: "a", severity: "error", subject: "b", message: quoted, fix: "" } as const;
  const error = await discreetly(projectOfObject(SPEC as never, "."), options, async ({ onEvent, approve }) => {
    onEvent({ type: "note", message: quoted });
    approve({ changes: [{ details: [quoted] }] });
    throw new HawserError("operation", quoted, { cause: new CheckError([finding]) });
  }).catch((thrown) => thrown);
  expect(options.onEvent).toHaveBeenCalledWith({ type: "note", message: masked });
  expect(options.approve).toHaveBeenCalledWith({ changes: [{ details: [masked] }] });
  expect(error).toBeInstanceOf(HawserError);
  expect([error.message, error.cause.findings[0].message]).toEqual([masked, masked]);
  expect(error.stack).not.toContain("s3cret");
});
