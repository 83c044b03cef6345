import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/spec/source.ts";
import { EXAMPLE_NAMES, exampleSpec, exampleText } from "../support/examples.ts";
import { faults, HEADER, read } from "./read.ts";

describe("each is read as it was meant", () => {
  test.each(EXAMPLE_NAMES)("%s with CRLF, with a BOM, between markers, and as JSON", (name) => {
    const [text, spec] = [exampleText(name), exampleSpec(name)];
    expect(read(text.replaceAll("\n", "\r\n"), "")).toEqual(spec);
    expect(read(text.replaceAll("\n", "\r"), "")).toEqual(spec);
    expect(read(text, "\uFEFF")).toEqual(spec);
    expect(read(`${text}---\n`, "---\n")).toEqual(spec);
    expect(read(JSON.stringify(spec, null, "\t"), "")).toEqual(spec);
  });

  test.each([
    ["kubernetes: 1.30", { kubernetes: "1.30" }],
    ["kubernetes: 1.40", { kubernetes: "1.40" }],
    ["account: 012345678901", { account: "012345678901" }],
    ["account: 000000000017", { account: "000000000017" }],
    [
      "storage: { a: { type: efs, directoryPerms: 0700 } }",
      { storage: { a: { type: "efs", directoryPerms: "0700" } } },
    ],
    [
      "nodes: { a: { labels: { x: true, y: 1, z: 1.10, 7: no } } }",
      { nodes: { a: { labels: { x: "true", y: "1", z: "1.10", 7: "no" } } } },
    ],
    [
      "nodes: { 1: { size: '3', spot: yes, monitoring: False } }",
      { nodes: { 1: { size: 3, spot: true, monitoring: false } } },
    ],
    ["access:\ntags:\nignore:\n", {}],
    ["nodes:\n  a:\naddons:\n  metrics-server:\n", { nodes: { a: {} }, addons: { "metrics-server": {} } }],
    [
      "tags: { Équipe: 東京, since: 2024-01-02, code: 1e3 }",
      { tags: { Équipe: "東京", since: "2024-01-02", code: "1e3" } },
    ],
    [
      "nodes:\r\n  a:\r\n    preBootstrap: |\r\n      one\r\n      two\r\n",
      { nodes: { a: { preBootstrap: "one\ntwo\n" } } },
    ],
    [
      "x-a: &a { size: 1, spot: true }\nx-b: &b { size: 2, maxPods: 9 }\nnodes: { one: *a, two: { spot: false, <<: [*a, *b] } }",
      { nodes: { one: { size: 1, spot: true }, two: { size: 1, spot: false, maxPods: 9 } } },
    ],
  ])("%j", (text, settings) => {
    expect(read(text)).toEqual({ name: "shop", region: "us-west-2", ...settings });
  });

  test("a directive makes no date of text", () => {
    const spec = read("addons: { a: { config: { since: 2024-01-02 } } }", `%YAML 1.1\n---\n${HEADER}`);
    expect(spec.addons).toEqual({ a: { config: { since: "2024-01-02" } } });
  });

  test("a key that JavaScript treats specially is a key like any other", () => {
    expect(Object.entries(read("tags: { __proto__: a, constructor: b }").tags!)).toEqual([
      ["__proto__", "a"],
      ["constructor", "b"],
    ]);
  });
});

test.each([
  ["nodes:\n\ta: {}", /^a.yaml:4:1: This line is indented with a tab/],
  ["tags:\n  a: x\n  a: y", /^a.yaml:5:3: "a" is already set on line 4/],
  ["---\nname: other", /^a.yaml:3:1: A second document starts here/],
  ["nodes: { a: *missing }", /^a.yaml:3:13: No anchor &missing/],
  ["x-a: &a { b: *a }", /^a.yaml:3:14: No anchor &a is complete/],
  ["tags: { <<: 1 }", /^a.yaml:3:9: << merges only maps/],
  ["tags: { a: !Ref b }", /^a.yaml:3:12: A value that starts with ! is a YAML tag/],
  ["tags: !!omap [a: b]", /^a.yaml:3:7: A value that starts with ! is a YAML tag/],
  ["tags:\n  a: {{ value }}", /^a.yaml:4:7: A key must be plain text/],
  ["account:\u00a0111122223333\ntags: {}", /^a.yaml:3:1: This line has a no-break space/],
  ["// the team's\ntags: {}", /^a.yaml:3:1: .* start with #/],
  ["apiVersion: eksctl.io/v1alpha5\nmetadata: {}", /^a.yaml:3:1: .*hawser convert a.yaml/],
  ["```\n", /^a.yaml:3:1: This line is a Markdown fence/],
  ["tags: [a", /^a.yaml:3:\d+: This is not valid YAML or JSON/],
  ["addons: { a: { config: { v: 1.10 } } }", /config.v: 1.10 could be a number or text/],
  ["addons: { a: { config: { v: [.inf] } } }", /config.v\[0\]: .inf is no finite number/],
  ['nodes: { a: { preBootstrap: "\\uFDD0" } }', /preBootstrap: .* holds a Unicode noncharacter/],
])("%j gets a message with its line", (text, message) => {
  expect(faults(text)).toEqual([expect.stringMatching(message)]);
});

test("a // comment above JSON on one line is named, and the JSON is not quoted", () => {
  expect(faults('{"name":"shop"}', "// ours\n")).toEqual([
    "a.yaml:1:1: JSON has no comments, and those of YAML start with #.",
  ]);
});

describe("limits", () => {
  test("size", () => {
    expect(faults(`# ${"x".repeat(LIMITS.bytes)}`)).toEqual(["a.yaml: The file is over 1 MB, which is the limit."]);
  });

  test.each([100, 100_000])("nesting of %i", (depth) => {
    expect(faults(`x-a: ${"[".repeat(depth)}${"]".repeat(depth)}`)[0]).toMatch(/^a.yaml:3:.*nested more than 64 deep/);
  });

  const chain = (length: number, width: number) =>
    Array.from({ length }, (_, n) => `x-${n}: &a${n} [${Array(width).fill(n ? `*a${n - 1}` : 1)}]\n`).join("");

  test("aliases count as what they stand for", () => {
    expect(faults(chain(30, 10))).toEqual([expect.stringMatching(/^a.yaml:8:.*over 250000 values/)]);
    expect(faults(chain(70, 1))).toEqual([expect.stringMatching(/nested more than 64 deep/)]);
  });

  test("real use is far below them", () => {
    const identities = Array.from({ length: 2000 }, (_, n) => `  shop/app-${n}: *reader\n`).join("");
    const spec = read(
      `x-reader: &reader { policies: ["arn:aws:iam::aws:policy/ReadOnlyAccess"] }\nidentities:\n${identities}`,
    );
    expect(Object.keys(spec.identities!)).toHaveLength(2000);
  });
});
