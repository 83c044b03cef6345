import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { engineFailure } from "../../src/clients/engine/messages.ts";
import { refuseOtherAccount } from "../../src/deploy/planning/guards.ts";
import { refuseMovedRoles } from "../../src/deploy/planning/role-paths.ts";
import { awaitBusyParts } from "../../src/deploy/recovery/busy-parts.ts";
import { withDeletionOrder } from "../../src/deploy/recovery/deletion-order.ts";
import { rebuiltRecord } from "../../src/deploy/recovery/record.ts";
import { deleteFailed, settleUnfinished } from "../../src/deploy/recovery/taints.ts";
import { design } from "../../src/design/design.ts";
import { placementInState } from "../../src/lookups/placement.ts";
import { completeLock, readLock, writeLock } from "../../src/project/lock-file.ts";
import { projectOfObject } from "../../src/project/project.ts";
import { mustMove } from "../../src/project/workspace.ts";
import { renderRoot } from "../../src/render/root.ts";
import { ACCOUNT, awsError, fakeAws } from "../doctor/fake-account.ts";
import { folderWith } from "../support/cli.ts";
import { designOf, EXAMPLE_NAMES, exampleSpec } from "../support/examples.ts";
import { changesOf, stateOf } from "../support/proposals.ts";
import { EVERY_KIND } from "./every-kind.ts";

const SHOP = { name: "shop", region: "us-west-2" };
const projectOf = (spec = {}) => projectOfObject({ ...SHOP, ...spec }, folderWith());

describe("a state in a place that the spec has left", () => {
  const of = (name: string, lineage = "a", serial = 1) =>
    stateOf({ "aws_eks_cluster.this": { name, region: SHOP.region } }, { lineage, serial });
  const begun = (name: string) => stateOf({ "aws_vpc.this": { tags_all: { "hawser:cluster": name } } });

  test.each([
    ["moves to an empty place", of("shop"), stateOf(), true],
    ["stays if it is another cluster's", of("dev"), stateOf(), false],
    ["moves if it is the start of this cluster", begun("shop"), stateOf(), true],
    ["stays if it is the start of another", begun("dev"), stateOf(), false],
    ["replaces an older copy of itself", of("shop", "a", 2), of("shop"), true],
    ["yields to a newer copy", of("shop"), of("shop", "a", 2), false],
    ["yields to one that was rebuilt there", of("shop", "a", 9), of("shop", "b"), false],
  ])("%s", (_, left, there, moves) => expect(mustMove(left, there, SHOP)).toBe(moves));

  test("never replaces another cluster's", () => {
    expect(() => mustMove(of("shop"), of("dev", "b"), SHOP)).toThrow("holds the state of us-west-2/dev");
  });
});

describe("a plan", () => {
  const addon = (version: string) => ({ version, choice: "default" as const, kubernetes: "1.35" });

  test("adds to the lock, and changes nothing in it", () => {
    const project = projectOf();
    completeLock(project, { kubernetes: "1.35", zones: ["a"], addons: { old: addon("v1") } });
    completeLock(project, { kubernetes: "1.36", zones: ["b"], addons: { old: addon("v2"), added: addon("v3") } });
    expect(readLock(project)).toMatchObject({
      kubernetes: "1.35",
      zones: ["a"],
      addons: { old: addon("v1"), added: addon("v3") },
    });
  });

  test("keeps the lock of the cluster that the spec named before", () => {
    const project = projectOf();
    writeLock(project, { kubernetes: "1.35" });
    const before = readFileSync(project.lockFile, "utf8");
    completeLock({ ...project, spec: { ...SHOP, name: "prod" } }, { kubernetes: "1.36" });
    expect(readFileSync(project.lockFile, "utf8")).toBe(before);
  });
});

describe("the credentials of another account", () => {
  const run: any = { aws: fakeAws({}).aws };
  const recorded = (account: string) =>
    stateOf({ "terraform_data.owner": { id: "1" } }, { outputs: { hawser: { value: { account } } } });
  const withArn = (account: string) =>
    stateOf({ "aws_eks_addon.coredns": { arn: `arn:aws:eks:us-west-2:${account}:addon/shop/coredns/1` } });

  test.each([recorded, withArn])("are refused (%#)", async (state) => {
    await expect(refuseOtherAccount(run, state("999999999999"))).rejects.toThrow("in the account 999999999999");
    await expect(refuseOtherAccount(run, state(ACCOUNT))).resolves.toBeUndefined();
  });
});

describe("a lock that the engine could not take", () => {
  const HOLDER = "\nLock Info:\n  ID:        1234\n  Who:       kim@ci\n  Created:   noon\n";
  const DENIED =
    "operation error S3: PutObject, https response error StatusCode: 403, RequestID: 9, api error AccessDenied: no";

  test.each([
    [`PreconditionFailed${HOLDER}`, /^Another run holds the state's lock: kim@ci, since noon.* force-unlock 1234$/],
    [DENIED, /^You may not take the state's lock: .*PutObject.*AccessDenied/],
    [DENIED + HOLDER, /^You may not take/],
    ["NoSuchBucket: RequestID: 9", /^The state's lock could not be taken: NoSuchBucket: RequestID: 9$/],
  ])("is told by its cause (%#)", (cause, message) => {
    const detail = `Error message: ${cause}\n\nOpenTofu acquires a state lock to protect the state.`;
    const diagnostic = { severity: "error" as const, summary: "Error acquiring the state lock", detail };
    expect(engineFailure("tofu", [diagnostic], "").message).toMatch(message);
  });
});

test("a provider's crash is told with its cause", () => {
  const diagnostic = { severity: "error" as const, summary: "Plugin did not respond" };
  const trace = "\nStack trace from the plugin:\n\nfatal error: concurrent map writes\n\ngoroutine 43 [running]:\n";
  expect(engineFailure("tofu", [diagnostic], trace).message).toBe(
    'The engine failed:\nPlugin did not respond\nA provider crashed, with "fatal error: concurrent map writes". Run the command again.',
  );
});

test("a failed add-on leaves the draft and is deleted by Hawser, and a healthy one is kept", async () => {
  const statuses = { "vpc-cni": "CREATE_FAILED", "kube-proxy": "ACTIVE" };
  const deleted: object[] = [];
  const { aws } = fakeAws({
    describeAddon: ({ addonName }) =>
      statuses[addonName]
        ? { addon: { status: statuses[addonName] } }
        : Promise.reject(awsError("ResourceNotFoundException")),
    deleteAddon: (request) => deleted.push(request) && delete statuses[request.addonName],
  });
  const drafts: any[] = [];
  const run: any = {
    aws,
    project: projectOf({ existing: true }),
    emit: () => {},
    workspace: { propose: (state) => drafts.push(state) },
  };
  const tainted = Object.keys(statuses).map((name) => [
    `aws_eks_addon.${name}`,
    { status: "tainted", addon_name: name },
  ]);
  const failed = await settleUnfinished(run, stateOf(Object.fromEntries(tainted)), []);
  expect(drafts[0].resources).toMatchObject([{ label: "kube-proxy", tainted: false }]);
  expect(deleted).toEqual([]);
  for (const addon of failed) await deleteFailed(run, addon);
  expect(deleted).toEqual([{ clusterName: "shop", addonName: "vpc-cni", preserve: true }]);
});

test("a failed Fargate profile is deleted by Hawser, since its successor has its name, and a failed capability is replaced", async () => {
  const deleted: object[] = [];
  const { aws } = fakeAws({
    describeFargateProfile: () => (deleted.length > 0 ? {} : { fargateProfile: { status: "CREATE_FAILED" } }),
    describeCapability: ({ capabilityName }) => ({
      capability: { status: capabilityName === "ack" ? "CREATE_FAILED" : "ACTIVE" },
    }),
    deleteFargateProfile: (request) => deleted.push(request),
  });
  const drafts: any[] = [];
  const run: any = { aws, project: projectOf(), emit: () => {}, workspace: { propose: (state) => drafts.push(state) } };
  const state = stateOf({
    "aws_eks_fargate_profile.jobs": { status: "tainted", id: "shop:jobs-0123abcd" },
    "aws_eks_capability.ack": { capability_name: "ack" },
    "aws_eks_capability.kro": { status: "tainted", capability_name: "kro" },
  });
  for (const one of await settleUnfinished(run, state, ["aws_eks_capability.ack"])) await deleteFailed(run, one);
  expect(drafts[0].resources).toMatchObject([
    { label: "ack", tainted: true },
    { label: "kro", tainted: false },
  ]);
  expect(deleted).toEqual([{ clusterName: "shop", fargateProfileName: "jobs-0123abcd" }]);
});

test.each([
  ["~ aws_eks_node_group.web", "UPDATING", true],
  ["- aws_eks_node_group.web", "DELETING", true],
  ["~ aws_eks_addon.web", "UPDATING", true],
  ["- aws_eks_fargate_profile.web", "DELETING", true],
  ["~ aws_eks_node_group.web", "DEGRADED", false],
  ["- aws_eks_addon.web", "UPDATING", false],
])("before %s, which is %s, the engine waits: %s", async (change, first, waits) => {
  const statuses = [first, "ACTIVE"];
  const answer = (key: string) => () => ({ [key]: { status: statuses.shift() } });
  const { aws } = fakeAws({
    describeNodegroup: answer("nodegroup"),
    describeAddon: answer("addon"),
    describeFargateProfile: answer("fargateProfile"),
  });
  const state = async () => stateOf({ [change.slice(2)]: { id: "shop:web" } });
  await awaitBusyParts(
    { aws, project: projectOf(), emit() {}, workspace: { state } } as never,
    changesOf([change]).aws,
  );
  expect(statuses.length === 0).toBe(waits);
});

test.for([
  ["aws_iam_role.auto_built-in", ["autoMode"]],
  ["aws_iam_role.node_auto", undefined],
] as const)("with %s adopted, the settings that stay spelt are %j", async ([address, settings]) => {
  const record = await rebuiltRecord(fakeAws({}).aws, designOf({}), stateOf({ [address]: {} }), [address]);
  expect(record.settings).toEqual(settings);
});

test("a role that nodes need cannot move to another path under its name", () => {
  const state = stateOf({ "aws_iam_role.node_default": { name: "shop-us-west-2-node-default", path: "/" } });
  const moving = (iam: object) => () => refuseMovedRoles(projectOf({ iam }), designOf({ iam }), state);
  expect(moving({ path: "/eks/" })).toThrow("change `iam.namePrefix` with it");
  expect(moving({ path: "/eks/", namePrefix: "new-" })).not.toThrow();
  expect(moving({})).not.toThrow();
});

describe("an adopted group", () => {
  const state = stateOf({
    "aws_eks_node_group.eks": {
      ami_type: "AL2023_x86_64_STANDARD",
      version: "1.35",
      subnet_ids: ["subnet-2", "subnet-1"],
    },
    "aws_launch_template.eks": { vpc_security_group_ids: ["sg-nodes", "sg-ssh"] },
    "aws_launch_template.own": { image_id: "ami-1" },
    "aws_security_group.ssh_eks": { id: "sg-ssh" },
  });
  const { aws } = fakeAws({
    describeImages: () => ({ Images: [{ Name: "amazon-eks-node-al2023-x86_64-standard-1.35-v20260101" }] }),
  });

  test.each([
    ["keeps its image", "1.35", {}, 2],
    ["but not for another version", "1.36", {}, 0],
    ["or other hardware", "1.35", { instanceTypes: ["m7g.large"] }, 0],
  ])("%s", async (_, kubernetes, group, kept) => {
    const nodes = { eks: { ...group, size: 3 }, own: { ...group, type: "self-managed" } };
    const record = await rebuiltRecord(
      aws,
      designOf({ kubernetes, nodes }),
      state,
      state.resources.map(({ address }) => address),
    );
    expect(Object.values(record.images).filter(Boolean)).toHaveLength(kept);
    expect(record).toMatchObject({ account: ACCOUNT, asked_sizes: { eks: 3 } });
  });

  test("keeps its place in an existing cluster", () => {
    expect(placementInState({ ...SHOP, existing: true, nodes: { eks: {} } }, state)).toEqual({
      subnets: ["subnet-1", "subnet-2"],
      securityGroups: ["sg-nodes"],
    });
  });
});

test.for([...EXAMPLE_NAMES, "every kind"])("what is adopted of %s is deleted before all that it refers to", (name) => {
  const designed = name === "every kind" ? designOf(EVERY_KIND) : design(exampleSpec(name));
  const blocks = [...renderRoot(designed).values()].flatMap((text) => [
    ...text.matchAll(/^resource "(aws_\w+)" "(.+?)" \{$(.*?)^\}/gms),
  ]);
  const addresses = blocks.map(([, type, label]) => `${type}.${label}`);
  const state = stateOf(Object.fromEntries(addresses.map((address) => [address, {}])));
  const ordered = withDeletionOrder(state, state.resources, designed);
  const unordered = blocks.flatMap(([, type, label, body]) =>
    (body.match(/(?<!data\.)\baws_\w+\.[\w-]+/g) ?? [])
      .filter((used) => !ordered.get(`${type}.${label}`)!.dependencies.includes(used))
      .map((used) => `${type}.${label} needs ${used}`),
  );
  expect(addresses.length).toBeGreaterThan(0);
  expect(unordered).toEqual([]);
});
