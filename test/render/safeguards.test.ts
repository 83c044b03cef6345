import { expect, test } from "vitest";
import { renderBuiltRoot, renderRoot } from "../../src/render/root.ts";
import { designOf } from "../support/examples.ts";

const KEY = "arn:aws:kms:us-west-2:123456789012:key/0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0";
const ownKey = { controlPlane: { secretsKey: true } };

function guardedIn(files: ReadonlyMap<string, string>) {
  const resources = [...files.values()].flatMap((text) => text.split(/^(?=resource )/m));
  return resources.filter((text) => /prevent_destroy += true/.test(text)).map((text) => /"(.*)" "(.*)"/.exec(text)![1]);
}

test.for<[object, string[]]>([
  [ownKey, []],
  [{ ...ownKey, storage: { a: { type: "efs" } } }, ["aws_efs_file_system"]],
  [{ ...ownKey, storage: { a: { type: "efs", key: KEY } } }, ["aws_kms_key", "aws_efs_file_system"]],
  [{ ...ownKey, storage: { a: { type: "efs", fileSystem: "fs-0123456789abcdef0" } } }, ["aws_kms_key"]],
])("for %j a built root guards %j, and Hawser's own root nothing", ([spec, types]) => {
  expect(guardedIn(renderBuiltRoot(designOf(spec)))).toEqual(types);
  expect(guardedIn(renderRoot(designOf(spec)))).toEqual([]);
});

test.for<[number, boolean]>([
  [10, false],
  [11, true],
])("a managed group of up to %i nodes rolls a tenth at once: %s", ([max, inBatches]) => {
  const text = renderRoot(designOf({ nodes: { big: { size: { min: 1, max } } } })).get("nodes-big.tf")!;
  expect(/max_unavailable_percentage = 10/.test(text)).toBe(inBatches);
  expect(text).toMatch(/timeouts \{\s+update = "24h"/);
});

test.for<[string, object, number]>([
  ["aws-auth", {}, 0],
  ["aws-auth", { iam: { path: "/teams/" } }, 1],
  ["aws-auth", { nodes: { a: { role: "arn:aws:iam::123456789012:role/teams/nodes" } } }, 1],
  ["both", { iam: { path: "/teams/" } }, 0],
])("in the mode %s, with %j, the gate writes %i row for a managed group", ([mode, spec, rows]) => {
  expect(designOf({ access: { mode }, ...spec }).gate?.awsAuth?.roles ?? []).toHaveLength(rows);
});
