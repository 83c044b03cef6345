import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { design, newRolesOf } from "../../src/design/design.ts";
import { designProblems } from "../../src/design/limits.ts";
import { checkDesign } from "../../src/doctor/check-design.ts";
import { renderManifests } from "../../src/render/manifests.ts";
import { renderRoot, resourceFiles } from "../../src/render/root.ts";
import { sourceOfObject } from "../../src/spec/object-source.ts";
import { examineSpec, parseSpec } from "../../src/spec/parse.ts";
import { hasPlaceholder } from "../../src/values/placeholder.ts";
import { drawLives, EDITS } from "../support/arbitrary-edit.ts";
import { awkwardText } from "../support/arbitrary-parts.ts";
import { arbitrarySpec } from "../support/arbitrary-spec.ts";
import { designOf } from "../support/examples.ts";

const expectUnique = (items: string[]) =>
  expect(items.filter((item, index) => items.indexOf(item) !== index)).toEqual([]);

test("any valid spec renders, within AWS's limits, and draws no error from the checks", async () => {
  const holds = fc.asyncProperty(arbitrarySpec, async (drawn) => {
    const { spec, locate } = parseSpec(sourceOfObject(drawn));
    const designed = design(spec);
    expect([...designProblems(spec, {}, designed)]).toEqual([]);
    expect(hasPlaceholder([...renderRoot(designed).values(), ...renderManifests(designed).values()].join())).toBe(
      false,
    );

    const blocks = resourceFiles(designed).flatMap(([, all]) => all.filter(({ type }) => type === "resource"));
    expectUnique(blocks.map(({ labels }) => labels.join(".")));
    for (const { labels } of blocks) expect(labels[1]).toMatch(/^[A-Za-z_][\w-]*$/);
    expectUnique(newRolesOf(designed).map(({ name }) => name.toLowerCase()));
    for (const { name } of newRolesOf(designed)) expect(name).toMatch(/^[\w+=,.@-]{1,64}$/);
    for (const { awsName, namePrefix } of designed.groups)
      expect(`${awsName} ${namePrefix}`).toMatch(/^[\w.-]{3,128} [\w-]{1,37}$/);
    for (const { awsName } of designed.storage.fileSystems) expect(awsName.length).toBeLessThanOrEqual(64);

    const { findings } = await checkDesign(designed, { locate, today: new Date("2026-12-25") });
    expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
  });
  await fc.assert(holds, { seed: 7, numRuns: 150, endOnFailure: true });
});

test("the soak starts from valid specs of every kind, and each of its edits is valid for some", () => {
  const specs = drawLives(1, 24, 0).map(({ spec }) => spec);
  const faultsOf = (spec: object) => examineSpec(sourceOfObject(JSON.parse(JSON.stringify(spec)))).problems;
  expect(specs.flatMap(faultsOf)).toEqual([]);
  const kinds = specs.flatMap((spec) => designOf(spec).compute.map(({ kind }) => kind));
  expect([...new Set(kinds)].sort()).toEqual([
    "auto-mode",
    "fargate",
    "hybrid",
    "karpenter",
    "managed",
    "self-managed",
  ]);
  const isUsable = (edit) => specs.some((spec) => faultsOf({ ...spec, ...edit(spec) }).length === 0);
  expect(Object.keys(EDITS).filter((name) => !isUsable(EDITS[name]))).toEqual([]);
});

test("nodes that have every endpoint have a way out, wherever the routes to hybrid hosts lead", async () => {
  const hybrid = { nodeCidrs: ["10.80.0.0/16"], via: "tgw-0123456789abcdef0" };
  const designed = designOf({ network: { nat: "none" }, controlPlane: { endpoint: "private" }, hybrid });
  const { undecided } = await checkDesign(designed, { locate: () => undefined, today: new Date("2026-12-25") });
  expect(JSON.stringify(undecided)).not.toContain("no-egress-path");
});

test("any text survives into a manifest", () => {
  const survives = fc.property(
    awkwardText.map((text) => text.replace(/[\p{Cc}]/gu, "_")),
    (value) => {
      const manifest = renderManifests(designOf({ autoscaler: { flags: { v: value } } })).get("autoscaler.yaml")!;
      const deployment = parseAllDocuments(manifest, { version: "1.1" }).at(-1)!.toJS();
      // This is how Kubernetes reads `$$` in a command.
      const { command } = deployment.spec.template.spec.containers[0];
      expect(command.map((word) => word.replaceAll("$$", "$"))).toContain(`--v=${value}`);
    },
  );
  fc.assert(survives, { seed: 2, numRuns: 100 });
});
