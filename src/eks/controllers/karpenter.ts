import { hidden } from "../../iam/hidden.ts";
import type { Condition, Statement } from "../../iam/policy.ts";
import { resourceTagContext } from "../../iam/request.ts";
import type { JsonObject } from "../../values/json.ts";
import { POOL_LABEL } from "../labels.ts";
import type { PresetScope } from "../presets/scope.ts";
import { actions, allow, arns } from "../presets/scope.ts";
import type { ArnOf, Call, CallScope } from "./calls.ts";
import { creating, may, needs } from "./calls.ts";
import type { ControllerWithPreset } from "./controller.ts";
import { section } from "./controller.ts";
import { volumeKeyUse } from "./ebs-csi.ts";
import type { InstallScope } from "./installation.ts";
import type { UpstreamChart } from "./upstream-chart.ts";
import { releaseOf } from "./upstream-chart.ts";

const NAME = "karpenter";

const CHART: UpstreamChart = {
  name: NAME,
  repository: "oci://public.ecr.aws/karpenter",
  // Its rights grow with its versions, so `statements` moves with this.
  versions: [[30, "1.14.1"]],
  images: { "controller.image": "public.ecr.aws/karpenter/controller" },
  variables: { key: "controller.env", as: "list" },
};

export const karpenter: ControllerWithPreset<"karpenter"> = {
  name: NAME,
  workload: { name: NAME, namespace: "kube-system", program: /^karpenter$/ },
  layout: {
    chart: NAME,
    variables: [],
    moreVariables: variablesOfChart,
  },
  // It asks EKS for the service range, and SSM for images.
  services: ["ec2", "eks", "sqs", "ssm"],
  calls,
  preset: { statements, needsKey: true },
  install: {
    key: "karpenter",
    // A CRD that went with its release would take every pool with it, and leave their instances running.
    upstream: {
      ...CHART,
      crds: { name: "karpenter-crd", values: { additionalAnnotations: { "helm.sh/resource-policy": "keep" } } },
    },
    source: (scope) => releaseOf(CHART, scope, values(scope), { AWS_REGION: scope.region }),
    followUp: ({ karpenter }) => (karpenter?.pools.length ? { name: "pools", objects: karpenter.pools } : undefined),
    turn: "nodes",
    finalizers: /^karpenter\.(sh|k8s\.aws)\//,
  },
};

function values({ clusterName, hasInternet, karpenter }: InstallScope): JsonObject {
  return {
    // Two replicas never share a node, and neither runs on one of its own.
    replicas: karpenter?.hasRoomForTwo ? 2 : 1,
    // It needs no name of the cluster's, and CoreDNS may be waiting for one of its nodes.
    dnsPolicy: "Default",
    controller: { resources: { requests: { cpu: "500m", memory: "1Gi" } } },
    settings: {
      clusterName,
      interruptionQueue: karpenter?.queue,
      // It then does without the price list and IAM, which have no endpoint in the region.
      ...(!hasInternet && { isolatedVPC: true }),
      ...(hasInternet && karpenter?.followsZonalShift && { enableZonalShift: true }),
    },
  };
}

function variablesOfChart(values: JsonObject): JsonObject {
  const { clusterName, interruptionQueue, isolatedVPC } = section(values, "settings");
  const { env } = section(values, "controller");
  return {
    ...(clusterName !== undefined && { CLUSTER_NAME: clusterName }),
    ...(interruptionQueue !== undefined && { INTERRUPTION_QUEUE: interruptionQueue }),
    ...(isolatedVPC !== undefined && { ISOLATED_VPC: String(isolatedVPC) }),
    ...Object.fromEntries((Array.isArray(env) ? env : []).map((one) => [one?.name, one?.value])),
  };
}

const READS = [
  "Images",
  "Instances",
  "InstanceTypeOfferings",
  "InstanceTypes",
  "LaunchTemplates",
  "SecurityGroups",
  "Subnets",
];
const RARER_READS = ["CapacityReservations", "InstanceStatus", "PlacementGroups", "SpotPriceHistory"];

function describing(names: readonly string[]): string[] {
  return names.map((name) => `Describe${name}`);
}

/** Passing a node's role and reading the queue are judged with the pools, which tell their names. */
function calls(arn: ArnOf, { clusterName }: CallScope): Call[] {
  const tags = {
    [`kubernetes.io/cluster/${clusterName}`]: "owned",
    "eks:eks-cluster-name": clusterName,
    [POOL_LABEL]: "default",
    "karpenter.k8s.aws/ec2nodeclass": "default",
  };
  const [instance, template] = [arn("ec2", "instance/i-"), arn("ec2", "launch-template/lt-")];
  const owned = resourceTagContext("ec2", tags);
  return [
    ...needs("ec2", describing(READS).join(" ")),
    ...may("ec2", "DescribeSpotPriceHistory"),
    ...may("pricing", "GetProducts"),
    ...needs("ssm", "GetParameter", arn("ssm", "parameter/aws/service/", "")),
    ...needs("eks", "DescribeCluster", arn("eks", "cluster/").replace(hidden(), clusterName)),
    ...needs("ec2", "CreateLaunchTemplate", template, creating("ec2", tags)),
    ...needs("ec2", "CreateFleet RunInstances", instance, creating("ec2", tags)),
    ...needs("ec2", "CreateFleet RunInstances", template, owned),
    ...needs("ec2", "CreateTags", instance, creating("ec2", tags, "CreateFleet")),
    ...needs("ec2", "TerminateInstances", instance, owned),
    ...needs("ec2", "DeleteLaunchTemplate", template, owned),
  ];
}

/** It may launch only with this cluster's tags, and end only what has them. It makes no instance profile. */
function statements(scope: PresetScope): Statement[] {
  const { clusterName, region, karpenter } = scope;
  const marked = (key: string, more: Condition[string] = {}): Condition => ({
    StringEquals: { [`${key}/kubernetes.io/cluster/${clusterName}`]: "owned", ...more },
    StringLike: { [`${key}/${POOL_LABEL}`]: "*" },
  });
  const named = { "aws:RequestTag/eks:eks-cluster-name": clusterName };
  // A subnet or a reservation may be shared by another account, and an image's ARN names none.
  const ec2 = (...kinds: string[]): string[] =>
    arns({ ...scope, account: "*" }, "ec2", ...kinds.map((kind) => `${kind}/*`));
  const made = ec2("fleet", "instance", "volume", "network-interface", "launch-template", "spot-instances-request");
  const launches = actions("ec2", "CreateFleet", "RunInstances");
  const cluster = arns(scope, "eks", `cluster/${clusterName}`);
  return [
    allow(actions("ec2", ...describing([...READS, ...RARER_READS])), "*", {
      StringEquals: { "aws:RequestedRegion": region },
    }),
    allow(launches, [
      ...arns({ ...scope, account: "" }, "ec2", "image/*", "snapshot/*"),
      ...ec2("security-group", "subnet", "capacity-reservation", "placement-group"),
    ]),
    allow(launches, ec2("launch-template"), marked("aws:ResourceTag")),
    allow([...launches, "ec2:CreateLaunchTemplate"], made, marked("aws:RequestTag", named)),
    allow(
      "ec2:CreateTags",
      made,
      marked("aws:RequestTag", {
        ...named,
        "ec2:CreateAction": ["CreateFleet", "CreateLaunchTemplate", "RunInstances"],
      }),
    ),
    allow("ec2:CreateTags", ec2("instance"), {
      ...marked("aws:ResourceTag"),
      StringEqualsIfExists: named,
      "ForAllValues:StringEquals": { "aws:TagKeys": ["eks:eks-cluster-name", "karpenter.sh/nodeclaim", "Name"] },
    }),
    allow(
      actions("ec2", "DeleteLaunchTemplate", "TerminateInstances"),
      ec2("instance", "launch-template"),
      marked("aws:ResourceTag"),
    ),
    allow(["iam:GetInstanceProfile", "iam:ListInstanceProfiles", "pricing:GetProducts"]),
    allow("ssm:GetParameter", arns({ ...scope, account: "" }, "ssm", "parameter/aws/service/*")),
    allow("eks:DescribeCluster", cluster),
    allow("arc-zonal-shift:GetManagedResource", "*", {
      StringEquals: { "arc-zonal-shift:ResourceIdentifier": cluster },
    }),
    ...(karpenter ? ownThings(scope, karpenter) : []),
    // No service-linked role stands between it and EC2, as there does for a group.
    ...volumeKeyUse(scope.keys ?? []),
  ];
}

function ownThings(scope: PresetScope, { nodeRoles, queue }: NonNullable<PresetScope["karpenter"]>): Statement[] {
  const toEc2 = { StringEquals: { "iam:PassedToService": ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"] } };
  return [
    allow("iam:PassRole", nodeRoles, toEc2),
    allow(actions("sqs", "DeleteMessage", "GetQueueUrl", "ReceiveMessage"), arns(scope, "sqs", queue)),
  ];
}
