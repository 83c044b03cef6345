import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Engine } from "../../src/clients/engine/engine.ts";
import { Workspace } from "../../src/project/workspace.ts";
import { installPrograms } from "../../src/sandbox/index.ts";
import { folderWith } from "../support/cli.ts";
import { designOf } from "../support/examples.ts";
import { judge, withMirror } from "../support/judges.ts";

const STATE = {
  version: 4,
  terraform_version: "1.10.0",
  serial: 3,
  lineage: "11111111-2222-3333-4444-555555555555",
  resources: [
    {
      mode: "managed",
      type: "terraform_data",
      name: "gate",
      provider: 'provider["terraform.io/builtin/terraform"]',
      instances: [{ schema_version: 0, attributes: { id: "kept" } }],
    },
  ],
};

test.for(["tofu", "terraform"])(
  "with %s, the state follows its backend, and outlives a move that fails",
  async (name) => {
    const { bin, providers } = await installPrograms();
    const program = name === "tofu" ? join(bin, "tofu") : await judge("terraform=1.15.5", "terraform");
    const directory = folderWith({ "terraform.tfstate": JSON.stringify(STATE) });
    const engine = new Engine({ program, directory, env: { ...process.env, ...withMirror(providers) } });
    const idOnceIn = async (state?: object) => {
      const workspace = new Workspace(engine, directory, program);
      await workspace.open(designOf({ state }), { upgrade: false, emit: () => {} });
      return (await workspace.state()).get("terraform_data.gate")?.text("id");
    };
    const path = join(folderWith(), "shared.tfstate");

    expect(await idOnceIn()).toBe("kept");
    await expect(idOnceIn({ local: { no_such_setting: path } })).rejects.toThrow("no_such_setting");
    expect(await idOnceIn()).toBe("kept");
    expect(await idOnceIn({ local: { path } })).toBe("kept");
    expect(readFileSync(path, "utf8")).toContain("kept");
    expect(await idOnceIn()).toBe("kept");
  },
);
