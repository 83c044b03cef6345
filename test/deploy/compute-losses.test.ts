import { expect, test } from "vitest";
import { lossesOf } from "../../src/deploy/losses/index.ts";
import { design } from "../../src/design/design.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { readYaml } from "../../src/spec/yaml.ts";
import { changesOf, stateOf } from "../support/proposals.ts";

const [POOL, TYPE, PROFILE] = [
  "karpenter.sh/nodepool",
  "eks.amazonaws.com/compute-type",
  "eks.amazonaws.com/fargate-profile",
];
const NODES = {
  group: { "hawser/node-group": "old" },
  pool: { [POOL]: "old" },
  auto: { [POOL]: "general-purpose", [TYPE]: "auto" },
  "their auto": { [POOL]: "theirs", [TYPE]: "auto" },
  fargate: { [TYPE]: "fargate" },
};
const DRIVERS = { ebs: "ebs.csi.aws.com", auto: "ebs.csi.eks.amazonaws.com" };
const STATE = {
  "aws_eks_node_group.old": { node_group_name: "old-1" },
  "aws_eks_fargate_profile.old": { fargate_profile_name: "old-1" },
  'aws_eks_access_entry.nodes["karpenter/linux"]': {},
};
const AUTO_ON = { "aws_eks_cluster.this": { compute_config: [{ enabled: true, node_pools: ["general-purpose"] }] } };

/** The names under which an edit is refused, for one pod on one node. */
function refusals({ spec = "", lines = [], on, pod = {}, annotations, volume, wasAuto, autoBalanced = [] }: any) {
  const project = parseSpec(readYaml(`name: shop\nregion: us-west-2\n${spec}`, "hawser.yaml"), "hawser.yaml");
  const wanted = design(project.spec, { settings: wasAuto ? ["autoMode"] : [] });
  const changes = changesOf(lines);
  for (const change of changes.kubernetes) change.install = "Controller autoMode.ingressClass";
  const labels = { tier: "web", ...(on === "fargate" && { [PROFILE]: "old-1" }) };
  const volumes = volume ? [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] : [];
  const taints = on === "fargate" ? [{ key: TYPE, value: "fargate", effect: "NoSchedule" }] : [];
  const workloads: any = {
    pods: [
      {
        kind: "Pod",
        metadata: { name: "cart", namespace: "shop", labels, annotations },
        spec: { nodeName: "a", containers: [{}], volumes, ...pod },
      },
    ],
    claims: volume
      ? [{ kind: "PersistentVolumeClaim", metadata: { name: "data", namespace: "shop" }, spec: { volumeName: "data" } }]
      : [],
    volumes: new Map([["data", { spec: { csi: { driver: DRIVERS[volume] } } }]]),
    nodes: new Map([["a", { metadata: { name: "a", labels: NODES[on] }, spec: { taints } }]]),
    ...{ cronJobs: [], budgets: [], zones: new Map(), autoBalanced },
  };
  const proposal = { ...changes, design: wanted, state: stateOf({ ...STATE, ...(wasAuto && AUTO_ON) }) };
  return lossesOf(project, proposal, workloads, { losses: [], waivers: [] }).findings.map(({ subject }) => subject);
}

const NO_GROUP = { on: "group", lines: ["- aws_eks_node_group.old"] };
const NO_POOL = { on: "pool", lines: ["- EC2NodeClass old"] };
const NO_PROFILE = { on: "fargate", lines: ["- aws_eks_fargate_profile.old"] };
const NO_AUTO = { on: "auto", wasAuto: true };
const SYSTEM = 'nodes: { system: { taints: ["CriticalAddonsOnly:NoSchedule"] } }\n';
const pool = (settings: string) => `${SYSTEM}karpenter: { pools: { next: { ${settings} } } }`;
const profile = (selector: string) => `nodes: {}\nfargate: { next: { selectors: [{ ${selector} }] } }`;
const NEW_PROFILE = {
  ...{ on: "group", lines: ["+ aws_eks_fargate_profile.next"] },
  spec: "nodes: { old: {} }\nfargate: { next: { selectors: [{ namespace: shop }] } }",
};
const HANDED_OVER = {
  on: "group",
  spec: 'nodes: { old: { taints: ["CriticalAddonsOnly:NoSchedule"] } }\nkarpenter: { pools: { next: {} } }',
};
const [TAINTED, ROLLED] = ["~ aws_eks_node_group.old: taint", "~ aws_eks_node_group.old: taint launch_template"];
const WITH_POD_IDENTITY = { containers: [{ env: [{ name: "AWS_CONTAINER_CREDENTIALS_FULL_URI" }] }] };
const selecting = (nodeSelector: object) => ({ pod: { nodeSelector } });

test.for<[string, object, string[]]>([
  ["a group's pod fits a pool", { ...NO_GROUP, spec: pool("") }, []],
  ["or a built-in pool", { ...NO_GROUP, spec: "autoMode: true" }, []],
  ["but not the tainted one", { ...NO_GROUP, spec: "autoMode: { builtInPools: [system] }" }, ["nodes.old"]],
  ["nor a tainted pool", { ...NO_GROUP, spec: pool('taints: ["gpu:NoSchedule"]') }, ["nodes.old"]],
  ["nor one without its label", { ...NO_GROUP, spec: pool(""), ...selecting({ team: "a" }) }, ["nodes.old"]],
  ["a pool with its label", { ...NO_GROUP, spec: pool("labels: { team: a }"), ...selecting({ team: "a" }) }, []],
  [
    "a pool of another architecture",
    { ...NO_GROUP, spec: pool(""), ...selecting({ "kubernetes.io/arch": "arm64" }) },
    ["nodes.old"],
  ],
  ["a Windows pod, and a Linux group", { ...NO_GROUP, ...selecting({ "kubernetes.io/os": "windows" }) }, ["nodes.old"]],
  ["the EBS driver's volume goes to a pool", { ...NO_GROUP, spec: pool(""), volume: "ebs" }, []],
  ["but not to Auto Mode", { ...NO_GROUP, spec: "autoMode: true", volume: "ebs" }, ["nodes.old"]],
  ["nor to Fargate", { ...NO_GROUP, spec: profile("namespace: shop"), volume: "ebs" }, ["nodes.old"]],
  [
    "Auto Mode needs no CNI",
    { ...NO_GROUP, spec: "autoMode: true", lines: [...NO_GROUP.lines, "- aws_eks_addon.vpc-cni"] },
    [],
  ],
  ["Fargate takes a group's pod", { ...NO_GROUP, spec: profile('namespace: "sh*", labels: { tier: "w?b" }') }, []],
  [
    "unless it needs its host",
    { ...NO_GROUP, spec: profile("namespace: shop"), pod: { hostNetwork: true } },
    ["nodes.old"],
  ],
  [
    "a group that fits is no place for a pod that a profile selects",
    { ...NO_GROUP, spec: "fargate: { next: { selectors: [{ namespace: shop }] } }", volume: "ebs" },
    ["nodes.old"],
  ],
  ["a taint evicts no pod, so its pool may follow", { ...HANDED_OVER, lines: [TAINTED, "+ NodePool next"] }, []],
  ["a roll may hand a pod to a pool that is there", { ...HANDED_OVER, lines: [ROLLED] }, []],
  [
    "or to a built-in one, which comes with the cluster's change",
    {
      on: "group",
      spec: 'nodes: { old: { taints: ["CriticalAddonsOnly:NoSchedule"] } }\nautoMode: true',
      lines: [ROLLED, "~ aws_eks_cluster.this: compute_config"],
    },
    [],
  ],
  ["but not to one that comes after it", { ...HANDED_OVER, lines: [ROLLED, "+ NodePool next"] }, ["nodes.old"]],
  [
    "unless a group goes, which puts the pool first",
    { ...HANDED_OVER, lines: [ROLLED, "+ NodePool next", "- aws_eks_node_group.other"] },
    [],
  ],
  ["a new profile may take a plain pod", NEW_PROFILE, []],
  ["but none with an EBS volume", { ...NEW_PROFILE, volume: "ebs" }, ["fargate.next"]],
  ["or a node's label", { ...NEW_PROFILE, ...selecting({ team: "a" }) }, ["fargate.next"]],
  ["or Pod Identity", { ...NEW_PROFILE, pod: WITH_POD_IDENTITY }, ["fargate.next"]],
  [
    "unless the same edit gives it IRSA",
    {
      ...NEW_PROFILE,
      spec: `${NEW_PROFILE.spec}\nidentities: { shop/default: { via: irsa } }`,
      pod: WITH_POD_IDENTITY,
    },
    [],
  ],
  ["a pod may stay off Fargate", { ...NEW_PROFILE, volume: "ebs", annotations: { [TYPE]: "ec2" } }, []],
  ["a pool's pod fits a group", NO_POOL, []],
  [
    "unless it names the pool",
    { ...NO_POOL, spec: pool(""), ...selecting({ [POOL]: "old" }) },
    ["karpenter.pools.old"],
  ],
  [
    "a pod that may not be disrupted",
    { ...NO_POOL, annotations: { "karpenter.sh/do-not-disrupt": "true" } },
    ["karpenter"],
  ],
  [
    "the role of running nodes is replaced",
    { on: "pool", spec: pool(""), lines: ['! aws_eks_access_entry.nodes["karpenter/linux"]'] },
    ["karpenter.role"],
  ],
  [
    "or deleted, with their pool left in place",
    { on: "pool", lines: ['- aws_eks_access_entry.nodes["karpenter/linux"]'] },
    ["karpenter.role"],
  ],
  [
    "or deleted after their drain",
    { ...NO_POOL, lines: [...NO_POOL.lines, '- aws_eks_access_entry.nodes["karpenter/linux"]'] },
    [],
  ],
  ["a profile's pod fits a group", NO_PROFILE, []],
  ["or another profile", { ...NO_PROFILE, spec: profile("namespace: shop") }, []],
  [
    "but not one with other labels",
    { ...NO_PROFILE, spec: profile("namespace: shop, labels: { tier: db }") },
    ["fargate.old"],
  ],
  ["Auto Mode's pod fits a group", NO_AUTO, []],
  ["unless there is none", { ...NO_AUTO, spec: "nodes: {}" }, ["autoMode.builtInPools"]],
  ["also in a pool that someone else made", { ...NO_AUTO, on: "their auto", spec: "nodes: {}" }, ["autoMode"]],
  ["its volume fits none", { ...NO_AUTO, volume: "auto" }, ["autoMode.builtInPools", "autoMode"]],
  ["its balancer goes with it", { ...NO_AUTO, autoBalanced: [{ subject: "Service shop/web" }] }, ["autoMode"]],
  [
    "or with its class",
    {
      ...NO_AUTO,
      spec: "autoMode: { ingressClass: false }",
      lines: ["- IngressClass alb"],
      autoBalanced: [{ subject: "Ingress shop/web", className: "alb" }],
    },
    ["autoMode.ingressClass"],
  ],
])("%s", ([, edit, names]) => {
  expect(refusals(edit)).toEqual(names);
});
