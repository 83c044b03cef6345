import { describe, expect, test } from "vitest";
import { stepsOf } from "../../src/deploy/steps/steps-of.ts";
import { teardownSteps } from "../../src/deploy/steps/teardown-steps.ts";
import { renderRoot } from "../../src/render/root.ts";
import { designOf } from "../support/examples.ts";
import { changesOf, inShort, stateOf } from "../support/proposals.ts";

const ME = "arn:aws:iam::123456789012:role/teams/me";
const OWN = { nodes: { own: { type: "self-managed" } } };
const running = (authenticationMode = "API") => ({ accessConfig: { authenticationMode } });
const named = (name: string) => ({ name });
const refused = { unread: { cause: "refused", message: "" } };

const claim = (name: string, origin: string[], after: string[] = []) => ({ name, origin, after });
const BALANCER = claim("loadBalancer", ["loadBalancer"]);
const DNS = { ...claim("externalDns", ["externalDns"], ["loadBalancer"]), dns: { id: "shop", zones: ["*"] } };
const WEB = claim("shop/web", ["charts", "shop/web"], ["loadBalancer", "externalDns"]);
const JOBS = claim("jobs", ["manifests", "jobs"], ["loadBalancer", "externalDns"]);

const STATE = stateOf({
  'aws_eks_access_entry.nodes["old"]': { principal_arn: "arn:old" },
  'aws_vpc_security_group_ingress_rule.brought_nodes["sg-1"]': { referenced_security_group_id: "sg-1" },
  "aws_iam_role.node_old": { arn: "arn:node-old" },
});

const END = ["kubernetes", "prove"];

describe("the steps of an apply", () => {
  test.for<[string, { spec?: object; cluster?: object | null; lines: string[]; more?: object }, string[]]>([
    [
      "a first apply",
      { cluster: null, lines: ["+ aws_eks_cluster.this", "+ aws_eks_node_group.default"] },
      ["saved plan", ...END],
    ],
    ["no change", { lines: [] }, END],
    ["one half", { lines: ["+ aws_iam_role.identity_a_b"], more: { only: "aws" } }, ["saved plan"]],
    [
      "an upgrade of managed nodes",
      { lines: ["~ aws_eks_cluster.this: version", "~ aws_eks_node_group.default: version"] },
      ["saved plan", ...END],
    ],
    [
      "an upgrade of self-managed nodes",
      {
        spec: OWN,
        lines: ["~ aws_eks_cluster.this: version", "~ aws_autoscaling_group.own"],
        more: { nodeWork: { rolls: [named("own")] } },
      },
      ["engine aws_autoscaling_group.own", "roll own", "engine", ...END],
    ],
    [
      "a roll that was interrupted",
      { spec: OWN, lines: [], more: { nodeWork: { rolls: [named("own")] } } },
      ["roll own", ...END],
    ],
    [
      "another size",
      {
        lines: ["~ aws_eks_node_group.default"],
        more: { nodeWork: { resizes: [{ group: named("default"), from: 2, to: 1 }] } },
      },
      ["resize default", "engine", ...END],
    ],
    [
      "the successor of a group that has been scaled",
      {
        lines: ["! aws_eks_node_group.default"],
        more: { nodeWork: { successors: [{ group: named("default"), to: 9 }] } },
      },
      ["engine", ...END],
    ],
    [
      "a self-managed group's new name",
      {
        spec: OWN,
        lines: ["+ aws_autoscaling_group.own", "- aws_autoscaling_group.old", '- aws_eks_access_entry.nodes["old"]'],
        more: { nodeWork: { drains: [named("old")] } },
      },
      ["engine aws_autoscaling_group.own keeping old", "await own", "drain old", "engine", ...END],
    ],
    [
      "a managed group's new name",
      { lines: ["+ aws_eks_node_group.default", "- aws_eks_node_group.old", "- aws_iam_role.node_old"] },
      ["engine aws_eks_node_group.default", "await default", "engine", "remove-entries arn:node-old", ...END],
    ],
    ["a group that goes alone", { lines: ["- aws_eks_node_group.old"] }, ["saved plan", ...END]],
    [
      "other security groups for nodes that mount a file system",
      {
        lines: [
          "~ aws_eks_node_group.default",
          '- aws_vpc_security_group_ingress_rule.brought_nodes["sg-1"]',
          '- aws_vpc_security_group_ingress_rule.efs_data["sg-1"]',
          '+ aws_vpc_security_group_ingress_rule.efs_data["sg-2"]',
        ],
      },
      [
        'engine aws_eks_node_group.default aws_vpc_security_group_ingress_rule.efs_data["sg-2"] keeping sg-1',
        "engine",
        ...END,
      ],
    ],
    [
      "from aws-auth to both",
      {
        spec: { access: { mode: "both" } },
        cluster: running("CONFIG_MAP"),
        lines: ["~ aws_eks_cluster.this: access_config"],
      },
      ["engine aws_eks_cluster.this", "engine", ...END],
    ],
    [
      "drift in what nodes need",
      {
        spec: { ...OWN, access: { mode: "aws-auth" } },
        cluster: running("CONFIG_MAP"),
        lines: ["~ ConfigMap kube-system/aws-auth"],
      },
      ["gate", ...END],
    ],
    [
      "a gate that runs anyway",
      {
        spec: { ...OWN, access: { mode: "aws-auth" } },
        cluster: running("CONFIG_MAP"),
        lines: ["~ ConfigMap kube-system/aws-auth", "! terraform_data.gate"],
      },
      ["saved plan", ...END],
    ],
    [
      "an endpoint that may shut the caller out",
      { lines: ["~ aws_eks_cluster.this: vpc_config.endpoint_public_access", "- aws_iam_role.identity_a_b"] },
      ["engine aws_eks_cluster.this", "enter", "engine", ...END],
    ],
    [
      "a caller whom the plan lets in",
      {
        lines: [`+ aws_eks_access_entry.principal["${ME}"]`, '+ aws_eks_access_entry.principal["arn:other"]'],
        more: refused,
      },
      [`engine aws_eks_access_entry.principal["${ME}"]`, "enter", "uninstall", "engine", ...END],
    ],
    [
      "installs, each after what it needs",
      { lines: ["+ aws_iam_role.identity_a_b"], more: { installs: { order: [WEB, JOBS, DNS, BALANCER] } } },
      ["saved plan", "kubernetes", "install loadBalancer externalDns jobs+shop/web", "prove"],
    ],
    [
      "installs, once a new self-managed group has joined",
      { spec: OWN, lines: ["+ aws_autoscaling_group.own"], more: { installs: { order: [BALANCER] } } },
      ["saved plan", "await own", "kubernetes", "install loadBalancer", "prove"],
    ],
    [
      "installs, once a group has grown",
      {
        lines: [],
        more: { installs: { order: [BALANCER] }, nodeWork: { resizes: [{ group: named("default"), from: 1, to: 2 }] } },
      },
      ["resize default", "await default", "kubernetes", "install loadBalancer", "prove"],
    ],
    [
      "installs that go while their roles and nodes are still there",
      { lines: ["- aws_iam_role.identity_a_b"], more: { installs: { removals: [BALANCER, DNS, WEB] } } },
      ["uninstall shop/web externalDns loadBalancer", "saved plan", ...END],
    ],
    [
      "the spec's installs, where the cluster cannot be read",
      { spec: { metricsServer: true }, lines: [], more: refused },
      ["enter", "uninstall", "kubernetes", "install metricsServer", "prove"],
    ],
    [
      "another VPC",
      { lines: ["! aws_eks_cluster.this", "! aws_vpc.this", "! aws_iam_role.node_old"] },
      ["remove-cluster aws_eks_cluster.this aws_vpc.this", "engine", ...END],
    ],
  ])("%s", ([, { spec = {}, cluster = running(), lines, more }, steps]) => {
    const observed = { state: STATE, cluster: cluster ?? undefined };
    expect(stepsOf(designOf(spec), observed, changesOf(lines, more)).map(inShort)).toEqual(steps);
  });

  test("what lingers stays in the root beside its successor", () => {
    const linger = [{ address: "aws_eks_access_entry.nodes", key: "old", value: "arn:old" }];
    const root = renderRoot(designOf(OWN), { adopt: [], forget: [], linger });
    expect(root.get("access.tf")).toMatch(/old += "arn:old"\s+own += aws_iam_role/);
  });
});

describe("the steps of a destroy", () => {
  const added = stateOf({
    "aws_autoscaling_group.own": {},
    "terraform_data.owner": { id: "1" },
    "aws_iam_role.node_a": { arn: "arn:a" },
  });
  test.for<[string, object, object | undefined, object, string[]]>([
    ["a bare cluster", {}, running(), {}, ["destroy"]],
    [
      "one with a load balancer and data",
      {},
      running(),
      { balanced: [{}], volumes: ["vol-1"] },
      ["load-balancers", "destroy", "volumes"],
    ],
    [
      "a part of an existing cluster",
      { existing: true },
      running(),
      {},
      ["drain own", "remove-objects", "destroy", "remove-entries arn:a"],
    ],
    [
      "one whose controllers outlast what they clean up after",
      {},
      running(),
      { balanced: [{}], installs: [BALANCER, DNS, WEB, JOBS] },
      ["uninstall jobs+shop/web", "load-balancers", "uninstall externalDns loadBalancer", "destroy", "dns-records"],
    ],
    [
      "one that is gone, and has left DNS records",
      { externalDns: { zones: ["example.com"] } },
      undefined,
      {},
      ["destroy", "dns-records"],
    ],
    [
      "installs in an existing cluster, which go before their nodes",
      { existing: true },
      running(),
      { installs: [BALANCER, WEB] },
      ["uninstall shop/web loadBalancer", "drain own", "remove-objects", "destroy", "remove-entries arn:a"],
    ],
    ["a part of a cluster that is gone", { existing: true }, undefined, {}, ["destroy"]],
  ])("%s", ([, spec, cluster, removals, steps]) => {
    const all = { aws: changesOf(["- aws_iam_role.node_a"]).aws, balanced: [], installs: [], volumes: [], ...removals };
    expect(teardownSteps(designOf(spec), { state: added, cluster }, all).map(inShort)).toEqual(steps);
  });
});
