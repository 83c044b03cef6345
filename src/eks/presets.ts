import type { Statement } from "../iam/policy.ts";
import { certManager, externalDns } from "./presets/dns.ts";
import { loadBalancerController } from "./presets/load-balancer.ts";
import { actions, allow, arns, type PresetScope } from "./presets/scope.ts";
import { externalSecrets } from "./presets/secrets.ts";
import { ebsCsi, efsCsi } from "./presets/storage.ts";

export const PRESET_NAMES = [
  "vpc-cni",
  "efs-csi",
  "ebs-csi",
  "cluster-autoscaler",
  "load-balancer-controller",
  "external-dns",
  "cert-manager",
  "external-secrets",
] as const;

export type PresetName = (typeof PRESET_NAMES)[number];

const PRESETS: Readonly<Record<PresetName, (scope: PresetScope) => Statement[]>> = {
  "vpc-cni": vpcCni,
  "efs-csi": efsCsi,
  "ebs-csi": ebsCsi,
  "cluster-autoscaler": clusterAutoscaler,
  "load-balancer-controller": loadBalancerController,
  "external-dns": externalDns,
  "cert-manager": certManager,
  "external-secrets": externalSecrets,
};

export function presetStatements(name: PresetName, scope: PresetScope): Statement[] {
  return PRESETS[name](scope);
}

/** A node's first interface is not the CNI's own, and a shared subnet is another account's, so only the region narrows it. */
function vpcCni(scope: PresetScope): Statement[] {
  const reads = ["Instances", "InstanceTypes", "NetworkInterfaces", "SecurityGroups", "Subnets", "Tags"].map(
    (name) => `Describe${name}`,
  );
  const interfaces = ["Attach", "Create", "Delete", "Detach"].map((verb) => `${verb}NetworkInterface`);
  const changes = [
    "AssignPrivateIpAddresses",
    "UnassignPrivateIpAddresses",
    "ModifyNetworkInterfaceAttribute",
    ...interfaces,
  ];
  return [
    allow(actions("ec2", ...reads)),
    allow(actions("ec2", ...changes), arns({ ...scope, account: "*" }, "ec2", "*")),
    allow("ec2:CreateTags", arns(scope, "ec2", "network-interface/*")),
  ];
}

function clusterAutoscaler(scope: PresetScope): Statement[] {
  const reads = ["AutoScalingGroups", "AutoScalingInstances", "LaunchConfigurations", "ScalingActivities", "Tags"];
  return [
    allow([
      ...actions("autoscaling", ...reads.map((name) => `Describe${name}`)),
      ...actions(
        "ec2",
        "DescribeImages",
        "DescribeInstanceTypes",
        "DescribeLaunchTemplateVersions",
        "GetInstanceTypesFromInstanceRequirements",
      ),
    ]),
    allow("eks:DescribeNodegroup", arns(scope, "eks", `nodegroup/${scope.clusterName}/*`)),
    // Any value will do: the autoscaler discovers a group by this key alone, and must be able to scale what it finds.
    allow(actions("autoscaling", "SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup"), "*", {
      Null: { [`aws:ResourceTag/k8s.io/cluster-autoscaler/${scope.clusterName}`]: "false" },
    }),
  ];
}
