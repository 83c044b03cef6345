import { describe, expect, test } from "vitest";
import { patchOf, recordFor, restoredSize } from "../../src/deploy/pause/decide.ts";
import { notesOnPause } from "../../src/deploy/pause/meanwhile.ts";
import { atPausedSizes, refusePaused } from "../../src/deploy/pause/paused-plans.ts";
import { parsePauseRecord } from "../../src/deploy/pause/record.ts";
import { addonAilments } from "../../src/deploy/status/addons.ts";
import { design } from "../../src/design/design.ts";
import { projectOfObject } from "../../src/project/project.ts";

const group = (min: number, desired: number, more = {}): any => ({
  ...{ name: "general", id: "general-1", isHawsers: true, size: { min, desired, max: 5 } },
  ...more,
});
const pool = (spec: object, name = "general") => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name },
  spec,
});
const deployment = (replicas: number, container: object) => ({
  ...{ apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace: "kube-system", name: "scaler" } },
  spec: { replicas, template: { spec: { containers: [container] } } },
});
const AUTOSCALER = { image: "registry.k8s.io/autoscaling/cluster-autoscaler:v1.35.2" };
const record = (now: object, earlier?: any) =>
  recordFor({ groups: [], deployments: [], pools: [], autoMode: undefined, ...now }, earlier);

describe("the record", () => {
  test.each([
    ["before it changed anything", [2, 3], [2, 4], [2, 4]],
    ["once it is done", [2, 3], [0, 0], [2, 3]],
    ["while EKS lowers the size", [2, 3], [0, 3], [2, 3]],
    ["with a group that has no minimum", [0, 3], [0, 0], [0, 3]],
    ["after that group has grown", [0, 3], [0, 4], [0, 4]],
  ])("of a pause that is run again %s", (_, first, then, expected) => {
    const earlier = record({ groups: [group(first[0]!, first[1]!)] });
    const [{ min, desired }] = record({ groups: [group(then[0]!, then[1]!)] }, earlier).groups as any;
    expect([min, desired]).toEqual(expected);
  });

  test("leaves out the groups of others", () => {
    expect(record({ groups: [group(1, 1, { isHawsers: false })] }).groups).toEqual([]);
  });

  test.each([
    [AUTOSCALER, 1],
    [{ image: "mirror.example.com/scaler:1", command: ["./cluster-autoscaler"] }, 1],
    [{ image: "registry.k8s.io/cpa/cluster-proportional-autoscaler:v1" }, 0],
    [{ image: "example.com/cluster-autoscaler-dashboard:1" }, 0],
  ])("knows the autoscaler by its program: %j", (container, holds) => {
    expect(record({ deployments: [deployment(1, container)] }).holds).toHaveLength(holds);
  });

  test.each([
    [{}, { limits: { memory: null } }],
    [{ limits: { cpu: "1000" } }, { limits: { memory: null } }],
    [{ limits: { cpu: 8, memory: "64Gi" } }, { limits: { pods: null } }],
    [{ limits: { cpu: 8, memory: "64Gi", pods: 100 } }, { limits: { cpu: 8 } }],
    [{ replicas: 3 }, { replicas: 3 }],
  ])("the pool %j is released with %j", (spec, restored) => {
    const [hold] = record({ pools: [pool(spec)] }).holds;
    expect(patchOf(hold!, hold!.was)).toEqual({ spec: restored });
  });

  test("does not take its own holds for what was before", () => {
    const autoMode = { enabled: true, nodePools: ["system"], nodeRoleArn: "arn:role" };
    const system = pool({}, "system");
    const earlier = record({ deployments: [deployment(2, AUTOSCALER)], pools: [pool({}), system], autoMode });
    const held = {
      deployments: [deployment(0, AUTOSCALER)],
      pools: [pool({ limits: { memory: 0 } }), system],
      autoMode: { enabled: true, nodePools: [] },
    };
    expect(earlier).toMatchObject({ holds: [{ was: 2 }, { was: null }], builtIn: { nodePools: ["system"] } });
    expect(record(held, earlier)).toEqual(earlier);
  });

  test("of format 1 opens", () => {
    const stored = {
      format: 1,
      groups: [{ name: "general", id: "general-1", min: 1, desired: 2 }],
      holds: [
        {
          object: { apiVersion: "karpenter.sh/v1", kind: "NodePool", name: "x" },
          field: ["limits", "memory"],
          was: null,
        },
      ],
      builtIn: { nodePools: ["system"], nodeRoleArn: "arn:role" },
    };
    expect(parsePauseRecord(JSON.stringify(stored))).toEqual(stored);
  });

  test.each(["", "{}", '{"format":2,"groups":[],"holds":[]}'])("%j is refused", (text) => {
    expect(() => parsePauseRecord(text)).toThrow(/kube-system\/hawser-pause.* damaged or of a newer Hawser/);
  });
});

test.each([
  ["what was recorded", [0, 0], [2, 3], [2, 3]],
  ["nodes that were started since", [0, 4], [2, 3], [2, 4]],
  ["within today's maximum", [0, 0], [6, 9], [5, 5]],
])("a resume gives a group %s", (_, live, [min, desired], expected) => {
  const size = restoredSize(group(live[0]!, live[1]!), {
    name: "general",
    id: "general-1",
    min: min!,
    desired: desired!,
  });
  expect([size.min, size.desired]).toEqual(expected);
});

test("a pause tells what is lost, and what goes on", () => {
  const node = (name: string, labels = {}) => ({ metadata: { name, labels } });
  const pod = (name: string, nodeName: string, ownerReferences?: object[]) => ({
    metadata: { namespace: "shop", name, ownerReferences },
    spec: { nodeName },
  });
  const notes = notesOnPause({
    groups: [group(1, 1, { name: "theirs", isHawsers: false })],
    nodes: [
      node("pooled", { "karpenter.sh/nodepool": "x" }),
      node("rack", { "eks.amazonaws.com/compute-type": "hybrid" }),
    ],
    pods: [
      pod("bare", "pooled"),
      pod("owned", "pooled", [{ kind: "ReplicaSet", controller: true }]),
      pod("far", "rack"),
    ],
    volumes: [{ metadata: { name: "pv" }, spec: { claimRef: { namespace: "shop", name: "data" } } }],
    balanced: [{ kind: "Service", namespace: "shop", name: "web" }],
    hasFargate: true,
  } as any).join("\n");
  for (const said of [
    /again: shop\/bare\./,
    /billed: shop\/data/,
    /Service shop\/web/,
    /Fargate go on/,
    /hosts.*: rack/,
    /not make.*: theirs/,
  ])
    expect(notes).toMatch(said);
});

test("a paused cluster's plan hides the pause's sizes, but not a minimum that the spec has changed", () => {
  const nodes = { same: { size: { min: 2, max: 4 } }, edited: { size: { min: 3, max: 4 } }, added: { size: 1 } };
  const designed = design(projectOfObject({ name: "dev", region: "us-west-2", nodes }, "/nowhere").spec);
  const paused = record({ groups: [group(2, 2, { name: "same" }), group(2, 2, { name: "edited" })] });
  const mins = atPausedSizes(designed, paused).groups.map(({ name, size }) => [name, size.min]);
  expect(Object.fromEntries(mins)).toEqual({ same: 0, edited: 3, added: 1 });
});

test("only a paused cluster refuses an apply", () => {
  expect(() => refusePaused({ name: "dev", tags: { "hawser:paused": "2026-12-24T18:00:00Z" } })).toThrow(
    /dev is paused.* `hawser resume` first/,
  );
  expect(() => refusePaused({ name: "dev", tags: {} })).not.toThrow();
  expect(() => refusePaused(undefined)).not.toThrow();
});

test("resume goes on waiting for an add-on that EKS still calls degraded", async () => {
  const describeAddon = async ({ addonName }) => ({
    addon: { addonName, status: addonName === "coredns" ? "DEGRADED" : "ACTIVE" },
  });
  const aws: any = { eks: async () => ({ describeAddon }) };
  const design: any = { name: "shop", addons: [{ name: "vpc-cni" }, { name: "coredns" }] };
  expect(await addonAilments(aws, design)).toEqual(["Add-on coredns: It is DEGRADED."]);
});
