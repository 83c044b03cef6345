import type { Statement } from "../../iam/policy.ts";
import { resourceTagContext } from "../../iam/request.ts";
import type { JsonObject } from "../../values/json.ts";
import type { KubeObject } from "../../values/wanted-state.ts";
import { actions, allow, arns, type PresetScope } from "../presets/scope.ts";
import { type ArnOf, type Call, type CallScope, creating, may, needs } from "./calls.ts";
import { type ControllerWithPreset, section } from "./controller.ts";
import type { InstallScope } from "./installation.ts";
import { hasFinalizer } from "./installation.ts";
import type { UpstreamChart } from "./upstream-chart.ts";
import { releaseOf } from "./upstream-chart.ts";

const NAME = "aws-load-balancer-controller";

const CHART: UpstreamChart = {
  name: NAME,
  repository: "https://aws.github.io/eks-charts",
  versions: [[22, "3.5.0"]],
  images: { image: "public.ecr.aws/eks/aws-load-balancer-controller" },
  nodeSelector: "nodeSelector",
  variables: { key: "env", as: "map" },
  onHostNetwork: { hostNetwork: true, metricsBindAddr: ":10263" },
};

const FINALIZERS = /^((group\.)?ingress|service|elbv2|gateway)\.k8s\.aws\//;

export const loadBalancerController: ControllerWithPreset<"load-balancer-controller"> = {
  name: "load-balancer-controller",
  workload: { name: NAME, namespace: "kube-system", program: /^aws-load-balancer-controller$/ },
  layout: {
    chart: NAME,
    variables: ["env"],
    flags: (values) => ({
      "aws-vpc-id": values.vpcId,
      "aws-region": values.region,
      "aws-vpc-tags": Object.keys(section(values, "vpcTags"))[0],
    }),
    webhookPort: (values) => values.webhookBindPort ?? 9443,
  },
  services: ["elasticloadbalancing", "ec2"],
  calls,
  preset: { statements, eksctl: ["awsLoadBalancerController", "albIngress"] },
  install: {
    key: "loadBalancer",
    upstream: CHART,
    source: (scope) => releaseOf(CHART, scope, values(scope)),
    turn: "webhooks",
    serves: [
      { apiVersion: "networking.k8s.io/v1", kind: "Ingress" },
      { apiVersion: "v1", kind: "Service" },
      { apiVersion: "gateway.networking.k8s.io/v1", kind: "Gateway" },
    ].map((served) => ({ ...served, when: (object: KubeObject) => hasFinalizer(object, FINALIZERS) })),
    finalizers: FINALIZERS,
    ownLabel: /\.k8s\.aws[\w.]*\/stack/,
  },
};

function values({ clusterName, region, vpcId, hasInternet, hasVpcAddresses, isIpv6 }: InstallScope): JsonObject {
  return {
    clusterName,
    // It would ask instance metadata for these two, which pods cannot reach.
    region,
    vpcId,
    // Otherwise each upgrade makes a new authority, while the pods go on with the old certificate.
    keepTLSSecret: true,
    // With `instance`, an Ingress works only for Services of the type NodePort.
    defaultTargetType: hasVpcAddresses ? "ip" : "instance",
    // Only such a balancer can have pods with IPv6 addresses as its targets.
    ...(isIpv6 && { ingressClassParams: { spec: { ipAddressType: "dualstack" } } }),
    ...(!hasInternet && { enableShield: false, enableWaf: false, enableWafv2: false }),
  };
}

function calls(arn: ArnOf, { clusterName }: CallScope): Call[] {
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

const ELB = "elasticloadbalancing";
const TAG = "elbv2.k8s.aws/cluster";

const EC2_READS = [
  "AccountAttributes",
  "Addresses",
  "AvailabilityZones",
  "CoipPools",
  "Instances",
  "InternetGateways",
  "IpamPools",
  "NetworkInterfaces",
  "RouteTables",
  "SecurityGroups",
  "Subnets",
  "Tags",
  "VpcPeeringConnections",
  "Vpcs",
];

const ELB_READS = [
  "CapacityReservation",
  "ListenerAttributes",
  "ListenerCertificates",
  "Listeners",
  "LoadBalancerAttributes",
  "LoadBalancers",
  "Rules",
  "SSLPolicies",
  "Tags",
  "TargetGroupAttributes",
  "TargetGroups",
  "TargetHealth",
  "TrustStores",
];

const OWN_CHANGES = [
  "AddTags",
  "CreateListener",
  "DeleteLoadBalancer",
  "DeleteTargetGroup",
  "ModifyCapacityReservation",
  "ModifyIpPools",
  "ModifyLoadBalancerAttributes",
  "ModifyTargetGroup",
  "ModifyTargetGroupAttributes",
  "RemoveTags",
  "SetIpAddressType",
  "SetSecurityGroups",
  "SetSubnets",
];

const LISTENER_CHANGES = [
  "AddListenerCertificates",
  "AddTags",
  "CreateListener",
  "CreateRule",
  "DeleteListener",
  "DeleteRule",
  "ModifyListener",
  "ModifyListenerAttributes",
  "ModifyRule",
  "RemoveListenerCertificates",
  "RemoveTags",
  "SetRulePriorities",
];

/** What an Ingress's annotations can ask for: certificates, a login, a firewall and protection. */
const INTEGRATIONS = [
  ...actions("acm", "DescribeCertificate", "ListCertificates"),
  "cognito-idp:DescribeUserPoolClient",
  `${ELB}:SetWebAcl`,
  ...actions("iam", "GetServerCertificate", "ListServerCertificates"),
  ...actions("shield", "CreateProtection", "DeleteProtection", "DescribeProtection", "GetSubscriptionState"),
  ...["waf-regional", "wafv2"].flatMap((waf) =>
    actions(waf, "AssociateWebACL", "DisassociateWebACL", "GetWebACL", "GetWebACLForResource"),
  ),
];

/** Unlike upstream's sample, it may change only load balancers, target groups and security groups of this cluster. */
function statements(scope: PresetScope): Statement[] {
  const requested = { StringEquals: { [`aws:RequestTag/${TAG}`]: scope.clusterName } };
  const owned = { StringEquals: { [`aws:ResourceTag/${TAG}`]: scope.clusterName } };
  const groups = arns(scope, "ec2", "security-group/*");
  const creations = ["CreateLoadBalancer", "CreateTargetGroup"];
  return [
    allow([
      ...actions("ec2", ...EC2_READS.map((name) => `Describe${name}`), "GetCoipPoolUsage", "GetSecurityGroupsForVpc"),
      ...actions(ELB, ...ELB_READS.map((name) => `Describe${name}`)),
    ]),
    allow("iam:CreateServiceLinkedRole", "*", { StringEquals: { "iam:AWSServiceName": `${ELB}.amazonaws.com` } }),
    // It opens the nodes' own groups to its load balancers, and those do not carry its tag.
    allow(actions("ec2", "AuthorizeSecurityGroupIngress", "RevokeSecurityGroupIngress", "CreateSecurityGroup")),
    allow("ec2:CreateTags", groups, {
      StringEquals: { ...requested.StringEquals, "ec2:CreateAction": "CreateSecurityGroup" },
    }),
    allow(actions("ec2", "CreateTags", "DeleteTags", "DeleteSecurityGroup"), groups, owned),
    allow(actions(ELB, ...creations), "*", requested),
    allow(`${ELB}:AddTags`, "*", { StringEquals: { ...requested.StringEquals, [`${ELB}:CreateAction`]: creations } }),
    allow(actions(ELB, ...OWN_CHANGES), "*", owned),
    allow(actions(ELB, ...LISTENER_CHANGES), arns(scope, ELB, "listener/*", "listener-rule/*")),
    // A TargetGroupBinding may name a target group that something else made.
    allow(actions(ELB, "RegisterTargets", "DeregisterTargets"), arns(scope, ELB, "targetgroup/*")),
    allow(INTEGRATIONS),
  ];
}
