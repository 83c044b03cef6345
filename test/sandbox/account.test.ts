import { describe, expect, test } from "vitest";
import { publicImages } from "../../src/sandbox/account/images.ts";
import { connects, reachesIpv6Internet } from "../../src/sandbox/account/network.ts";
import { obstacleTo } from "../../src/sandbox/account/obstacles.ts";
import { insightsFor } from "../../src/sandbox/eks/insights.ts";
import { actionsOf } from "../../src/sandbox/gateway/actions.ts";

const region = "us-west-2";
const version = {
  ...{ number: 1, imageId: "ami-1", userData: "", groupIds: ["sg-1"], profile: "nodes", kmsKeys: [], diskSizes: {} },
  ...{ isSpot: false, tags: { "network-interface": { pool: "a" } } },
};
const view = {
  principals: [],
  instanceProfiles: ["arn:aws:iam::123456789012:instance-profile/nodes"],
  profileRoles: { "arn:aws:iam::123456789012:instance-profile/nodes": "arn:aws:iam::123456789012:role/nodes" },
  regions: {
    [region]: {
      instances: {},
      securityGroups: { "sg-1": {} },
      images: { "ami-1": { family: "windows", arch: "x86_64" } },
      templates: { "lt-1": { name: "pool", defaultVersion: 1, versions: [version] } },
    },
  },
} as never;

describe("the rights that a call needs", () => {
  const world = { clusters: [], moto: { ask: async (_name: string, { id }: { id: string }) => ({ of: id }) } } as never;
  const needs = async (service: string, action: string, input: object) =>
    (await actionsOf(world, view, { service, action, region, input } as never)).map(
      ({ action, resource = "*", context = {} }) =>
        [action, resource.replace(/^(.*?:){5}/, ""), context["aws:RequestTag/pool"] ?? context["aws:ResourceTag/of"]]
          .join(" ")
          .trim(),
    );

  test("a fleet is judged on all that it uses and makes, each with its own tags", async () => {
    const found = await needs("ec2", "CreateFleet", {
      "LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName": "pool",
      "LaunchTemplateConfigs.1.Overrides.1.SubnetId": "subnet-1",
      "TargetCapacitySpecification.DefaultTargetCapacityType": "spot",
      "TagSpecification.1.ResourceType": "instance",
      "TagSpecification.1.Tag.1.Key": "pool",
      "TagSpecification.1.Tag.1.Value": "b",
    });
    expect(found).toEqual(
      expect.arrayContaining([
        "ec2:CreateFleet launch-template/lt-1 lt-1",
        "ec2:CreateFleet fleet/*",
        "ec2:RunInstances subnet/subnet-1 subnet-1",
        "ec2:RunInstances security-group/sg-1 sg-1",
        "ec2:RunInstances instance/* b",
        "ec2:RunInstances network-interface/* a",
        "ec2:RunInstances spot-instances-request/*",
        "ec2:CreateTags instance/* b",
        "iam:PassRole role/nodes",
      ]),
    );
  });

  test.each([
    ["ec2", "TerminateInstances", { "InstanceId.1": "i-1" }, ["ec2:TerminateInstances instance/i-1 i-1"]],
    [
      "ec2",
      "DeleteLaunchTemplate",
      { LaunchTemplateName: "pool" },
      ["ec2:DeleteLaunchTemplate launch-template/lt-1 lt-1"],
    ],
    ["sqs", "ReceiveMessage", { QueueUrl: "http://127.0.0.1/123456789012/q" }, ["sqs:ReceiveMessage q"]],
    ["sqs", "CreateQueue", { QueueName: "q", tags: { pool: "a" } }, ["sqs:CreateQueue q a", "sqs:TagQueue q a"]],
    [
      "events",
      "PutRule",
      { Name: "r", Tags: [{ Key: "pool", Value: "a" }] },
      ["events:PutRule rule/r a", "events:TagResource rule/r a"],
    ],
    ["ssm", "CreateActivation", { IamRole: "hosts" }, ["ssm:CreateActivation *", "iam:PassRole role/hosts"]],
    [
      "eks",
      "DeleteFargateProfile",
      { clusterName: "c", fargateProfileName: "p" },
      ["eks:DeleteFargateProfile fargateprofile/c/p/id"],
    ],
    [
      "eks",
      "UpdateClusterConfig",
      { clusterName: "c", computeConfig: { nodeRoleArn: "r" } },
      ["eks:UpdateClusterConfig cluster/c", "iam:PassRole r"],
    ],
  ])("%s:%s", async (service, action, input, expected) => {
    expect(await needs(service, action, input)).toEqual(expected);
  });
});

test.each([
  [{}, undefined],
  [{ diskSizes: { "/dev/sda1": 20 } }, "InvalidBlockDeviceMapping"],
  [{ imageId: "ami-2" }, "InvalidAMIID.NotFound"],
  [{ profile: "gone" }, "InvalidParameterValue"],
  [{ groupIds: ["sg-2"] }, "InvalidGroup.NotFound"],
])("a launch with %j meets %s", (change, code) => {
  const hardware = { architectures: ["x86_64"] } as never;
  expect(obstacleTo(view, region, { template: { ...version, ...change }, hardware })?.code).toBe(code);
});

test("rules and routes of one family do nothing for the other", () => {
  const host = { address: "10.0.0.1", ipv6Address: "2600::1", groupIds: ["g"], subnetId: "s" };
  const networkOf = (cidr: string, ipv6Route?: string) => {
    const rules = [{ protocol: "-1", cidr }];
    return { securityGroups: { g: { ingress: rules, egress: rules } }, subnets: { s: { ipv6Route } } } as never;
  };
  const open = (cidr: string) =>
    (["ipv4", "ipv6"] as const).filter((family) => connects(networkOf(cidr), host, host, 443, family));
  expect([open("0.0.0.0/0"), open("::/0")]).toEqual([["ipv4"], ["ipv6"]]);
  const ways = [networkOf("::/0", "egress-only"), networkOf("::/0"), networkOf("0.0.0.0/0", "egress-only")];
  expect(ways.map((network) => reachesIpv6Internet(network, host as never))).toEqual([true, false, false]);
});

test.each([
  ["ami-windows-latest/Windows_Server-2022-English-Core-EKS_Optimized-1.36", "WINDOWS_CORE_2022_x86_64"],
  ["ami-windows-latest/Windows_Server-2025-English-Full-EKS_Optimized-1.35", "WINDOWS_FULL_2025_x86_64"],
  ["ami-windows-latest/Windows_Server-2025-English-Full-EKS_Optimized-1.34", undefined],
  ["bottlerocket/aws-k8s-1.36/arm64/1.62.0", "BOTTLEROCKET_ARM_64"],
  [
    "eks/optimized-ami/1.36/amazon-linux-2023/x86_64/standard/amazon-eks-node-al2023-x86_64-standard-1.36-v20261210",
    "AL2023_x86_64_STANDARD",
  ],
])("the parameter %s names %s", (path, amiType) => {
  const image = publicImages(region).find(({ id, parameters }) => parameters[`/aws/service/${path}/image_id`] === id);
  expect(image?.amiType).toBe(amiType);
});

test.each([
  ["v1.36.0", "v1.36.0-eksbuild.1", ["PASSING", "PASSING", "PASSING"]],
  ["v1.35.0", "v1.35.0-eksbuild.1", ["WARNING", "WARNING", "ERROR"]],
  ["v1.33.0", "v1.36.0-eksbuild.1", ["ERROR", "PASSING", "PASSING"]],
])("insights on 1.36 with kubelet %s and kube-proxy %s", (kubelet, proxy, statuses) => {
  const running = {
    version: "1.36",
    kubelets: [{ name: "n", version: kubelet }],
    addons: [{ name: "kube-proxy", version: proxy }],
  };
  expect(insightsFor(running).map(({ insightStatus }) => insightStatus?.status)).toEqual(statuses);
});

test("a launch does not take another partition's instance profile of the same name", () => {
  const launch = { template: version, hardware: { architectures: ["x86_64"] } };
  const elsewhere = { ...view, instanceProfiles: ["arn:aws-cn:iam::123456789012:instance-profile/nodes"] };
  expect(obstacleTo(view as any, region, launch as any)).toBeUndefined();
  expect(obstacleTo(elsewhere as any, region, launch as any)?.message).toContain("Invalid IAM Instance Profile");
});
