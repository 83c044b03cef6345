import { expect, test } from "vitest";
import { applySavedPlan } from "../../src/deploy/applying/engine-steps.ts";

test("a step is shown as failed at once, and once, while the engine goes on", async () => {
  const resource = (type, name) => ({ addr: `${type}.${name}`, resource_type: type, resource_name: name });
  const messages = [
    ["apply_start", resource("aws_subnet", "private")],
    ["apply_errored", resource("aws_subnet", "private")],
    ["apply_start", resource("aws_subnet", "public")],
    ["apply_complete", resource("aws_subnet", "public")],
    ["apply_start", resource("aws_eks_cluster", "this")],
  ];
  const events = [];
  const apply = async (onMessage) => {
    for (const [type, resource] of messages) onMessage({ type, hook: { resource, action: "create" } });
    throw new Error("stopped");
  };
  const run = { emit: (event) => events.push(event), journal: { record() {} }, workspace: { engine: { apply } } };
  await expect(applySavedPlan(run, [])).rejects.toThrow("stopped");
  expect(events.map(({ step, status }) => `${step} ${status}`)).toEqual([
    "Network started",
    "Network failed",
    "Control plane started",
    "Control plane failed",
  ]);
});
