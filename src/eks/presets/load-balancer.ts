import type { Statement } from "../../iam/policy.ts";
import { actions, allow, arns, type PresetScope } from "./scope.ts";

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
export function loadBalancerController(scope: PresetScope): Statement[] {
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
