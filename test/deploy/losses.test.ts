import { describe, expect, test } from "vitest";
import { lossesOf, unjudged } from "../../src/deploy/losses/index.ts";
import { design } from "../../src/design/design.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { readYaml } from "../../src/spec/yaml.ts";
import { changesOf, stateOf } from "../support/proposals.ts";

const ROLE = "aws_iam_role.identity_shop_cart";
const IRSA = [{ name: "AWS_ROLE_ARN", value: "arn:cart" }];
const AGENT = [{ name: "AWS_CONTAINER_CREDENTIALS_FULL_URI" }];
const ZONE = "topology.kubernetes.io/zone";

const STATE = stateOf({
  "aws_eks_node_group.default": { node_group_name: "default-1", labels: { tier: "web" } },
  "aws_autoscaling_group.own": { name: "shop.own" },
  "aws_launch_template.own": { user_data: btoa('flags: ["--node-labels=pool=batch,hawser/node-group=own"]') },
  'aws_efs_mount_target.shared["us-west-2a"]': { file_system_id: "fs-1" },
  "aws_eks_addon.aws-ebs-csi-driver": { addon_name: "aws-ebs-csi-driver" },
});

function pod({ env = [], image = "nginx", namespace = "shop", owner = "StatefulSet", ...spec }: any = {}) {
  const metadata = {
    name: "cart-0",
    namespace,
    labels: { app: "cart" },
    ownerReferences: [{ kind: owner, name: "cart", controller: true }],
  };
  return {
    kind: "Pod",
    metadata,
    spec: { serviceAccountName: "cart", nodeName: "a", containers: [{ image, env }], ...spec },
  };
}

function node(name: string, group?: string) {
  return { metadata: { name, labels: group ? { "hawser/node-group": group, [ZONE]: `us-west-2${name}` } : {} } };
}

function claim(name: string, storageClassName: string) {
  return {
    kind: "PersistentVolumeClaim",
    metadata: { name, namespace: "shop" },
    spec: { storageClassName, volumeName: name },
  };
}

const inZone = {
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: "In", values: ["us-west-2a"] }] }] },
};
const VOLUMES = [
  { metadata: { name: "files" }, spec: { csi: { driver: "efs.csi.aws.com", volumeHandle: "fs-1::fsap-1" } } },
  {
    metadata: { name: "disk" },
    spec: { csi: { driver: "ebs.csi.aws.com", volumeHandle: "vol-1" }, nodeAffinity: inZone },
  },
];

function budget(status: object, selector: object = { matchLabels: { app: "cart" } }) {
  const metadata = { name: "strict", namespace: "shop" };
  return {
    kind: "PodDisruptionBudget",
    metadata,
    spec: { selector },
    status: { expectedPods: 1, currentHealthy: 1, ...status },
  };
}

function judged({
  spec = "",
  lines,
  work = () => ({}),
  losses = [],
  waivers = [],
  nodes = [node("a", "default")],
  ...running
}: any) {
  const project = parseSpec(readYaml(`name: shop\nregion: us-west-2\n${spec}`, "hawser.yaml"), "hawser.yaml");
  const wanted = design(project.spec, { zones: ["us-west-2a", "us-west-2b"] });
  const proposal = { ...changesOf(lines, { nodeWork: work(wanted.groups[0]) }), design: wanted, state: STATE };
  const byName = (objects) => new Map(objects.map((one) => [one.metadata.name, one]));
  const zones = new Map(
    [
      ["subnet-0b", "us-west-2b"],
      ["subnet-0a", "us-west-2a"],
    ].map(([id, zone]) => [id.padEnd(15, "0"), zone]) as any,
  );
  const workloads = {
    pods: [],
    cronJobs: [],
    claims: [],
    budgets: [],
    ...running,
    nodes: byName(nodes),
    volumes: byName(VOLUMES),
    zones,
  };
  return { project, proposal, ...lossesOf(project, proposal, workloads, { losses, waivers }) };
}

const MOUNTS = '- aws_efs_mount_target.shared["us-west-2a"]';
const NO_EFS = [MOUNTS, "- StorageClass shared", "- aws_eks_addon.aws-efs-csi-driver"];
const NO_EBS = ["- StorageClass fast", "- aws_eks_addon.aws-ebs-csi-driver"];
const NO_CART = [`- ${ROLE}`, "- ServiceAccount shop/cart"];
const NO_NAT = { spec: "network: { nat: none }", lines: ['- aws_nat_gateway.this["us-west-2a"]'] };
const RENAMED = ["- aws_eks_node_group.default", "+ aws_eks_node_group.next"];
const REPLACED = ["! aws_eks_node_group.default"];
const UPGRADE = ["~ aws_eks_node_group.default: version"];
const BROUGHT = "network: { vpc: vpc-00000000, subnets: [subnet-0a000000, subnet-0b000000] }\n";
const files = { claims: [claim("files", "shared")] };
const disk = {
  claims: [claim("disk", "fast")],
  pods: [pod({ volumes: [{ persistentVolumeClaim: { claimName: "disk" } }] })],
};
const cronJob = {
  kind: "CronJob",
  metadata: { name: "report", namespace: "shop" },
  spec: { jobTemplate: { spec: { template: pod() } } },
};
const selecting = (nodeSelector: object, more = {}) => ({ pods: [pod({ nodeSelector, ...more })] });

describe("an edit is refused for what depends on the thing that goes", () => {
  test.for<[string, object, string[]]>([
    ["an EFS class with a claim", { lines: NO_EFS, ...files }, ["storage.shared"]],
    ["an EFS class with none", { lines: NO_EFS, ...disk }, []],
    [
      "a class that gets another file system",
      { lines: [MOUNTS, "! StorageClass shared"], ...files },
      ["storage.shared"],
    ],
    ["a volume that was made by hand", { lines: NO_EFS, claims: [claim("files", "")] }, ["storage.shared"]],
    [
      "a mount target in a zone that the nodes leave",
      { spec: "storage: { shared: { type: efs } }", lines: [MOUNTS], ...files },
      [],
    ],
    ["a class's parameters", { lines: ["! StorageClass fast"], ...disk }, []],
    ["an EBS class with a claim", { lines: NO_EBS, ...disk }, ["storage.fast"]],
    [
      "a driver that another's class uses",
      { lines: NO_EBS, claims: [claim("disk", "gp2")] },
      ["addons.aws-ebs-csi-driver"],
    ],

    ["an identity with a pod", { lines: NO_CART, pods: [pod()] }, ["identities.shop/cart"]],
    ["an identity with a CronJob", { lines: NO_CART, cronJobs: [cronJob] }, ["identities.shop/cart"]],
    ["an identity with neither", { lines: NO_CART, pods: [pod({ namespace: "other" })] }, []],
    ["a role's name", { lines: [`! ${ROLE}`], pods: [pod()] }, ["identities.shop/cart"]],
    ["a role's rights", { lines: ["~ aws_iam_role_policy.identity_shop_cart"], pods: [pod()] }, []],
    [
      "the annotation on another's ServiceAccount",
      { lines: ["~ ServiceAccount shop/cart"], pods: [pod()] },
      ["identities.shop/cart"],
    ],
    [
      "another brought role",
      { spec: "identities: { shop/cart: {} }", lines: ["~ ServiceAccount shop/cart"], pods: [pod()] },
      [],
    ],
    [
      "from IRSA to Pod Identity",
      {
        spec: "identities: { shop/cart: { via: pod-identity } }",
        lines: [`~ ${ROLE}: assume_role_policy`],
        pods: [pod({ env: IRSA })],
      },
      ["identities.shop/cart"],
    ],
    [
      "and back",
      { lines: ["- aws_eks_pod_identity_association.identity_shop_cart"], pods: [pod({ env: AGENT })] },
      ["identities.shop/cart"],
    ],
    [
      "the provider that another's role trusts",
      { lines: ["- aws_iam_openid_connect_provider.this"], pods: [pod({ env: IRSA })] },
      ["identities"],
    ],
    [
      "the agent",
      { lines: ["- aws_eks_addon.eks-pod-identity-agent"], pods: [pod({ env: AGENT })] },
      ["addons.eks-pod-identity-agent"],
    ],
    [
      "an add-on's own identity",
      {
        lines: ["- aws_iam_role.identity_kube-system_ebs-csi-controller-sa"],
        pods: [pod({ namespace: "kube-system", serviceAccountName: "ebs-csi-controller-sa" })],
      },
      [],
    ],
    ["a workload of Hawser's that goes too", { lines: [...NO_CART, "- StatefulSet shop/cart"], pods: [pod()] }, []],

    ["the CNI", { lines: ["- aws_eks_addon.vpc-cni"], pods: [pod()] }, ["addons.vpc-cni"]],
    ["CoreDNS with no pod of the user's", { lines: ["- aws_eks_addon.coredns"] }, []],
    ["the NAT gateway", { ...NO_NAT, pods: [pod()] }, ["network.nat"]],
    [
      "the same with images in ECR",
      { ...NO_NAT, pods: [pod({ image: "1.dkr.ecr.us-west-2.amazonaws.com/cart" })] },
      [],
    ],
    ["one NAT gateway of several", { lines: NO_NAT.lines, pods: [pod()] }, []],

    ["the last group", { spec: "nodes: {}", lines: [RENAMED[0]], pods: [pod()] }, ["nodes.default"]],
    [
      "the same beside another's node",
      { spec: "nodes: {}", lines: [RENAMED[0]], pods: [pod()], nodes: [node("a", "default"), node("b")] },
      [],
    ],
    [
      "the same with only a DaemonSet",
      { spec: "nodes: {}", lines: [RENAMED[0]], pods: [pod({ owner: "DaemonSet" })] },
      [],
    ],
    [
      "a size of zero",
      { lines: [], work: (group) => ({ resizes: [{ group, to: 0 }] }), pods: [pod()] },
      ["nodes.default"],
    ],
    [
      "the same with the autoscaler",
      { spec: "autoscaler: true", lines: [], work: (group) => ({ resizes: [{ group, to: 0 }] }), pods: [pod()] },
      [],
    ],
    ["a group's name", { spec: "nodes: { next: {} }", lines: RENAMED, pods: [pod()] }, []],
    [
      "the name that a pod selects",
      { spec: "nodes: { next: {} }", lines: RENAMED, ...selecting({ "hawser/node-group": "default" }) },
      ["nodes.default"],
    ],
    [
      "EKS's name for it",
      { lines: REPLACED, ...selecting({ "eks.amazonaws.com/nodegroup": "default-1" }) },
      ["nodes.default"],
    ],
    [
      "a label that a pod selects",
      { lines: ["~ aws_eks_node_group.default: labels.tier"], ...selecting({ tier: "web" }) },
      ["nodes.default"],
    ],
    ["a label that a controller sets", { lines: REPLACED, ...selecting({ "nvidia.com/gpu.present": "true" }) }, []],
    [
      "a self-managed group's label",
      {
        spec: "nodes: { own: { type: self-managed } }",
        lines: [],
        work: (group) => ({ rolls: [group] }),
        nodes: [node("a", "own")],
        ...selecting({ pool: "batch" }),
      },
      ["nodes.own"],
    ],
    [
      "a taint",
      { spec: "nodes: { default: { taints: [gpu:NoSchedule] } }", lines: REPLACED, pods: [pod()] },
      ["nodes.default"],
    ],
    [
      "a taint that is tolerated",
      {
        spec: "nodes: { default: { taints: [gpu:NoSchedule] } }",
        lines: REPLACED,
        pods: [pod({ tolerations: [{ key: "gpu", operator: "Exists" }] })],
      },
      [],
    ],
    [
      "the architecture",
      {
        spec: "nodes: { default: { instanceTypes: [m7g.large] } }",
        lines: REPLACED,
        ...selecting({ "kubernetes.io/arch": "amd64" }),
      },
      ["nodes.default"],
    ],
    [
      "a volume's zone",
      { spec: `${BROUGHT}nodes: { default: { subnets: [subnet-0b000000] } }`, lines: REPLACED, ...disk },
      ["nodes.default"],
    ],
    [
      "another zone",
      { spec: `${BROUGHT}nodes: { default: { subnets: [subnet-0a000000] } }`, lines: REPLACED, ...disk },
      [],
    ],
    [
      "a successor with fewer nodes than zones",
      { spec: "nodes: { default: { size: 1 } }", lines: REPLACED, ...disk },
      ["nodes.default"],
    ],
    ["the same with no volume", { spec: "nodes: { default: { size: 1 } }", lines: REPLACED, pods: [pod()] }, []],
    ["a successor with a node for each zone", { lines: REPLACED, ...disk }, []],
    [
      "a size below the zones in use",
      {
        lines: [],
        work: (group) => ({ resizes: [{ group, from: 2, to: 1 }] }),
        nodes: [node("a", "default"), node("b", "default")],
        ...disk,
      },
      ["nodes.default"],
    ],
    [
      "a group that stays, with its node in another zone",
      {
        spec: "nodes: { own: { type: self-managed } }",
        lines: ["- aws_eks_node_group.default"],
        nodes: [node("a", "default"), node("b", "own")],
        ...disk,
      },
      ["nodes.default"],
    ],
    [
      "a roll, which keeps the zone",
      {
        spec: "nodes: { own: { type: self-managed, size: 1 } }",
        lines: [],
        work: (group) => ({ rolls: [group] }),
        nodes: [node("a", "own")],
        ...disk,
      },
      [],
    ],
    [
      "the role of running self-managed nodes",
      {
        spec: "nodes: { own: { type: self-managed } }",
        lines: ["~ aws_iam_instance_profile.self_managed_own: role"],
        nodes: [node("a", "own")],
        pods: [pod()],
      },
      ["nodes.own"],
    ],

    [
      "a budget that allows no eviction",
      { lines: UPGRADE, pods: [pod()], budgets: [budget({ disruptionsAllowed: 0 })] },
      ["PodDisruptionBudget shop/strict"],
    ],
    ["one that allows one", { lines: UPGRADE, pods: [pod()], budgets: [budget({ disruptionsAllowed: 1 })] }, []],
    [
      "one that waits for a pod",
      { lines: UPGRADE, pods: [pod()], budgets: [budget({ disruptionsAllowed: 0, expectedPods: 2 })] },
      [],
    ],
    [
      "one for other pods",
      { lines: UPGRADE, pods: [pod()], budgets: [budget({ disruptionsAllowed: 0 }, { matchLabels: { app: "db" } })] },
      [],
    ],
    [
      "one for pods on other nodes",
      { lines: UPGRADE, pods: [pod({ nodeName: "b" })], budgets: [budget({ disruptionsAllowed: 0 })] },
      [],
    ],
    [
      "one with no drain",
      { lines: ["~ aws_eks_node_group.default: tags"], pods: [pod()], budgets: [budget({ disruptionsAllowed: 0 })] },
      [],
    ],
    [
      "one that is waived",
      { lines: UPGRADE, pods: [pod()], budgets: [budget({ disruptionsAllowed: 0 })], waivers: ["drain-blocked"] },
      [],
    ],
  ])("%s", ([, given, refused]) => {
    expect(judged(given).findings.map(({ subject }) => subject)).toEqual(refused);
  });
});

test("a refusal names the line, the dependents and the way forward", () => {
  expect(judged({ spec: "storage:\n  renamed: { type: efs }", lines: NO_EFS, ...files }).findings).toMatchObject([
    {
      location: { file: "hawser.yaml", line: 3, address: "storage.shared" },
      message:
        "This plan would delete the mount targets of fs-1, and PersistentVolumeClaim shop/files could no longer be mounted.",
      fix: expect.stringMatching(/^Put the class back.*--allow-replace storage\.shared\.$/),
    },
  ]);
});

test("consent covers the one loss that it names, and the plan says what is lost", () => {
  const { findings, notes } = judged({
    lines: [...NO_EFS, ...NO_CART],
    ...files,
    pods: [pod()],
    losses: ["storage.shared"],
  });
  expect(findings.map(({ subject }) => subject)).toEqual(["identities.shop/cart"]);
  expect(notes).toEqual(["As you allowed, PersistentVolumeClaim shop/files could no longer be mounted."]);
});

test("no waiver lifts a loss", () => {
  expect(judged({ lines: NO_EFS, ...files, waivers: ["destructive-replace"] }).findings).toHaveLength(1);
});

test("what cannot be read is not taken to have no dependents", () => {
  const { project, proposal } = judged({ lines: [...NO_CART, ...UPGRADE] });
  const { findings, notes } = unjudged(project, proposal, "It is shut.", { losses: [], waivers: [] });
  expect(findings).toMatchObject([
    { subject: "identities.shop/cart", message: expect.stringContaining("could not be read. It is shut.") },
  ]);
  expect(notes).toEqual(["Disruption budgets could not be read. It is shut."]);
});
