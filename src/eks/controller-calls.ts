import { hidden } from "../iam/hidden.ts";
import { type Context, type Request, requestTagContext, resourceTagContext } from "../iam/request.ts";

// The calls that each component's upstream makes. Roles are judged by these, never by Hawser's presets.

export interface Call extends Request {
  /** Only a feature that many never use needs it. */
  readonly optional: boolean;
}

export interface CallScope {
  readonly partition: string;
  readonly region: string;
  readonly account: string;
  readonly clusterName: string;
  /** The tags of a group that the autoscaler scales. @default those that EKS gives a managed group */
  readonly groupTags?: Readonly<Record<string, string>>;
}

export type CallingComponent = keyof typeof CALLS;

export function callsOf(component: CallingComponent, scope: CallScope): Call[] {
  const arn = (service: string, kind: string, account = scope.account): string =>
    `arn:${scope.partition}:${service}:${service === "route53" ? "" : scope.region}:${account}:${kind}${hidden()}`;
  return CALLS[component](arn, scope).map((call) => ({
    ...call,
    context: { "aws:RequestedRegion": scope.region, ...call.context },
  }));
}

type ArnOf = (service: string, kind: string, account?: string) => string;

function needs(service: string, names: string, resource = "*", context: Context = {}): Call[] {
  return names.split(" ").map((name) => ({ action: `${service}:${name}`, resource, context, optional: false }));
}

function may(...call: Parameters<typeof needs>): Call[] {
  return needs(...call).map((one) => ({ ...one, optional: true }));
}

/** Upstream's policies test a new resource's tags as either the request's or the resource's. */
function creating(service: string, tags: Readonly<Record<string, string>>, action?: string): Context {
  return {
    ...requestTagContext(tags),
    ...(action && { ...resourceTagContext(service, tags), [`${service}:CreateAction`]: action }),
  };
}

function cniCalls(arn: ArnOf): Call[] {
  return [
    ...needs("ec2", "DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces"),
    ...may("ec2", "DescribeSubnets DescribeSecurityGroups DescribeTags"),
    ...needs("ec2", "CreateTags", arn("ec2", "network-interface/eni-")),
  ];
}

function efsCalls(arn: ArnOf): Call[] {
  const efs = "elasticfilesystem";
  const tags = { "efs.csi.aws.com/cluster": "true" };
  const fileSystem = arn(efs, "file-system/fs-");
  return [
    ...needs(efs, "DescribeAccessPoints DescribeFileSystems", fileSystem),
    ...may(efs, "DescribeMountTargets", fileSystem),
    ...may("ec2", "DescribeAvailabilityZones"),
    ...needs(efs, "CreateAccessPoint", fileSystem, creating(efs, tags)),
    ...needs(efs, "TagResource", fileSystem, creating(efs, tags, "CreateAccessPoint")),
    ...needs(efs, "DeleteAccessPoint", arn(efs, "access-point/fsap-"), resourceTagContext(efs, tags)),
  ];
}

function ebsCalls(arn: ArnOf, { clusterName }: CallScope): Call[] {
  const tags = {
    "ebs.csi.aws.com/cluster": "true",
    "ebs.csi.aws.com/cluster-name": clusterName,
    CSIVolumeName: "pvc-1",
    [`kubernetes.io/cluster/${clusterName}`]: "owned",
  };
  const [volume, snapshot, owned] = [
    arn("ec2", "volume/vol-"),
    arn("ec2", "snapshot/snap-", ""),
    resourceTagContext("ec2", tags),
  ];
  return [
    ...needs("ec2", "DescribeAvailabilityZones DescribeInstances DescribeVolumes"),
    ...may("ec2", "DescribeSnapshots DescribeVolumesModifications"),
    ...needs("ec2", "CreateVolume", volume, creating("ec2", tags)),
    ...needs("ec2", "CreateTags", volume, creating("ec2", tags, "CreateVolume")),
    ...needs("ec2", "AttachVolume DetachVolume DeleteVolume", volume, owned),
    ...needs("ec2", "AttachVolume DetachVolume", arn("ec2", "instance/i-")),
    ...may("ec2", "ModifyVolume CreateSnapshot", volume, owned),
    ...may("ec2", "DeleteSnapshot", snapshot, owned),
  ];
}

function autoscalerCalls(arn: ArnOf, { clusterName, groupTags }: CallScope): Call[] {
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

function loadBalancerCalls(arn: ArnOf, { clusterName }: CallScope): Call[] {
  const elb = "elasticloadbalancing";
  const tags = { "elbv2.k8s.aws/cluster": clusterName };
  const [balancer, targets] = [arn(elb, "loadbalancer/app/k8s/"), arn(elb, "targetgroup/k8s/")];
  const group = arn("ec2", "security-group/sg-");
  const owned = resourceTagContext(elb, tags);
  return [
    ...needs(
      "ec2",
      "DescribeAvailabilityZones DescribeInstances DescribeNetworkInterfaces DescribeSecurityGroups DescribeSubnets DescribeVpcs",
    ),
    ...needs(elb, "DescribeLoadBalancers DescribeLoadBalancerAttributes DescribeListeners DescribeRules DescribeTags"),
    ...needs(elb, "DescribeTargetGroups DescribeTargetGroupAttributes DescribeTargetHealth"),
    ...may(elb, "DescribeListenerAttributes DescribeListenerCertificates"),
    ...may("acm", "ListCertificates"),
    ...needs("ec2", "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress", group),
    ...needs("ec2", "CreateSecurityGroup", group, creating("ec2", tags)),
    ...needs("ec2", "CreateTags", group, creating("ec2", tags, "CreateSecurityGroup")),
    ...needs("ec2", "DeleteSecurityGroup", group, resourceTagContext("ec2", tags)),
    ...needs(elb, "CreateLoadBalancer", balancer, creating(elb, tags)),
    ...needs(elb, "CreateTargetGroup", targets, creating(elb, tags)),
    ...needs(elb, "AddTags", balancer, { ...creating(elb, tags), [`${elb}:CreateAction`]: "CreateLoadBalancer" }),
    ...needs(elb, "CreateListener ModifyLoadBalancerAttributes DeleteLoadBalancer", balancer, owned),
    ...needs(elb, "RegisterTargets DeregisterTargets ModifyTargetGroupAttributes DeleteTargetGroup", targets, owned),
    ...needs(elb, "CreateRule ModifyListener DeleteListener", arn(elb, "listener/app/k8s/"), owned),
  ];
}

const CALLS = {
  "vpc-cni": (arn: ArnOf): Call[] => [
    ...cniCalls(arn),
    ...needs(
      "ec2",
      "AssignPrivateIpAddresses UnassignPrivateIpAddresses ModifyNetworkInterfaceAttribute",
      arn("ec2", "network-interface/eni-"),
    ),
    ...needs(
      "ec2",
      "CreateNetworkInterface AttachNetworkInterface DetachNetworkInterface DeleteNetworkInterface",
      arn("ec2", "network-interface/eni-"),
    ),
  ],
  "vpc-cni-ipv6": (arn: ArnOf): Call[] => [
    ...cniCalls(arn),
    ...needs("ec2", "AssignIpv6Addresses", arn("ec2", "network-interface/eni-")),
  ],
  "efs-csi": efsCalls,
  "ebs-csi": ebsCalls,
  "cluster-autoscaler": autoscalerCalls,
  "load-balancer-controller": loadBalancerCalls,
  "external-dns": (arn: ArnOf): Call[] => [
    ...needs("route53", "ListHostedZones"),
    ...needs("route53", "ListResourceRecordSets ChangeResourceRecordSets", arn("route53", "hostedzone/", "")),
    ...may("route53", "ListTagsForResources", arn("route53", "hostedzone/", "")),
  ],
  "cert-manager": (arn: ArnOf): Call[] => [
    ...may("route53", "ListHostedZonesByName"),
    ...needs("route53", "GetChange", arn("route53", "change/", "")),
    ...needs("route53", "ChangeResourceRecordSets", arn("route53", "hostedzone/", ""), {
      "route53:ChangeResourceRecordSetsRecordTypes": ["TXT"],
    }),
  ],
  "external-secrets": (arn: ArnOf, { region }: CallScope): Call[] => [
    ...may(
      "secretsmanager",
      "GetSecretValue DescribeSecret GetResourcePolicy ListSecretVersionIds",
      arn("secretsmanager", "secret:"),
    ),
    ...may("secretsmanager", "ListSecrets BatchGetSecretValue"),
    ...may("ssm", "GetParameter GetParameters GetParametersByPath", arn("ssm", "parameter/")),
    ...may("kms", "Decrypt", arn("kms", "key/"), { "kms:ViaService": `secretsmanager.${region}.amazonaws.com` }),
  ],
  /** The node's role, for the Pod Identity agent. */
  "pod-identity-agent": (arn: ArnOf, { clusterName }: CallScope): Call[] =>
    needs("eks-auth", "AssumeRoleForPodIdentity", arn("eks", "cluster/").replace(hidden(), clusterName)),
  "node-role": (arn: ArnOf): Call[] => [
    ...needs("ec2", "DescribeInstances"),
    ...needs("ecr", "GetAuthorizationToken"),
    ...needs("ecr", "BatchGetImage GetDownloadUrlForLayer", arn("ecr", "repository/", hidden())),
  ],
  "cluster-role": (): Call[] => [
    ...needs("ec2", "DescribeInstances"),
    ...may("ec2", "DescribeAvailabilityZones DescribeSecurityGroups DescribeSubnets DescribeRouteTables DescribeVpcs"),
  ],
} as const satisfies Record<string, (arn: ArnOf, scope: CallScope) => Call[]>;
