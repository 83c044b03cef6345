import { describe, expect, test, vi } from "vitest";
import { checkDesign } from "../../src/doctor/check-design.ts";
import { diagnose } from "../../src/doctor/diagnose.ts";
import { planRepairs } from "../../src/doctor/repairs/index.ts";
import { designOf } from "../support/examples.ts";
import { roleArn } from "./fake-account.ts";
import {
  allow,
  type Change,
  fakeCluster,
  nodeConfig,
  object,
  trustingAccount,
  volume,
  workload,
} from "./fake-cluster.ts";

vi.mock("../../src/clients/kube/index.ts", async (original) => ({
  ...(await original()),
  connectKube: (aws) => aws.kube,
}));

const set = Object.assign;
const justNow = () => ({ creationTimestamp: new Date().toISOString() });

/** Each finding as `severity rule`, and each rule with an undecided check. */
async function verdictsAfter(change: Change, ignore?: string[]) {
  const { findings, undecided } = await diagnose(fakeCluster(change).aws, "shop", { today: undefined, ignore });
  return [
    ...new Set([
      ...findings.map((it) => `${it.severity} ${it.rule}`),
      ...undecided.map((it) => `undecided ${it.rule}`),
    ]),
  ];
}

type Row = [what: string, change: Change, ...verdicts: string[]];

function rowsOf(rows: Row[]) {
  test.for(rows)("%s", async ([, change, ...verdicts]) => expect(await verdictsAfter(change)).toEqual(verdicts));
}

const notReady = (c, ...ids: string[]) => ids.map((id) => set(c.find("Node", `node-${id}`).status, { conditions: [] }));

describe("a cluster with no nodes", () => {
  function empty(c) {
    for (const id of ["i-1", "i-2"]) c.remove("Node", `node-${id}`);
    for (const group of c.scalingGroups) set(group, { MinSize: 0, DesiredCapacity: 0, Instances: [] });
    set(c.managed.scalingConfig, { minSize: 0, desiredSize: 0 });
    for (const pod of c.objects.filter(({ kind }) => kind === "Pod")) set(pod, { status: { conditions: [] } });
    const issues = [{ code: "InsufficientNumberOfReplicas", message: "No nodes." }];
    set(c.addons.coredns, { status: "DEGRADED", health: { issues } });
  }
  const pause = (c) => [empty(c), set(c.cluster, { tags: { "hawser:paused": "2026-01-01T00:00:00Z" } })];

  test("has errors, unless it is paused", async () => {
    expect(await verdictsAfter(empty)).toContain("error addon-cannot-schedule");
    const { findings, undecided } = await diagnose(fakeCluster(pause).aws, "shop", { today: undefined });
    expect(findings).toEqual([]);
    expect(undecided.map(({ reason }) => reason)).toContain("The cluster is paused. Run `hawser resume`.");
  });

  test("is still judged by its settings while it is paused", async () => {
    expect(await verdictsAfter((c) => [pause(c), c.routes.pop()])).toContain("error no-egress-path");
  });
});

describe("a sick cluster", () => {
  rowsOf([
    ["every node NotReady", (c) => notReady(c, "i-1", "i-2"), "error health-issue"],
    ["one node NotReady", (c) => notReady(c, "i-1"), "warning health-issue"],
    [
      "a node that has just joined",
      (c) => [notReady(c, "i-1"), set(c.find("Node", "node-i-1").metadata, justNow())],
      "undecided health-issue",
    ],
    [
      "a node that is being scaled away",
      (c) => [
        notReady(c, "i-1"),
        set(c.find("Node", "node-i-1").spec, { taints: [{ key: "ToBeDeletedByClusterAutoscaler" }] }),
      ],
    ],
    ["a group that never joined", (c) => c.remove("Node", "node-i-2"), "error health-issue"],
    [
      "an instance that has just started",
      (c) => [c.remove("Node", "node-i-2"), set(c.instances[1], { LaunchTime: new Date() })],
      "undecided health-issue",
    ],
    ["a failed add-on", (c) => set(c.addons.coredns, { status: "CREATE_FAILED" }), "error health-issue"],
    ["a failed update", (c) => set(c.addons.coredns, { status: "UPDATE_FAILED" }), "warning health-issue"],
    ["a controller with no ready pod", (c) => set(c.find("Pod", "coredns-1"), { status: {} }), "error health-issue"],
    [
      "a pod that has just been made",
      (c) => set(set(c.find("Pod", "coredns-1"), { status: {} }).metadata, justNow()),
      "undecided health-issue",
    ],
    ["a symptom and its cause", (c) => [notReady(c, "i-1", "i-2"), set(c, { dns: false })], "error vpc-dns"],
    [
      "a symptom and an error that cannot cause it",
      (c) => [notReady(c, "i-1", "i-2"), set(c, { adminPolicies: [] })],
      "error health-issue",
      "error no-admin-access",
    ],
    [
      "no free address",
      (c) => c.subnets.map((subnet) => set(subnet, { AvailableIpAddressCount: 0 })),
      "error ip-exhaustion",
    ],
    [
      "groups that may outgrow their subnets",
      (c) => set(c.scalingGroups[1], { MaxSize: 100 }),
      "warning ip-exhaustion",
    ],
    [
      "gp2 as the default, with no EBS driver",
      (c) => {
        c.remove("Deployment", "ebs-csi-controller");
        c.remove("PersistentVolume", "disk");
        const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
        c.objects.push(object("StorageClass", "gp2", { provisioner: "kubernetes.io/aws-ebs" }, { annotations }));
      },
      "warning storage-class-broken",
    ],
  ]);

  test("shows its symptom once the cause is waived", async () => {
    const change: Change = (c) => [notReady(c, "i-1", "i-2"), set(c, { dns: false })];
    expect(await verdictsAfter(change, ["vpc-dns"])).toEqual(["error health-issue"]);
  });

  test("does not stop the apply of a spec that adds to it", async () => {
    const { aws } = fakeCluster((c) => [notReady(c, "i-1", "i-2"), set(c.addons.coredns, { status: "CREATE_FAILED" })]);
    const { findings } = await checkDesign(designOf({ existing: true, nodes: {} }), {
      aws,
      locate: () => ({ file: "hawser.yaml" }),
    });
    expect(findings.filter(({ rule }) => rule === "health-issue")).toEqual([]);
  });
});

test("an imported self-managed group may share the role, and so the entry, of a managed one", async () => {
  const nodes = { own: { type: "self-managed", role: roleArn("system") } };
  const design = { ...designOf({ existing: true, nodes }), isImported: true };
  const { findings } = await checkDesign(design, { aws: fakeCluster().aws, locate: () => ({ file: "hawser.yaml" }) });
  expect(findings.filter(({ rule }) => rule === "access-entry-conflict")).toEqual([]);
});

const pem = (...bodies: string[]) =>
  btoa(bodies.map((body) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----\n`).join(""));
const denyingAll =
  (Condition: object): Change =>
  (c) =>
    c.sharedPolicy.push({ ...allow("*"), Effect: "Deny", Condition });
const leftOver: Change = (c) => [
  set(c.roles, { old: { trust: trustingAccount("kube-system:app"), inline: [] } }),
  c.objects.push(object("ServiceAccount", "app")),
];

function onEndpoints(c, more: object) {
  c.routes.pop();
  c.endpoints = ["ec2", "ecr.api", "ecr.dkr", "s3", "sts", "eks-auth"].map((name) => ({
    ...{ VpcEndpointId: name, ServiceName: `com.amazonaws.us-west-2.${name}`, State: "available" },
    ...{ Groups: [{ GroupId: "sg-eks" }], PrivateDnsEnabled: true, ...more },
  }));
}

function atZero(c, labels: string) {
  set(c.scalingGroups[1], { MinSize: 0, DesiredCapacity: 0, Instances: [] });
  c.template.UserData = btoa(`${atob(nodeConfig())}  kubelet: { flags: ["--node-labels=${labels}"] }\n`);
}

describe("a healthy cluster", () => {
  rowsOf([
    [
      "a CNI that keeps few addresses warm",
      (c) => [
        set(c.scalingGroups[1], { MaxSize: 100 }),
        c.container("DaemonSet", "aws-node").env.push({ name: "WARM_IP_TARGET", value: "2" }),
      ],
    ],
    [
      "a policy that is kept to one VPC",
      (c) =>
        set(c.roles.cni.inline[0], { Condition: { ArnEquals: { "ec2:Vpc": "arn:aws:ec2:us-west-2:1:vpc/vpc-1" } } }),
      "undecided role-lacks-permission",
    ],
    [
      "a denial outside the organization",
      denyingAll({ StringNotEquals: { "aws:PrincipalOrgID": "o-1" } }),
      "undecided role-lacks-permission",
    ],
    ["a denial of plain HTTP", denyingAll({ BoolIfExists: { "aws:SecureTransport": "false" } })],
    ["a load balancer of a NodePort Service", (c) => set(c.find("Service", "front").spec, { type: "NodePort" })],
    ["a role that trusts an account with no annotation", leftOver, "warning workload-identity-missing"],
    [
      "an EFS driver with no role, and volumes made by hand",
      (c) => [set(c, { associations: {} }), c.remove("StorageClass", "shared")],
    ],
    [
      "a class of S3 Files",
      (c) =>
        set(c.find("StorageClass", "shared").parameters, { provisioningMode: "s3files-ap", fileSystemId: "fs-s3" }),
      "undecided storage-class-broken",
    ],
    [
      "a volume of another account",
      (c) =>
        c.objects.push(
          volume("far", {
            driver: "efs.csi.aws.com",
            volumeHandle: "fs-far",
            volumeAttributes: { crossaccount: "true" },
          }),
        ),
      "undecided volume-unmountable",
    ],
    [
      "Cilium, with aws-node parked",
      (c) => [
        set(c.roles.cni, { inline: [allow("s3:*")] }),
        set(c.find("DaemonSet", "aws-node"), { status: { desiredNumberScheduled: 0 } }),
        c.objects.push(workload("DaemonSet", "cilium", "cilium", "cilium:v1")),
      ],
    ],
    [
      "an endpoint to another region",
      (c) =>
        c.endpoints.push({
          VpcEndpointId: "vpce-far",
          ServiceName: "com.amazonaws.us-east-1.s3",
          ServiceRegion: "us-east-1",
          State: "available",
        }),
    ],
    ["endpoints alone", (c) => onEndpoints(c, {})],
    [
      "endpoints that hosted zones may serve",
      (c) => onEndpoints(c, { PrivateDnsEnabled: false }),
      "undecided no-egress-path",
    ],
    ["eksctl's labels on an empty group", (c) => atZero(c, "alpha.eksctl.io/cluster-name=shop")],
    ["a label that no pod selects on an empty group", (c) => atZero(c, "team=a"), "warning autoscaler-tags-missing"],
    [
      "a label that a pod selects on an empty group, which is not healthy",
      (c) => [
        atZero(c, "team=a"),
        set(c.find("Deployment", "coredns").spec.template.spec, { nodeSelector: { team: "a" } }),
      ],
      "error autoscaler-tags-missing",
    ],
    [
      "a service-linked role with a suffix",
      (c) => {
        const arn = roleArn("aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling_batch");
        set(c.scalingGroups[1], { ServiceLinkedRoleARN: arn });
        set(c.keyPolicy[0], { Principal: { AWS: arn } });
      },
    ],
    [
      "a pod that skips injection",
      (c) => {
        const pod = c.find("Pod", "scaler-1");
        pod.spec.containers[0].env = [];
        pod.metadata.annotations = { "eks.amazonaws.com/skip-containers": "main" };
      },
    ],
    [
      "a certificate authority in rotation",
      (c) => [
        set(c.cluster.certificateAuthority, { data: pem("old", "new") }),
        set(c.template, { UserData: nodeConfig(pem("old")) }),
      ],
      "warning node-bootstrap-mismatch",
    ],
  ]);

  test("is offered no role that its pods may not be meant to have", async () => {
    const { aws } = fakeCluster(leftOver);
    expect(await planRepairs(aws, await diagnose(aws, "shop"))).toEqual([]);
  });
});
