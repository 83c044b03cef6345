import { describe, expect, test } from "vitest";
import { applyKubernetes } from "../../src/deploy/applying/kubernetes-pass.ts";
import { isOwnInterface } from "../../src/deploy/destroying/obstacles.ts";
import { previewValues, resolveValues } from "../../src/deploy/placeholders.ts";
import { requireClusterRights } from "../../src/deploy/planning/cluster-rights.ts";
import { toKeep } from "../../src/deploy/planning/kept.ts";
import { locksOut } from "../../src/deploy/planning/lock-out.ts";
import { groundTaken, whyRebuilt } from "../../src/deploy/planning/new-cluster.ts";
import { judgeUnread } from "../../src/deploy/planning/refusals.ts";
import { undeclared } from "../../src/deploy/planning/undeclared.ts";
import { later } from "../../src/design/later.ts";
import { sourceOfObject } from "../../src/spec/object-source.ts";
import { parseSpec } from "../../src/spec/parse.ts";
import { NOT_YET } from "../../src/values/placeholder.ts";
import { designOf } from "../support/examples.ts";
import { changesOf, stateOf } from "../support/proposals.ts";

const ME = "arn:aws:iam::123456789012:role/me";
const KEY = "arn:aws:kms:us-west-2:123456789012:key/11111111-2222-3333-4444-555555555555";
const [VPC, A, B, B2, C] = ["vpc-00000001", "subnet-0000000a", "subnet-0000000b", "subnet-000000b2", "subnet-0000000c"];
const CLUSTER = { resourcesVpcConfig: { vpcId: VPC, subnetIds: [A, B] } };
const brought = (subnets: string[], vpc = VPC) => ({ network: { vpc, subnets } });

describe("what only a new cluster can have", () => {
  const zones = new Map([
    [A, "a"],
    [B, "b"],
    [B2, "b"],
    [C, "c"],
  ]);
  const sealed = { ...CLUSTER, encryptionConfig: [{ provider: { keyArn: KEY } }] };
  test.for<[string, object, object, string[], string | undefined]>([
    ["another range", {}, CLUSTER, ["! aws_vpc.this"], "network.cidr"],
    ["a VPC of Hawser's in place of yours", {}, CLUSTER, ["+ aws_vpc.this"], "network.vpc"],
    ["another VPC of yours", brought([A, B], "vpc-00000002"), CLUSTER, [], "network.vpc"],
    ["a VPC's tags", {}, CLUSTER, ["~ aws_vpc.this"], undefined],
    ["subnets in other zones", brought([A, C]), CLUSTER, [], "network.subnets"],
    ["other subnets in the same zones", brought([A, B2]), CLUSTER, [], undefined],
    ["a first key", { controlPlane: { secretsKey: KEY } }, CLUSTER, [], undefined],
    ["the same key", { controlPlane: { secretsKey: KEY } }, sealed, [], undefined],
    [
      "another key",
      { controlPlane: { secretsKey: KEY.replace("1111-", "9999-") } },
      sealed,
      [],
      "controlPlane.secretsKey",
    ],
    [
      "a new key in place of yours",
      { controlPlane: { secretsKey: true } },
      sealed,
      ["+ aws_kms_key.secrets"],
      "controlPlane.secretsKey",
    ],
  ])("%s", ([, spec, cluster, lines, path]) => {
    expect(whyRebuilt(designOf(spec), cluster, changesOf(lines).aws, zones)?.path.join(".")).toBe(path);
  });

  test("a network that the spec made is not deleted when the spec names it as yours", () => {
    const state = stateOf({ "aws_vpc.this": { id: VPC }, 'aws_subnet.private["a"]': { id: A } });
    const taken = (spec: object, ...more: string[]) =>
      groundTaken(
        designOf(spec),
        { state, cluster: CLUSTER },
        changesOf(["- aws_vpc.this", '- aws_subnet.private["a"]', ...more]).aws,
      );
    expect(taken(brought([A, B]))).toEqual([VPC, A]);
    expect(taken(brought([A, B]), "! aws_eks_cluster.this")).toEqual([VPC, A]);
    expect(taken(brought([B2, C], "vpc-00000002"), "! aws_eks_cluster.this")).toEqual([]);
  });
});

describe("Hawser deletes only what it declared", () => {
  const tags_all = { "hawser:cluster": "shop" };
  const addon = { addon_name: "adot", resolve_conflicts_on_update: "OVERWRITE" };
  const listing = (...value: string[]) => ({ "terraform_data.declared": { input: { value } } });
  test.for<[string, Record<string, object>, string[]]>([
    ["a type that it never declares", { "aws_ssm_parameter.mine": {} }, ["aws_ssm_parameter.mine"]],
    ["a module", { "module.db.aws_security_group.control_plane": {} }, ["module.db.aws_security_group.control_plane"]],
    ["what the spec still has", { ...listing(), "aws_eks_addon.coredns": {} }, []],
    ["what it had", { ...listing("aws_eks_addon.adot"), "aws_eks_addon.adot": addon }, []],
    ["a copy of one of its own blocks", { ...listing(), "aws_eks_addon.adot": addon }, ["aws_eks_addon.adot"]],
    [
      "what the first release made",
      {
        "aws_eks_addon.adot": addon,
        "aws_launch_template.old": { name: "shop.old", tags_all },
        "aws_eks_node_group.old": {},
        "aws_iam_role.node_old": {},
        'aws_iam_role_policy_attachment.node_old["p"]': {},
        "aws_iam_role.identity_shop_cart": { assume_role_policy: "system:serviceaccount:shop:cart" },
        "aws_efs_file_system._1st": { creation_token: "shop.efs.1st", tags_all },
        "aws_security_group.efs_1st": { description: "EFS mount targets" },
        'aws_efs_mount_target._1st["a"]': {},
      },
      [],
    ],
    [
      "look-alikes in a state of the first release",
      {
        "aws_security_group.efs_backup": { description: "Backups" },
        "aws_iam_role.node_exporter": {},
        "aws_launch_template.bastion": { name: "bastion", tags_all },
      },
      ["aws_security_group.efs_backup", "aws_iam_role.node_exporter", "aws_launch_template.bastion"],
    ],
  ])("%s", ([, resources, others]) => {
    expect(undeclared(designOf({}), stateOf(resources))).toEqual(others);
  });
});

describe("an apply would lock its caller out", () => {
  const row = (owner: string, more = {}) => ({
    owner,
    claim: { type: "aws-auth", principal: ME, groups: ["system:masters"], ...more },
  });
  const awsAuth = { mode: "aws-auth" };
  test.for<[string, object, object, boolean]>([
    [
      "an entry that goes",
      {},
      { state: stateOf({ 'aws_eks_access_entry.principal["me"]': { principal_arn: ME } }) },
      true,
    ],
    ["an entry that EKS made", {}, {}, false],
    ["an entry that loses its policy", { principals: [{ arn: ME }] }, {}, true],
    [
      "a reader's entry that stays",
      { principals: [{ arn: ME, policies: [{ name: "AmazonEKSAdminViewPolicy" }] }] },
      { state: stateOf({ 'aws_eks_access_entry.principal["me"]': { principal_arn: ME } }) },
      false,
    ],
    ["a new cluster that leaves its creator out", { creator: false }, {}, true],
    ["one that names its creator", { creator: false, admins: [ME] }, {}, false],
    ["a row that goes", awsAuth, { claims: [row("cluster")] }, true],
    ["a row that stays", { ...awsAuth, admins: [ME] }, { claims: [row("cluster")] }, false],
    ["a row that loses its group", { ...awsAuth, principals: [{ arn: ME }] }, { claims: [row("cluster")] }, true],
    ["a row that another spec keeps", awsAuth, { claims: [row("cluster"), row("spec-1")] }, false],
    [
      "a row that goes back to an administrator's",
      awsAuth,
      { claims: [row("cluster", { previous: { groups: ["system:masters"] } })] },
      false,
    ],
    ["a row that someone wrote by hand", awsAuth, {}, false],
    ["the creator's row", awsAuth, { claims: [row("cluster")], isCreator: true }, false],
  ])("%s", ([, access, standing, isLockedOut]) => {
    const now = { caller: ME, state: stateOf(), owner: "cluster", claims: [], isCreator: false, ...standing };
    expect(locksOut(designOf({ access }).access, now)).toBe(isLockedOut);
  });
});

describe("a cluster that cannot be read", () => {
  const project = parseSpec(sourceOfObject({ name: "shop", region: "us-west-2" }));
  const entry = `+ aws_eks_access_entry.principal["${ME}"]`;
  const endpoint = "~ aws_eks_cluster.this: vpc_config.public_access_cidrs";
  test.for<[string, string[], string[]]>([
    ["refused", [], ["no-admin-access"]],
    ["refused", [endpoint], ["no-admin-access"]],
    ["refused", [entry], []],
    ["unreachable", [entry], ["api-endpoint-unreachable"]],
    ["unreachable", [endpoint], []],
  ])("%s, with %j", ([cause, lines, rules]) => {
    const { findings, notes } = judgeUnread(project, changesOf(lines, { unread: { cause, message: "Why." } }));
    expect(findings.map(({ rule }) => rule)).toEqual(rules);
    expect([...findings.map(({ message }) => message), ...notes]).toEqual([
      expect.stringMatching(/could not be read.*Why\./),
    ]);
  });
});

test("a caller who may read the cluster and not write it is told each right, and an administrator is asked once", async () => {
  const asked: object[] = [];
  const allowing = (allows): any => ({
    request: async ({ body: { spec } }) => asked.push(spec) && { status: { allowed: allows(spec.resourceAttributes) } },
  });
  const changes = changesOf(["- StorageClass fast", "~ Deployment shop/web"]);
  await requireClusterRights(
    allowing(() => true),
    changes,
  );
  expect(asked).toHaveLength(1);
  await expect(
    requireClusterRights(
      allowing(({ group }) => ["", "coordination.k8s.io"].includes(group)),
      changes,
    ),
  ).rejects.toThrow("does not let you delete storageclasses and patch deployments in shop.");
});

describe("destroy keeps the cluster's key", () => {
  const state = stateOf({ "aws_kms_key.secrets": { arn: KEY }, "aws_efs_file_system.a": { id: "fs-1" } });
  const denied = Object.assign(new Error(), { name: "UnauthorizedOperation" });
  const KmsKeyId = KEY;
  const nodesDisk = {
    KmsKeyId,
    Attachments: [{ DeleteOnTermination: true }],
    Tags: [{ Key: "Name", Value: "shop-default" }],
  };
  test.for<[string, object, boolean, boolean]>([
    ["for a file system that is kept", { FileSystems: [{ FileSystemId: "fs-1", KmsKeyId }] }, false, true],
    ["not for one that is deleted", { FileSystems: [{ FileSystemId: "fs-1", KmsKeyId }] }, true, false],
    ["for someone else's", { FileSystems: [{ FileSystemId: "fs-2", KmsKeyId }] }, true, true],
    ["not for one with another key", { FileSystems: [{ FileSystemId: "fs-1", KmsKeyId: "other" }] }, false, false],
    ["for a volume", { Volumes: [{ VolumeId: "vol-1", KmsKeyId }] }, false, true],
    ["not for a node's disk", { Volumes: [nodesDisk] }, false, false],
    ["for a snapshot", { Snapshots: [{ KmsKeyId }] }, true, true],
    ["where it may not look", denied, true, true],
  ])("%s", async ([, answer, deleteData, isKept]) => {
    const list = async () => (answer instanceof Error ? Promise.reject(answer) : answer);
    const client = async () => ({ describeFileSystems: list, describeVolumes: list, describeSnapshots: list });
    const design = designOf({ controlPlane: { secretsKey: true } });
    const kept = await toKeep({ ec2: client, efs: client } as any, design, state, { destroy: true, deleteData });
    expect(kept.includes("aws_kms_key.secrets")).toBe(isKept);
  });
});

test.for<[object, boolean]>([
  [{ NetworkInterfaceId: "eni-nat" }, true],
  [{ Attachment: { InstanceId: "i-node" } }, true],
  [{ Description: "Amazon EKS shop" }, true],
  [{ Description: "ELB app/k8s-web/50dc6c495c0c9188" }, true],
  [{ Description: "ELB k8s-web" }, true],
  [{ TagSet: [{ Key: "cluster.k8s.amazonaws.com/name", Value: "shop" }] }, true],
  [
    { TagSet: [{ Key: "cluster.k8s.amazonaws.com/name", Value: "shop" }], Attachment: { InstanceId: "i-other" } },
    false,
  ],
  [{ Description: "Amazon EKS other" }, false],
  [{ Description: "ELB net/theirs/50dc6c495c0c9188" }, false],
  [{ Description: "RDSNetworkInterface" }, false],
])("the interface %j goes with the cluster: %s", ([one, isOwn]) => {
  expect(
    isOwnInterface(one, { clusterName: "shop", ids: new Set(["eni-nat", "i-node"]), balancers: ["k8s-web"] }),
  ).toBe(isOwn);
});

describe("a value that AWS gives", () => {
  const aws: any = { caller: async () => ({ account: "123456789012" }) };
  const sources = { aws, design: designOf({}), cluster: undefined };

  test("has a stand-in in a plan, and fails an apply, while it is missing", async () => {
    expect(await previewValues(later("cluster_endpoint"), sources)).toBe(NOT_YET);
    await expect(resolveValues(later("cluster_endpoint"), sources)).rejects.toThrow(
      "does not give the cluster endpoint",
    );
  });

  test("is found on a later page", async () => {
    const CidrBlock = (sources.design.network as any).ranges.private[0];
    const describeSubnets = async ({ NextToken }) =>
      NextToken ? { Subnets: [{ CidrBlock, SubnetId: "subnet-2" }] } : { Subnets: [], NextToken: "more" };
    const paging: any = { ec2: async () => ({ describeSubnets }) };
    expect(await resolveValues(later("private_subnet", "0"), { ...sources, aws: paging, cluster: CLUSTER })).toBe(
      "subnet-2",
    );
  });

  test("comes from the cluster", async () => {
    const cluster = {
      ...CLUSTER,
      identity: { oidc: { issuer: "https://oidc/id/1" } },
      kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16" },
    };
    expect(
      await resolveValues([later("vpc_id"), later("dns_address"), later("oidc_provider")], { ...sources, cluster }),
    ).toEqual([VPC, "172.20.0.10", "arn:aws:iam::123456789012:oidc-provider/oidc/id/1"]);
  });
});

test("a workload that could not get the proxy's settings is named", async () => {
  const absent = async () => undefined;
  const empty: any = {
    get: absent,
    list: async () => [],
    create: async (one) => one,
    apply: absent,
    delete: absent,
    until: () => empty,
  };
  const patches = [{ kind: "DaemonSet", namespace: "kube-system", name: "aws-node", configMap: "proxy" } as const];
  expect(await applyKubernetes(empty, { owner: "cluster", objects: [], patches }, () => {})).toEqual([
    expect.stringContaining("no proxy settings: DaemonSet kube-system/aws-node."),
  ]);
});
