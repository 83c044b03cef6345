import type { Statement } from "../../iam/policy.ts";
import { resourceTagContext } from "../../iam/request.ts";
import type { AutoscalerInstall } from "../autoscaler.ts";
import { AUTOSCALER_REPOSITORY, autoscalerHelmValues, autoscalerImage, autoscalerObjects } from "../autoscaler.ts";
import { mirrored } from "../mirror.ts";
import { actions, allow, arns, type PresetScope } from "../presets/scope.ts";
import { PROXY_CONFIG_MAP } from "../proxy.ts";
import { toYaml } from "../yaml.ts";
import { type ArnOf, type Call, type CallScope, may, needs } from "./calls.ts";
import type { ControllerWithPreset } from "./controller.ts";
import type { InstallScope } from "./installation.ts";

export const clusterAutoscaler: ControllerWithPreset<"cluster-autoscaler"> = {
  name: "cluster-autoscaler",
  workload: { name: "cluster-autoscaler", namespace: "kube-system", program: /^cluster-autoscaler(-a..64)?$/ },
  services: ["autoscaling", "ec2"],
  calls,
  preset: { statements, eksctl: ["autoScaler"] },
  install: {
    key: "autoscaler",
    source: (scope) =>
      scope.settings.install === false
        ? undefined
        : { kind: "objects", objects: autoscalerObjects(installOf(scope)), own: true },
    takesProxyMap: true,
    handOver: (scope) => {
      const values = toYaml(autoscalerHelmValues(installOf(scope)))
        .trimEnd()
        .replace(/^/gm, "  ");
      return `Install the upstream cluster-autoscaler chart in ${scope.namespace} with these Helm values:\n${values}`;
    },
  },
};

function installOf({
  settings,
  clusterName,
  region,
  namespace,
  kubernetes,
  proxy,
  mirror,
}: InstallScope): AutoscalerInstall {
  const image = autoscalerImage(kubernetes, settings.image ?? (mirror && mirrored(mirror, AUTOSCALER_REPOSITORY)));
  return { clusterName, region, namespace, image, flags: settings.flags, proxyConfigMap: proxy && PROXY_CONFIG_MAP };
}

function calls(arn: ArnOf, { clusterName, groupTags }: CallScope): Call[] {
  const tags = groupTags ?? {
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${clusterName}`]: "owned",
    [`kubernetes.io/cluster/${clusterName}`]: "owned",
    "eks:cluster-name": clusterName,
  };
  const group = arn("autoscaling", "autoScalingGroup:");
  return [
    ...needs("autoscaling", "DescribeAutoScalingGroups"),
    ...may("autoscaling", "DescribeLaunchConfigurations DescribeScalingActivities"),
    ...needs("ec2", "DescribeLaunchTemplateVersions DescribeInstanceTypes"),
    ...may("ec2", "DescribeImages GetInstanceTypesFromInstanceRequirements"),
    ...may("eks", "DescribeNodegroup", arn("eks", `nodegroup/${clusterName}/`)),
    ...needs(
      "autoscaling",
      "SetDesiredCapacity TerminateInstanceInAutoScalingGroup",
      group,
      resourceTagContext("autoscaling", tags),
    ),
  ];
}

function statements(scope: PresetScope): Statement[] {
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
