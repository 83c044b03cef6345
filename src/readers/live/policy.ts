import { type PolicyDocument, policyOf } from "../../iam/policy.ts";
import type { KubeObject } from "../../values/wanted-state.ts";

/** Every call of the live reader names one of these, so the list cannot fall behind the code. */
export const READ_ACTIONS = [
  "autoscaling:DescribeAutoScalingGroups",
  "autoscaling:DescribeLaunchConfigurations",
  "autoscaling:DescribeScalingActivities",
  "ec2:DescribeDhcpOptions",
  "ec2:DescribeImages",
  "ec2:DescribeInstanceTypeOfferings",
  "ec2:DescribeInstanceTypes",
  "ec2:DescribeInstances",
  "ec2:DescribeKeyPairs",
  "ec2:DescribeLaunchTemplateVersions",
  "ec2:DescribeNatGateways",
  "ec2:DescribeNetworkInterfaces",
  "ec2:DescribeRouteTables",
  "ec2:DescribeSecurityGroups",
  "ec2:DescribeSubnets",
  "ec2:DescribeVpcAttribute",
  "ec2:DescribeVpcEndpoints",
  "ec2:DescribeVpcs",
  "ec2:GetEbsDefaultKmsKeyId",
  "ec2:GetEbsEncryptionByDefault",
  "eks:DescribeAccessEntry",
  "eks:DescribeAddon",
  "eks:DescribeAddonVersions",
  "eks:DescribeCapability",
  "eks:DescribeCluster",
  "eks:DescribeFargateProfile",
  "eks:DescribeNodegroup",
  "eks:DescribePodIdentityAssociation",
  "eks:ListAccessEntries",
  "eks:ListAddons",
  "eks:ListAssociatedAccessPolicies",
  "eks:ListCapabilities",
  "eks:ListClusters",
  "eks:ListFargateProfiles",
  "eks:ListNodegroups",
  "eks:ListPodIdentityAssociations",
  "elasticfilesystem:DescribeMountTargetSecurityGroups",
  "elasticfilesystem:DescribeMountTargets",
  "elasticloadbalancing:DescribeLoadBalancers",
  "elasticloadbalancing:DescribeTags",
  "iam:GetInstanceProfile",
  "iam:GetOpenIDConnectProvider",
  "iam:GetPolicy",
  "iam:GetPolicyVersion",
  "iam:GetRole",
  "iam:GetRolePolicy",
  "iam:GetUser",
  "iam:ListAttachedRolePolicies",
  "iam:ListRolePolicies",
  "iam:ListRoles",
  "kms:DescribeKey",
  "kms:GetKeyPolicy",
  "kms:ListGrants",
  "sqs:GetQueueUrl",
] as const;

export type ReadAction = (typeof READ_ACTIONS)[number];

/** It only spares calls, so an operator's policy goes without it. */
const BULK_READ = "iam:GetAccountAuthorizationDetails";

/** All that the live reader needs of IAM. */
export function readOnlyPolicy(): PolicyDocument {
  return policyOf([{ Sid: "HawserDoctor", Effect: "Allow", Action: [...READ_ACTIONS, BULK_READ], Resource: "*" }]);
}

/** The kinds that the live reader lists, in every namespace. */
export const LISTED_KINDS = {
  Node: { apiVersion: "v1", resource: "nodes" },
  PersistentVolume: { apiVersion: "v1", resource: "persistentvolumes" },
  Pod: { apiVersion: "v1", resource: "pods" },
  Service: { apiVersion: "v1", resource: "services" },
  ServiceAccount: { apiVersion: "v1", resource: "serviceaccounts" },
  DaemonSet: { apiVersion: "apps/v1", resource: "daemonsets" },
  Deployment: { apiVersion: "apps/v1", resource: "deployments" },
  StatefulSet: { apiVersion: "apps/v1", resource: "statefulsets" },
  CSIDriver: { apiVersion: "storage.k8s.io/v1", resource: "csidrivers" },
  StorageClass: { apiVersion: "storage.k8s.io/v1", resource: "storageclasses" },
  Ingress: { apiVersion: "networking.k8s.io/v1", resource: "ingresses" },
  PodDisruptionBudget: { apiVersion: "policy/v1", resource: "poddisruptionbudgets" },
  APIService: { apiVersion: "apiregistration.k8s.io/v1", resource: "apiservices" },
  MutatingWebhookConfiguration: {
    apiVersion: "admissionregistration.k8s.io/v1",
    resource: "mutatingwebhookconfigurations",
  },
  ValidatingWebhookConfiguration: {
    apiVersion: "admissionregistration.k8s.io/v1",
    resource: "validatingwebhookconfigurations",
  },
} as const;

/** Those that it lists only where the cluster serves their API. */
export const POOL_KINDS = {
  NodePool: { apiVersion: "karpenter.sh/v1", resource: "nodepools" },
  NodeClaim: { apiVersion: "karpenter.sh/v1", resource: "nodeclaims" },
  EC2NodeClass: { apiVersion: "karpenter.k8s.aws/v1", resource: "ec2nodeclasses" },
  NodeClass: { apiVersion: "eks.amazonaws.com/v1", resource: "nodeclasses" },
} as const;

/** It lists these only where a pod is on Fargate. */
export const CLAIMS = { apiVersion: "v1", resource: "persistentvolumeclaims" } as const;

/** It lists these only where there is an Ingress. */
export const INGRESS_CLASSES = { apiVersion: "networking.k8s.io/v1", resource: "ingressclasses" } as const;

export type ListedKind = keyof typeof LISTED_KINDS | keyof typeof POOL_KINDS | "PersistentVolumeClaim" | "IngressClass";

/** All that the live reader needs of Kubernetes, for the members of the group `hawser-doctor`. */
export function readOnlyRole(): KubeObject[] {
  const apiGroup = "rbac.authorization.k8s.io";
  const shared = { apiVersion: `${apiGroup}/v1`, metadata: { name: "hawser-doctor" } };
  const groupOf = (apiVersion: string): string => apiVersion.replace(/\/?v1$/, "");
  const kinds = [...Object.values(LISTED_KINDS), CLAIMS, INGRESS_CLASSES, ...Object.values(POOL_KINDS)];
  const lists = [...new Set(kinds.map(({ apiVersion }) => apiVersion))].map((version) => ({
    apiGroups: [groupOf(version)],
    resources: kinds.filter(({ apiVersion }) => apiVersion === version).map(({ resource }) => resource),
    verbs: ["list"],
  }));
  const configMaps = { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] };
  const { name } = shared.metadata;
  return [
    { kind: "ClusterRole", ...shared, rules: [configMaps, ...lists] },
    {
      kind: "ClusterRoleBinding",
      ...shared,
      roleRef: { apiGroup, kind: "ClusterRole", name },
      subjects: [{ apiGroup, kind: "Group", name }],
    },
  ];
}
