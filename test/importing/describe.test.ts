import { describe, expect, test } from "vitest";
import { State } from "../../src/clients/engine/state.ts";
import { disturbances } from "../../src/deploy/recovery/take-over.ts";
import { describeCluster } from "../../src/importing/describe.ts";
import { formerOwner } from "../../src/importing/former-owner.ts";
import { Rights } from "../../src/importing/rights.ts";
import { withoutSecrets } from "../../src/importing/secrets.ts";
import { declaredIn } from "../../src/render/declared.ts";
import { designOf } from "../support/examples.ts";

const role = (name: string) => `arn:aws:iam::123456789012:role/${name}`;
const SUBNETS = ["subnet-0000000a", "subnet-0000000b"];
const CLUSTER = {
  ...{ name: "shop", arn: "arn:cluster", version: "1.35", roleArn: role("cluster"), createdAt: new Date(0) },
  resourcesVpcConfig: {
    vpcId: "vpc-0000000a",
    subnetIds: SUBNETS,
    endpointPublicAccess: true,
    endpointPrivateAccess: true,
    publicAccessCidrs: ["0.0.0.0/0"],
  },
  accessConfig: { authenticationMode: "API" },
};
const EMPTY = Object.fromEntries(
  "managedGroups scalingGroups profiles addons entries associations capabilities accounts classes nodes workloads pools releases"
    .split(" ")
    .map((key) => [key, []]),
);
const snapshot = ({ cluster = {}, ...parts }: any = {}): any => ({
  ...{ account: "123456789012", region: "us-west-2", awsAuth: {}, ...EMPTY },
  ...parts,
  cluster: { ...CLUSTER, ...cluster },
});
const described = (parts?: object, choices?: object) => describeCluster(snapshot(parts), choices);

const managed = (more = {}, template?: object) => ({
  managedGroups: [
    {
      template,
      group: {
        ...{
          nodegroupName: "web",
          nodegroupArn: "arn:web",
          status: "ACTIVE",
          version: "1.35",
          nodeRole: role("nodes"),
          subnets: SUBNETS,
        },
        ...{
          amiType: "AL2023_x86_64_STANDARD",
          instanceTypes: ["m5.large"],
          scalingConfig: { minSize: 2, maxSize: 2 },
          diskSize: 20,
        },
        ...more,
      },
    },
  ],
});
const ownImage = (userData: string) =>
  managed({ amiType: "CUSTOM", launchTemplate: { id: "lt-0000000a", version: "1" } }, { UserData: btoa(userData) });
const WINDOWS_ROWS = [[], ["eks:kube-proxy-windows"]].map((more) => ({
  ...{ rolearn: role("nodes"), username: "system:node:{{EC2PrivateDNSName}}" },
  groups: ["system:bootstrappers", "system:nodes", ...more],
}));
const TEMPLATE = { LaunchTemplateId: "lt-0000000a", Version: "2" };
const scaling = (more = {}) => ({
  scalingGroups: [
    {
      role: role("own"),
      template: { InstanceType: "m5.large" },
      group: {
        AutoScalingGroupName: "own",
        MinSize: 1,
        MaxSize: 3,
        VPCZoneIdentifier: SUBNETS.join(),
        LaunchTemplate: TEMPLATE,
        ...more,
      },
    },
  ],
  nodes: [{ spec: { providerID: "aws:///a/i-1" } }],
});
const mixed = (Overrides: object[], InstancesDistribution = {}) =>
  scaling({
    LaunchTemplate: undefined,
    MixedInstancesPolicy: {
      InstancesDistribution,
      LaunchTemplate: { LaunchTemplateSpecification: TEMPLATE, Overrides },
    },
  });
const addon = (addonName: string, more = {}) => ({
  addons: [{ addonName, addonArn: "arn:addon", addonVersion: "v1.2.3", status: "ACTIVE", ...more }],
});
const storageClass = (more = {}) => ({
  classes: [
    {
      metadata: { name: "fast" },
      provisioner: "ebs.csi.aws.com",
      parameters: { type: "gp3" },
      reclaimPolicy: "Delete",
      volumeBindingMode: "WaitForFirstConsumer",
      ...more,
    },
  ],
});
const release = (name: string, more = {}) => ({
  releases: [
    {
      namespace: "ops",
      name: "it",
      labels: {},
      info: { status: "deployed" },
      chart: { metadata: { name, version: "1.0.0" } },
      ...more,
    },
  ],
});
const ADMIN = {
  policyArn: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
  accessScope: { type: "cluster" },
};
const entry = (more = {}) => ({
  entries: [
    {
      principalArn: role("ann"),
      accessEntryArn: "arn:aws:eks:us-west-2:123456789012:access-entry/shop/role/ann",
      type: "STANDARD",
      username: "arn:aws:sts::123456789012:assumed-role/ann/{{SessionName}}",
      policies: [ADMIN],
      ...more,
    },
  ],
});
const BOTH = { cluster: { accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" } } };
const row = (arn: string, groups: string) => ({
  awsAuth: { mapRoles: `- { rolearn: "${arn}", username: bob, groups: [${groups}] }` },
});

test("a plain cluster is a short spec, which makes nothing but what runs", () => {
  const { spec, lock } = described(managed());
  expect(spec).toEqual({
    ...{
      name: "shop",
      region: "us-west-2",
      account: "123456789012",
      kubernetes: "1.35",
      imported: true,
      state: "managed",
    },
    network: { vpc: "vpc-0000000a", subnets: SUBNETS },
    controlPlane: { role: role("cluster"), securityGroups: [] },
    nodes: { web: { instanceTypes: ["m5.large"], size: 2, role: role("nodes"), launchTemplate: false } },
  });
  expect(designOf(spec, lock)).toMatchObject({ addons: [], identities: [], groups: [{ runsAs: "web" }] });
});

test.for<[string, object, object]>([
  ["a group that lags", managed({ version: "1.34" }), { nodes: { web: { kubernetes: "1.34" } } }],
  [
    "SSH",
    managed({ remoteAccess: { ec2SshKey: "ops", sourceSecurityGroups: ["sg-0000000a"] } }),
    { nodes: { web: { sshKey: "ops", sshGroups: ["sg-0000000a"] } } },
  ],
  [
    "a large group's roll",
    managed({ scalingConfig: { minSize: 1, maxSize: 20 } }),
    { nodes: { web: { rollSize: 1 } } },
  ],
  [
    "a template with the image and type",
    managed({ amiType: "CUSTOM", launchTemplate: { id: "lt-0000000a", version: "3" } }, { InstanceType: "c7g.large" }),
    {
      nodes: { web: { instanceTypes: ["c7g.large"], launchTemplate: { version: 3, sets: ["instanceType", "image"] } } },
    },
  ],
  [
    "Windows in an image of one's own, by the second row of its role",
    { ...ownImage("<powershell>"), awsAuth: { mapRoles: JSON.stringify(WINDOWS_ROWS) } },
    { nodes: { web: { image: "windows-2022", taints: [] } } },
  ],
  [
    "Windows with no taint",
    managed({ amiType: "WINDOWS_CORE_2022_x86_64", diskSize: 50 }),
    { nodes: { web: { image: "windows-2022", taints: [] } } },
  ],
  [
    "a group that Hawser made",
    managed({ nodegroupName: "a-2026", labels: { "hawser/node-group": "a" } }),
    { nodes: { a: { awsName: "a-2026" } } },
  ],
  [
    "a name from a prefix",
    managed({ nodegroupName: "web-2026123007450748630000000e" }),
    { nodes: { web: { awsName: "web-2026123007450748630000000e" } } },
  ],
  [
    "weighted spot",
    mixed([{ InstanceType: "m5.large", WeightedCapacity: "2" }], { OnDemandPercentageAboveBaseCapacity: 25 }),
    {
      nodes: {
        own: {
          instanceTypes: [{ type: "m5.large", weight: 2 }],
          spot: { onDemandPercent: 25, strategy: "lowest-price" },
        },
      },
    },
  ],
  [
    "Auto Mode",
    { cluster: { computeConfig: { enabled: true, nodePools: ["system"], nodeRoleArn: role("auto") } } },
    { autoMode: { builtInPools: ["system"], role: role("auto") } },
  ],
  ["a CNI on its node's role", addon("vpc-cni"), { addons: { "vpc-cni": { identity: false } } }],
  [
    "a CNI with a role",
    addon("vpc-cni", { serviceAccountRoleArn: role("cni") }),
    { addons: { "vpc-cni": true }, identities: { "kube-system/aws-node": { role: role("cni") } } },
  ],
  [
    "configuration in YAML",
    addon("coredns", { configurationValues: "replicaCount: 3" }),
    { addons: { coredns: { config: { replicaCount: 3 } } } },
  ],
  ["an administrator", entry(), { access: { admins: [role("ann")] } }],
  ["one with no row", { ...BOTH, ...entry() }, { access: { principals: [{ arn: role("ann"), via: "entry" }] } }],
  [
    "a row with no entry",
    { ...BOTH, ...row(role("bob"), "system:masters") },
    { access: { principals: [{ via: "aws-auth", groups: ["system:masters"] }] } },
  ],
  [
    "a class that does not encrypt",
    storageClass(),
    { storage: { fast: { type: "ebs", driver: "existing", encrypted: false, expansion: false } } },
  ],
  [
    "a controller's release",
    release("metrics-server", { config: { replicas: 2 } }),
    { charts: { "ops/it": { chart: "metrics-server", version: "1.0.0", values: { replicas: 2 } } } },
  ],
  [
    "tags",
    {
      cluster: { tags: { env: "a", Name: "n", cost: "1", "alpha.eksctl.io/x": "y", "aws:z": "z" } },
      ...managed({ tags: { env: "a", team: "w" } }),
      ...addon("coredns", { tags: { env: "a", cost: "2" } }),
    },
    {
      tags: { env: "a" },
      ignoreTags: ["alpha.eksctl.io/*", "cost"],
      controlPlane: { tags: { Name: "n" } },
      nodes: { web: { tags: { team: "w" } } },
    },
  ],
])("it says %s", ([, parts, said]) => {
  expect(described(parts)).toMatchObject({ spec: said, unowned: [] });
});

test.for<[object, string]>([
  [managed({ amiType: "AL2_x86_64" }), "amiType AL2_x86_64"],
  [managed({ status: "CREATE_FAILED" }), "CREATE_FAILED"],
  [managed({ tags: { "hawser:owner": "us-west-2/spec-0a1b2c3d" } }), "Another spec"],
  [managed({ labels: { "node-role.kubernetes.io/web": "a" } }), "A spec cannot say it"],
  [scaling({ LaunchConfigurationName: "old" }), "launch configuration"],
  [scaling({ Instances: [{ InstanceId: "i-2", LaunchTemplate: TEMPLATE }] }), "none of its instances is a node"],
  [mixed([{ InstanceRequirements: {} }]), "Overrides"],
  [addon("vendor_agent", { serviceAccountRoleArn: role("x") }), "roles that it has"],
  [entry({ type: "EC2_LINUX" }), "nodes that are in no group"],
  [{ ...BOTH, ...row(role("team/bob"), "dev") }, "matches nobody"],
  [storageClass({ parameters: { type: "gp3", tagSpecification_1: "a=b" } }), "parameters.tagSpecification_1"],
  [storageClass({ provisioner: "kubernetes.io/aws-ebs" }), "kubernetes.io/aws-ebs"],
  [release("metrics-server", { labels: { "hawser/owner": "spec-0a1b2c3d" } }), "Another spec"],
  [scaling({ Tags: [{ Key: "hawser:owner", Value: "us-west-2/spec-0a1b2c3d" }] }), "Another spec"],
  [release("web"), "--chart ops/it="],
  [{ capabilities: [{ capabilityName: "argocd", roleArn: role("ann") }], ...entry() }, "no capability"],
  [
    {
      associations: [
        {
          namespace: "a",
          serviceAccount: "b",
          associationArn: "arn:association",
          roleArn: role("x"),
          targetRoleArn: role("y"),
        },
      ],
    },
    "targetRoleArn",
  ],
])("it leaves and names case %#", ([parts, reason]) => {
  const { spec, unowned } = described(parts);
  expect(unowned).toEqual([{ subject: expect.any(String), reason: expect.stringContaining(reason) }]);
  expect([spec.nodes, spec.identities, spec.storage, spec.charts, spec.access?.principals]).toEqual(
    Array(5).fill(undefined),
  );
});

describe("it refuses", () => {
  const outdated = scaling({ Instances: [{ InstanceId: "i-1", LaunchTemplate: { ...TEMPLATE, Version: "1" } }] });
  test.for<[object, RegExp]>([
    [outdated, /roll i-1.*LaunchTemplate.*--leave nodes.own/],
    [managed({ status: "UPDATING" }), /UPDATING/],
    [{ cluster: { tags: { "hawser:cluster": "shop" } } }, /hawser release/],
  ])("case %#", ([parts, message]) => {
    expect(() => described(parts)).toThrow(message);
  });

  test("unless that part is left, by a name that it has", () => {
    expect(described(outdated, { leave: ["nodes.own"] }).unowned).toHaveLength(1);
    expect(() => described(managed(), { leave: ["nodes.wob"] })).toThrow("nodes.web");
  });

  test("a caller who lacks rights, and names them all", async () => {
    const rights = new Rights();
    const denied = () => Promise.reject(Object.assign(new Error("no"), { name: "AccessDeniedException" }));
    await Promise.all([rights.use("eks:ListAddons", denied()), rights.use("iam:GetInstanceProfile", denied())]);
    expect(() => rights.requireAll("ann")).toThrow(/eks:ListAddons\s+iam:GetInstanceProfile/);
  });
});

describe("secrets", () => {
  test.for<[object, string[]]>([
    [{ db: { password: "x" } }, ["IT_DB_PASSWORD"]],
    [{ aws: { secretKey: "x", apiToken: "y" } }, ["IT_AWS_SECRET_KEY", "IT_AWS_API_TOKEN"]],
    [{ env: [{ name: "CF_API_KEY", value: "x" }] }, ["IT_ENV_0_VALUE"]],
    [{ proxy: "http://ann:pw@proxy", tls: "-----BEGIN RSA PRIVATE KEY-----" }, ["IT_PROXY", "IT_TLS"]],
    [{ harmlessName: "in-the-secret" }, ["IT_HARMLESS_NAME"]],
    [{ existingSecret: "a", secretName: "b", tolerations: [{ key: "c" }], automountToken: true, password: "" }, []],
  ])("of %j", ([values, names]) => {
    const variables = new Map();
    withoutSecrets(values as any, { keys: ["charts", "it"], variables, secretData: ["url=in-the-secret"] });
    expect([...variables.keys()]).toEqual(names);
  });

  test("stay out of the spec, and are named", () => {
    const manifest = `kind: Secret\ndata: { a: ${btoa("s3cret-one")} }\n`;
    const { spec, variables } = described(release("external-dns", { manifest, config: { odd: "s3cret-one" } }));
    expect(JSON.stringify(spec)).not.toContain("s3cret");
    expect(variables).toEqual({ OPS_IT_ODD: "charts.ops/it.values.odd" });
  });
});

describe("the former owner", () => {
  const ownerOf = (parts: object, state?: State) => formerOwner(snapshot(parts), described(parts).parts, state);
  const resource = (type: string, arn: string, module?: string) => ({
    mode: "managed",
    type,
    name: "a",
    module,
    instances: [{ attributes: { arn } }],
  });

  test.for([
    [{ "alpha.eksctl.io/cluster-name": "shop" }, "eksctl", "deletes the cluster"],
    [{ "aws:cloudformation:stack-name": "Shop" }, "cloudformation", "in Shop. Deleting that deletes the cluster"],
    [{}, "unknown", "--state"],
  ] as const)("by the tags %j", ([tags, tool, advice]) => {
    expect(ownerOf({ cluster: { tags } })).toMatchObject({ tool, advice: expect.stringContaining(advice) });
  });

  test("by its state, of which only what is taken is removed", () => {
    const resources = [
      resource("aws_eks_cluster", "arn:cluster"),
      resource("aws_eks_node_group", "arn:web", 'module.nodes["a"].module.b'),
      resource("aws_vpc", "arn:vpc"),
      resource("aws_eks_addon", "arn:other"),
    ];
    const { advice } = ownerOf(managed(), new State(JSON.stringify({ resources })));
    expect(advice.match(/from = .*/g)).toEqual(["from = aws_eks_cluster.a", "from = module.nodes"]);
  });
});

test.for<[string, string, string, string[]]>([
  ["aws_eks_node_group", "update", "tags.hawser:owner", []],
  ["aws_eks_node_group", "update", "launch_template.version", ["change the launch_template.version of it"]],
  ["aws_eks_cluster", "update", "version", ["change the version of it"]],
  ["aws_eks_fargate_profile", "replace", "selector", ["replace it, for its selector"]],
  ["aws_eks_addon", "delete", "", ["delete it"]],
])("a take-over that would %s %s %s", ([type, action, name, told]) => {
  const details = new Map([["it", [{ name, forcesReplacement: action === "replace" }]]]);
  const changes: any = {
    aws: [{ address: "it", type, action }],
    details,
    nodeWork: { rolls: [], resizes: [] },
    kubernetes: [],
  };
  expect(disturbances(changes)).toEqual(told);
});

test("an imported self-managed group gets no template and no profile", () => {
  const declared = [...declaredIn(designOf(described(scaling()).spec)).keys()];
  expect(declared.sort()).toEqual(["aws_autoscaling_group.own", "aws_eks_access_entry.nodes", "aws_eks_cluster.this"]);
});

test("an imported file system gets no mount target and no security group", () => {
  const parameters = { provisioningMode: "efs-ap", fileSystemId: "fs-0000000a", directoryPerms: "700" };
  const { spec } = described(
    storageClass({ provisioner: "efs.csi.aws.com", parameters, volumeBindingMode: "Immediate" }),
  );
  const design = designOf(spec, { mountTargets: { "fs-0000000a": [] } });
  expect(design.storage.classes).toHaveLength(1);
  expect([...declaredIn(design).keys()]).toEqual(["aws_eks_cluster.this"]);
});

test("a Linux image is not taken for Windows because it shares a role", () => {
  const parts = { ...ownImage("#!/bin/bash"), awsAuth: { mapRoles: JSON.stringify(WINDOWS_ROWS) } };
  expect(described(parts).spec.nodes.web).not.toHaveProperty("image");
});
