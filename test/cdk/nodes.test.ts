import { Duration, Stack } from "aws-cdk-lib";
import * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as kms from "aws-cdk-lib/aws-kms";
import { describe, expect, it } from "vitest";
import { Cluster, Nodes } from "../../src/cdk/index.ts";
import { ENV, flattened, newApp, scenario, synthesize, types } from "./scenario.ts";

const GROUP = "AWS::AutoScaling::AutoScalingGroup";
const AMI = "ami-0123456789abcdef0";

/** One group of nodes in the stack Data. `props` may be a function of the scenario. */
function withNodes(props: any, clusterProps = {}, context = {}) {
  const made = scenario(clusterProps, context);
  const nodes = new Nodes(made.data, "Workers", {
    cluster: made.cluster,
    ...(typeof props === "function" ? props(made) : props),
  });
  nodes.connections.allowFrom(ec2.Peer.ipv4("192.0.2.0/24"), ec2.Port.SSH);
  const result = synthesize(made.app);
  const launch = result.properties("Data", "AWS::EC2::LaunchTemplate")[0]?.LaunchTemplateData;
  return { ...result, launch, group: result.facts().nodeGroups.items[0] };
}

const ownGroup = ({ data, cluster }) => {
  const autoScalingGroup = new autoscaling.AutoScalingGroup(data, "Own", {
    vpc: cluster.vpc,
    instanceType: new ec2.InstanceType("m6i.large"),
    machineImage: ec2.MachineImage.genericLinux({ "us-west-2": AMI }),
  });
  autoScalingGroup.addUserData("echo mine");
  return { autoScalingGroup };
};

const NO_TEMPLATE = { "@aws-cdk/aws-autoscaling:generateLaunchTemplateInsteadOfLaunchConfig": false };

describe.each([
  ["self-managed", {}, {}, {}],
  ["self-managed under aws-auth", {}, { accessMode: "aws-auth" }, {}],
  ["on Bottlerocket", { imageFamily: "bottlerocket" }, {}, {}],
  ["managed", { type: "managed" }, {}, {}],
  ["managed on the user's AMI", { type: "managed", ami: AMI }, {}, {}],
  ["behind a proxy", {}, { proxy: { url: "http://proxy.example:3128" } }, {}],
  [
    "with the user's role",
    ({ data }) => ({ role: new iam.Role(data, "Own", { assumedBy: new iam.ServicePrincipal("ec2.amazonaws.com") }) }),
    {},
    {},
  ],
  ["in the user's group", ownGroup, {}, {}],
  ["in the user's group with a launch configuration", ownGroup, {}, NO_TEMPLATE],
])("nodes that are %s", (_, props, clusterProps, context) => {
  const result = withNodes(props, clusterProps, context);
  const { cluster, roles, securityGroups, addons } = result.facts();

  it("draw no finding", () => {
    expect(result.findings()).toEqual([]);
  });

  it("carry the cluster's security group, and one of their own that takes the user's rules", () => {
    const [own, ...others] = result.group.securityGroups;
    expect(others).toEqual([cluster.clusterSecurityGroup]);
    const { ingress } = securityGroups.items.find(({ id }) => id === own);
    expect(ingress.items).toEqual([{ protocol: "tcp", ports: { from: 22, to: 22 }, peer: { cidr: "192.0.2.0/24" } }]);
  });

  it("have a role with the node policies and no more", () => {
    const { policies } = roles.items.find(({ id }) => id === result.group.role);
    expect(policies.items.map(({ name }) => name.split("/")[1]).sort()).toEqual([
      "AmazonEC2ContainerRegistryPullOnly",
      "AmazonEKSWorkerNodePolicy",
    ]);
  });

  it("start after the CNI and kube-proxy", () => {
    const awaited = addons.items.filter(({ id }) => result.group.waitsFor.items.includes(id));
    expect(awaited.map(({ name }) => name).sort()).toEqual(["kube-proxy", "vpc-cni"]);
  });
});

it("puts each required tag where it is needed, and nowhere else", () => {
  const result = withNodes({ minNodes: 0, labels: { team: "ml" }, taints: ["gpu=true:NoSchedule"] });
  const tagsOf = (stack: string, type: string) =>
    result
      .properties(stack, type)
      .map(({ Tags = [] }) => Tags.filter(({ Key }) => Key !== "Name" && !Key.startsWith("aws-cdk")));
  const [onGroup] = tagsOf("Data", GROUP);
  expect(onGroup.filter((tag) => tag.PropagateAtLaunch)).toMatchObject([
    { Key: "kubernetes.io/cluster/demo", Value: "owned" },
  ]);
  expect(Object.fromEntries(onGroup.map(({ Key, Value }) => [Key, Value]))).toMatchObject({
    "k8s.io/cluster-autoscaler/enabled": "true",
    "k8s.io/cluster-autoscaler/demo": "owned",
    "k8s.io/cluster-autoscaler/node-template/label/team": "ml",
    "k8s.io/cluster-autoscaler/node-template/taint/gpu": "true:NoSchedule",
  });
  expect([...tagsOf("Data", "AWS::EC2::SecurityGroup"), ...tagsOf("Control", "AWS::EC2::SecurityGroup")]).toEqual([
    [],
    [],
  ]);
  const onSubnets = tagsOf("Control", "AWS::EC2::Subnet").map((tags) => tags.map(({ Key }) => Key).join());
  expect(onSubnets).toEqual([
    ...Array(3).fill("kubernetes.io/role/internal-elb"),
    ...Array(3).fill("kubernetes.io/role/elb"),
  ]);
});

it("follows the instance type to its image, for types that do not exist yet too", () => {
  const { app, data, cluster } = scenario({ version: "1.35" });
  const cases = {
    "t3.large": "x86_64/standard",
    "m12gd.large": "arm64/standard",
    "g9e.xlarge": "x86_64/nvidia",
    "g5g.xlarge": "arm64/nvidia",
    "trn4.xlarge": "x86_64/neuron",
  };
  for (const type of Object.keys(cases)) new Nodes(data, type, { cluster, instanceTypes: types(type) });
  new Nodes(data, "Managed", { cluster, type: "managed", instanceTypes: types("c9g.large") });
  const result = synthesize(app);
  expect(
    result.properties("Data", "AWS::EC2::LaunchTemplate").map(({ LaunchTemplateData }) => LaunchTemplateData.ImageId),
  ).toEqual([
    ...Object.values(cases).map(
      (kind) => `resolve:ssm:/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/${kind}/recommended/image_id`,
    ),
    undefined,
  ]);
  expect(result.properties("Data", "AWS::EKS::Nodegroup")).toMatchObject([
    { AmiType: "AL2023_ARM_64_STANDARD", Version: "1.35" },
  ]);
});

it("takes one AMI, or one for each region", () => {
  expect(withNodes({ ami: { "us-west-2": AMI, "eu-west-1": "ami-0fedcba9876543210" } }).launch.ImageId).toBe(AMI);
  const app = newApp();
  const stack = new Stack(app, "Anywhere");
  new Nodes(stack, "Workers", { cluster: new Cluster(stack, "Cluster"), ami: { "us-west-2": AMI } });
  expect(Object.values(synthesize(app).template("Anywhere").Mappings)).toEqual([{ "us-west-2": { ami: AMI } }]);
});

it("passes on subnets, the key pair, spot, sizes and the rolling update", () => {
  const result = withNodes(({ data }) => ({
    vpcSubnets: { subnetType: ec2.SubnetType.PUBLIC },
    keyPair: ec2.KeyPair.fromKeyPairName(data, "Key", "ops"),
    instanceTypes: types("m5.large", "m6i.large"),
    spot: { onDemandPercent: 20 },
    minNodes: 3,
    maxNodes: 6,
    rollingUpdate: { maxBatchSize: 2, pause: Duration.minutes(5) },
  }));
  const [{ Properties, UpdatePolicy }] = result.resources("Data", GROUP);
  expect(result.launch.KeyName).toBe("ops");
  expect(JSON.stringify(Properties.VPCZoneIdentifier)).toMatch(/PublicSubnet1.*PublicSubnet3/);
  expect(Properties).toMatchObject({
    MinSize: "3",
    MaxSize: "6",
    MixedInstancesPolicy: { InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 20 } },
  });
  expect(Properties.DesiredCapacity).toBeUndefined();
  expect(UpdatePolicy.AutoScalingRollingUpdate).toMatchObject({
    MaxBatchSize: 2,
    MinInstancesInService: 3,
    // The time to join, and that of a drain.
    PauseTime: "PT20M",
  });
});

it("keeps fewer nodes in service than the group may have, as CloudFormation demands", () => {
  const [{ UpdatePolicy }] = withNodes({ minNodes: 2 }).resources("Data", GROUP);
  expect(UpdatePolicy.AutoScalingRollingUpdate.MinInstancesInService).toBe(1);
});

it("lets Auto Scaling use the disks' key", () => {
  const result = withNodes(({ data }) => ({ disk: { key: new kms.Key(data, "Key") } }));
  expect(JSON.stringify(result.properties("Data", "AWS::KMS::Key"))).toContain("AWSServiceRoleForAutoScaling");
  expect(result.group.volumeKeys).toHaveLength(1);
  expect(result.findings()).toEqual([]);
});

it("runs the commands of the user's group before the node joins, later ones too", () => {
  const made = scenario();
  const { autoScalingGroup } = ownGroup(made);
  new Nodes(made.data, "Workers", { cluster: made.cluster, autoScalingGroup });
  autoScalingGroup.addUserData("echo later");
  const [{ LaunchTemplateData }] = synthesize(made.app).properties("Data", "AWS::EC2::LaunchTemplate");
  expect(flattened(LaunchTemplateData.UserData)).toMatch(
    /^MIME-Version.*kind: NodeConfig.*#!\/bin\/bash\necho mine\necho later/s,
  );
});

it("keeps a script with its own interpreter apart from the commands of the user's group", () => {
  const made = scenario();
  const preBootstrap = "\n#!/usr/bin/python3\nprint(1)";
  new Nodes(made.data, "Workers", { cluster: made.cluster, ...ownGroup(made), preBootstrap });
  const [{ LaunchTemplateData }] = synthesize(made.app).properties("Data", "AWS::EC2::LaunchTemplate");
  expect(flattened(LaunchTemplateData.UserData)).toMatch(
    /echo mine\n--hawser-boundary\n.*\n\n#!\/usr\/bin\/python3\nprint/,
  );
});

it.each([
  ["self-managed", "self-managed", 1],
  ["self-managed", "managed", 1],
  ["managed", "self-managed", 0],
] as const)("admits a role once when %s and %s groups share it", (first, second, entries) => {
  const { app, data, cluster } = scenario();
  const role = new iam.Role(data, "Shared", { assumedBy: new iam.ServicePrincipal("ec2.amazonaws.com") });
  new Nodes(data, "A", { cluster, role, type: first });
  new Nodes(data, "B", { cluster, role, type: second });
  const result = synthesize(app);
  expect(result.properties("Data", "AWS::EKS::AccessEntry").filter(({ Type }) => Type)).toHaveLength(entries);
  expect(result.findings()).toEqual([]);
});

it("joins a cluster from aws-eks-v2, and says which service range it assumes", () => {
  const app = newApp();
  const [control, data] = ["Control", "Data"].map((id) => new Stack(app, id, { env: ENV })) as [Stack, Stack];
  const cluster = new eks.Cluster(control, "Cluster", { version: eks.KubernetesVersion.V1_35 });
  new Nodes(data, "Workers", { cluster });
  const result = synthesize(app);
  const { cluster: facts, nodeGroups } = result.facts();
  expect(nodeGroups.items[0].userData.bootstraps).toMatchObject([
    {
      clusterName: facts.name,
      endpoint: facts.endpoint,
      certificateAuthority: facts.certificateAuthority,
      serviceCidr: "172.20.0.0/16",
    },
  ]);
  expect(nodeGroups.items[0].image.version).toBe("1.35");
  expect(result.warnings()).toEqual(["service-cidr"]);
  expect(result.findings()).toEqual([]);
});
