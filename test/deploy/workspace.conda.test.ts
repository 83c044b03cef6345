import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Engine } from "../../src/clients/engine/engine.ts";
import { Workspace } from "../../src/project/workspace.ts";
import { installPrograms } from "../../src/sandbox/index.ts";
import { folderWith } from "../support/cli.ts";
import { designOf } from "../support/examples.ts";
import { judge, withMirror } from "../support/judges.ts";

const { name, region } = designOf({});
const STATE = JSON.stringify({
  version: 4,
  terraform_version: "1.10.0",
  serial: 3,
  lineage: "11111111-2222-3333-4444-555555555555",
  outputs: { hawser: { value: { cluster: `${region}/${name}` }, type: ["object", { cluster: "string" }] } },
  resources: [
    {
      mode: "managed",
      type: "terraform_data",
      name: "gate",
      provider: 'provider["terraform.io/builtin/terraform"]',
      instances: [{ schema_version: 0, attributes: { id: "kept" } }],
    },
  ],
});

/** A root with a local state. `run` opens it as one run does, and then stores the draft or only plans it. */
async function rootOf(engineName: string) {
  const { bin, providers } = await installPrograms();
  const program = engineName === "tofu" ? join(bin, "tofu") : await judge("terraform=1.15.5", "terraform");
  const directory = folderWith({ "terraform.tfstate": STATE });
  const env = { ...process.env, ...withMirror(providers) };
  const run = async (spec: object, { approved = true, backendArguments = undefined as any } = {}) => {
    const workspace = new Workspace(new Engine({ program, directory, env, backendArguments }), directory, program);
    const design = designOf(spec);
    try {
      await workspace.open(design, { emit: () => {} });
      workspace.writeEmptyRoot(design);
      if (approved) await workspace.storeDraft(design);
      const seen = approved ? (await workspace.state()).resources : (await workspace.engine.plan({})).changes;
      return seen.map(({ address }) => address);
    } finally {
      workspace.close();
    }
  };
  return { directory, run };
}

const KEPT = ["terraform_data.gate"];

test.for(["tofu", "terraform"])(
  "with %s, a state follows its backend once that is approved, and only for the same cluster",
  async (engineName) => {
    const { directory, run } = await rootOf(engineName);
    const [local, path] = [join(directory, "terraform.tfstate"), join(folderWith(), "shared.tfstate")];
    const state = { local: { path } };

    await expect(run({ state: { local: { no_such_setting: path } } })).rejects.toThrow("no_such_setting");
    expect(await run({ name: "another", state })).toEqual([]);
    expect(await run({ state }, { approved: false })).toEqual(KEPT);
    expect([existsSync(path), readFileSync(local, "utf8")]).toEqual([false, STATE]);

    await run({ state });
    expect([existsSync(local), readFileSync(path, "utf8")]).toEqual([false, expect.stringContaining("kept")]);
    expect(await run({})).toEqual(KEPT);
    expect(readFileSync(local, "utf8")).toContain("kept");
  },
);

test("a backend's secret reaches the backend, and no file outlives the run with it", async () => {
  const password = `it's "$HOME" \\ s3cr3t`;
  let stored = "";
  const server = createServer(async (request, response) => {
    const isKnown = request.headers.authorization === `Basic ${btoa(`me:${password}`)}`;
    if (isKnown && request.method === "POST") stored = await text(request);
    response.writeHead(isKnown ? (stored ? 200 : 404) : 401).end(stored);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { directory, run } = await rootOf("tofu");
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}/state`;
  const spec = { state: { http: { address, username: "me", password } } };

  await run(spec, { backendArguments: { password } });
  expect(stored).toContain("kept");
  expect(await run(spec, { backendArguments: { password }, approved: false })).toEqual(KEPT);
  const files = [".", ".terraform"].flatMap((folder) =>
    readdirSync(join(directory, folder), { withFileTypes: true }).filter((entry) => entry.isFile()),
  );
  const isTelling = ({ parentPath, name }) =>
    name.endsWith(".tfplan") || readFileSync(join(parentPath, name), "utf8").includes("s3cr3t");
  expect(files.filter(isTelling)).toEqual([]);
});
