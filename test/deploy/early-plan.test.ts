import { once } from "node:events";
import { readdirSync } from "node:fs";
import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Engine } from "../../src/clients/engine/engine.ts";
import { State } from "../../src/clients/engine/state.ts";
import { Workspace } from "../../src/project/workspace.ts";
import { folderWith } from "../support/cli.ts";
import { designOf } from "../support/examples.ts";

const NOTHING = { adopt: [], forget: [] };
const design = designOf({});

/** A workspace whose engine has begun early, and goes on until it is stopped or told to finish. */
function planningEarly() {
  const [directory, events, finish] = [folderWith(), [] as string[], new AbortController()];
  const plan = async (_request: unknown, _signal?: AbortSignal, kill?: AbortSignal) => {
    events.push("start");
    const files = readdirSync(directory);
    if (events.length === 1) await once(AbortSignal.any([kill!, finish.signal]), "abort");
    await tick();
    expect(readdirSync(directory)).toEqual(files);
    events.push(kill?.aborted ? "stopped" : "planned");
    kill?.throwIfAborted();
    return { changes: [], needsApply: false };
  };
  const engine = { plan, onStateFile: () => engine } as unknown as Engine;
  const workspace = new Workspace(engine, directory, "tofu");
  workspace.planEarly(design, NOTHING);
  return { workspace, events, finish };
}

test("an early plan of the same root is taken, and only once", async () => {
  const { workspace, events, finish } = planningEarly();
  finish.abort();
  await workspace.plan(design, NOTHING, {});
  expect(events).toEqual(["start", "planned"]);
  await workspace.plan(design, NOTHING, {});
  expect(events).toHaveLength(4);
});

test.each<[string, (workspace: Workspace) => Promise<unknown>]>([
  ["another design", (one) => one.plan(designOf({ nodes: { other: {} } }), NOTHING, {})],
  ["something to keep", (one) => one.plan(design, { adopt: [], forget: ["aws_kms_key.secrets"] }, {})],
  ["a replacement", (one) => one.plan(design, NOTHING, { replace: ["aws_eks_cluster.this"] })],
  ["a draft of the state", (one) => one.propose(new State()).then(() => one.plan(design, NOTHING, {}))],
])("with %s, it is stopped before the root changes, and the engine plans anew", async (_, plan) => {
  const { workspace, events } = planningEarly();
  await plan(workspace);
  expect(events).toEqual(["start", "stopped", "start", "planned"]);
});
