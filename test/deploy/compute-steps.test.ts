import { expect, test } from "vitest";
import { keepingAutoMode } from "../../src/deploy/applying/auto-mode.ts";
import { isSettling } from "../../src/deploy/applying/compute-proof.ts";
import { notesOnCompute } from "../../src/deploy/planning/compute-notes.ts";
import { stepsOf } from "../../src/deploy/steps/steps-of.ts";
import { teardownSteps } from "../../src/deploy/steps/teardown-steps.ts";
import { design } from "../../src/design/design.ts";
import { all, some } from "../../src/facts/fact.ts";
import { renderRoot } from "../../src/render/root.ts";
import { changesOf, inShort, stateOf } from "../support/proposals.ts";

const specOf = (spec: object): any => ({ name: "shop", region: "us-west-2", ...spec });
const CLUSTER = "aws_eks_cluster.this";
const KARPENTER = { "aws_sqs_queue.karpenter": {} };
const auto = (...node_pools: string[]) => ({ [CLUSTER]: { compute_config: [{ enabled: true, node_pools }] } });
const AUTO = auto("general-purpose", "system");
const claim = (name: string, ...after: string[]) => ({ name, origin: [name.split(".")[0]], after });
const CLAIMS = [claim("karpenter"), claim("karpenter.pools", "karpenter")];
const EARLY = "install-early karpenter karpenter.pools";
const INSTALLED = ["kubernetes", "install karpenter karpenter.pools", "prove"];
const NEW_KARPENTER = ["+ aws_sqs_queue.karpenter", "+ EC2NodeClass general"];
const FARGATE = { fargate: { all: { selectors: [{ namespace: "*" }] } } };

function stepsFor({ spec, state = {}, lines, more = {}, settings }: any) {
  const wanted = design(specOf(spec), { settings });
  const changes = changesOf(lines, { ...more, installs: { order: wanted.installs, ...more.installs } });
  for (const change of changes.kubernetes)
    if (change.object.kind === "Deployment") change.install = "Controller karpenter";
  return stepsOf(
    wanted,
    { state: stateOf(state), cluster: { accessConfig: { authenticationMode: "API" } } },
    changes,
  ).map(inShort);
}

test.for<[string, object, string[]]>([
  [
    "Karpenter comes beside the groups",
    { spec: { karpenter: true }, lines: NEW_KARPENTER },
    ["saved plan", ...INSTALLED],
  ],
  [
    "the account has never had a spot instance",
    { spec: { karpenter: true }, lines: NEW_KARPENTER, more: { lacksSpotRole: true } },
    ["spot-role", "saved plan", ...INSTALLED],
  ],
  [
    "Karpenter succeeds a group and the autoscaler",
    {
      spec: { karpenter: true },
      lines: [...NEW_KARPENTER, "- aws_eks_node_group.apps", "- aws_iam_role.identity_a_b"],
      more: { installs: { removals: [claim("autoscaler")] }, nodeWork: { drains: [{ name: "apps" }] } },
    },
    [
      "uninstall autoscaler",
      "engine aws_sqs_queue.karpenter",
      EARLY,
      "prove-pools",
      "drain apps",
      "engine",
      ...INSTALLED,
    ],
  ],
  [
    "a group shrinks as Karpenter comes",
    {
      spec: { karpenter: true },
      lines: [...NEW_KARPENTER, "~ aws_eks_node_group.default"],
      more: { nodeWork: { resizes: [{ group: { name: "default" }, from: 9, to: 2 }] } },
    },
    ["engine aws_sqs_queue.karpenter", EARLY, "prove-pools", "resize default", "engine", ...INSTALLED],
  ],
  [
    "an upgrade moves Karpenter before the control plane",
    {
      spec: { karpenter: true },
      state: KARPENTER,
      lines: [`~ ${CLUSTER}: version`, "~ Deployment kube-system/karpenter", "~ EC2NodeClass general"],
    },
    ["install-early karpenter", "saved plan", ...INSTALLED],
  ],
  [
    "an upgrade that Karpenter suits already",
    { spec: { karpenter: true }, state: KARPENTER, lines: [`~ ${CLUSTER}: version`, "~ EC2NodeClass general"] },
    ["saved plan", ...INSTALLED],
  ],
  [
    "a pool goes before its role",
    {
      spec: { karpenter: true },
      state: KARPENTER,
      lines: ["- EC2NodeClass windows", "- aws_iam_role.karpenter_windows"],
    },
    [EARLY, "saved plan", ...INSTALLED],
  ],
  [
    "Karpenter goes once a new group is Ready",
    {
      spec: {},
      state: KARPENTER,
      lines: ["+ aws_eks_node_group.default", "- EC2NodeClass general", "- aws_sqs_queue.karpenter"],
      more: { installs: { removals: CLAIMS } },
    },
    [
      "engine aws_eks_node_group.default",
      "await default",
      "uninstall karpenter.pools karpenter",
      "engine",
      "kubernetes",
      "prove",
    ],
  ],
  [
    "Auto Mode succeeds the default group",
    {
      spec: { autoMode: { ingressClass: false } },
      lines: [`~ ${CLUSTER}`, "- aws_eks_node_group.default", "- aws_eks_addon.coredns"],
      more: { nodeWork: { drains: [{ name: "default" }] } },
    },
    [`engine ${CLUSTER}`, "prove-pools", "drain default", "engine", "kubernetes", "prove"],
  ],
  [
    "Auto Mode goes once a group and CoreDNS are there",
    {
      spec: {},
      settings: ["autoMode"],
      state: AUTO,
      lines: [`~ ${CLUSTER}`, "+ aws_eks_node_group.default", "+ aws_eks_addon.coredns"],
    },
    [
      "engine aws_eks_node_group.default aws_eks_addon.coredns keeping Auto Mode",
      "await default",
      "shrink-auto-mode",
      "engine",
      "kubernetes",
      "prove",
    ],
  ],
  ["Auto Mode that no spec has named stays", { spec: {}, state: AUTO, lines: [] }, ["kubernetes", "prove"]],
  [
    "one built-in pool succeeds the other",
    {
      spec: { autoMode: { builtInPools: ["general-purpose"], ingressClass: false } },
      state: auto("system"),
      lines: [`~ ${CLUSTER}`],
    },
    [`engine ${CLUSTER} keeping Auto Mode`, "prove-pools", "shrink-auto-mode", "engine", "kubernetes", "prove"],
  ],
  [
    "Fargate succeeds a group",
    {
      spec: { ...FARGATE, nodes: {} },
      lines: ["+ aws_eks_fargate_profile.all", "~ aws_eks_addon.coredns", "- aws_eks_node_group.default"],
      more: { nodeWork: { drains: [{ name: "default" }] } },
    },
    ["engine aws_eks_fargate_profile.all aws_eks_addon.coredns", "drain default", "engine", "kubernetes", "prove"],
  ],
  [
    "a new profile is there before a roll evicts its pods",
    { spec: FARGATE, lines: ["+ aws_eks_fargate_profile.all"], more: { nodeWork: { rolls: [{ name: "default" }] } } },
    ["engine aws_eks_node_group.default aws_eks_fargate_profile.all", "roll default", "engine", "kubernetes", "prove"],
  ],
  [
    "a group succeeds Fargate",
    { spec: {}, lines: ["+ aws_eks_node_group.default", "- aws_eks_fargate_profile.all"] },
    ["engine aws_eks_node_group.default", "await default", "engine", "kubernetes", "prove"],
  ],
  [
    "a capability comes to a running cluster",
    { spec: { capabilities: { kro: true } }, lines: ["+ aws_iam_role.capability_kro", "+ aws_eks_capability.kro"] },
    ["engine aws_iam_role.capability_kro", "let-roles-spread", "engine", "kubernetes", "prove"],
  ],
  [
    "a profile's successor is the engine's to order",
    { spec: FARGATE, lines: ["! aws_eks_fargate_profile.all"] },
    ["saved plan", "kubernetes", "prove"],
  ],
])("%s", ([, edit, steps]) => {
  expect(stepsFor(edit)).toEqual(steps);
});

test("a destroy removes pools while their controller runs, and after what may run on them", () => {
  const installs = [...CLAIMS, claim("loadBalancer", "karpenter", "karpenter.pools"), claim("autoMode.pools")];
  const removals: any = { aws: [], balanced: [], volumes: [], installs };

  expect(teardownSteps(design(specOf({})), { state: stateOf(), cluster: {} }, removals).map(inShort)).toEqual([
    "uninstall loadBalancer karpenter.pools karpenter",
    "destroy",
  ]);
});

test("until its nodes have gone, Auto Mode keeps its pools, its role and the rights to end them", () => {
  const nodeRoleArn = "arn:aws:iam::123456789012:role/theirs";
  const kept = keepingAutoMode(
    specOf({}),
    { settings: ["autoMode"] },
    { computeConfig: { enabled: true, nodePools: ["system"], nodeRoleArn } },
  );

  const root = renderRoot(kept).get("control-plane.tf");
  expect(root).toMatch(
    /enabled += true\s+node_pools += \["system"\]\s+node_role_arn = "arn:aws:iam::123456789012:role\/theirs"/,
  );
  expect(root).toContain("AmazonEKSComputePolicy");
  expect(kept.groups.map(({ name }) => name)).toEqual(["default"]);
});

test.for<[string, string | undefined]>([
  ["~ EC2NodeClass general", "Nodes of general that no longer match"],
  ["~ NodePool general", undefined],
  ["+ aws_eks_fargate_profile.all", "takes only pods that are created after it"],
  ["! aws_eks_fargate_profile.all", "all stop once its successor is there"],
  [`~ ${CLUSTER}: version`, "keep their kubelet"],
])("the plan's note on %s", ([line, note]) => {
  expect(notesOnCompute(design(specOf(FARGATE)), changesOf([line]))).toEqual(
    note ? [expect.stringContaining(note)] : [],
  );
});

const waiting = [{ type: "Ready", isFalse: false }];
const pool = (unmet?: object[]) => ({ name: "general", nodeClass: "NodeClass default", unmet });

test.each([
  ["is not there yet", all([]), [], true],
  ["has no conditions yet", all([pool()]), [], true],
  ["has a class that is being looked at", all([pool([])]), waiting, true],
  ["has a class that has failed", all([pool(waiting)]), [{ type: "Ready", isFalse: true }], false],
  ["is Ready", all([pool([])]), [], false],
  ["cannot be read", some([], "Forbidden."), [], false],
])("whether the proof waits for a pool that %s", (_, nodePools, unmet, waits) => {
  const nodeClasses = all([{ id: "NodeClass default", unmet }]);

  expect(isSettling(["general"], { nodePools, nodeClasses } as never)).toBe(waits);
});
