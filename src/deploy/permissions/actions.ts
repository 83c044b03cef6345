/**
 * What the AWS provider calls over the life of each type of resource, with what AWS checks of the caller on the side.
 * `reads` take no resource, and are granted on all. `writes` are scoped by their service.
 */
interface Needs {
  readonly service: string;
  readonly writes: string;
  readonly reads?: string;
}

const ec2 = (writes: string, reads?: string): Needs => ({
  service: "ec2",
  writes: `${writes} CreateTags DeleteTags`,
  reads,
});
const eks = (writes: string, reads?: string): Needs => ({
  service: "eks",
  writes: `${writes} TagResource UntagResource`,
  reads,
});
const iam = (writes: string): Needs => ({ service: "iam", writes });

export const NEEDS: Readonly<Record<string, Needs>> = {
  aws_vpc: ec2("CreateVpc ModifyVpcAttribute DeleteVpc", "DescribeAvailabilityZones DescribeNetworkAcls"),
  aws_subnet: ec2("CreateSubnet ModifySubnetAttribute DeleteSubnet"),
  aws_internet_gateway: ec2(
    "CreateInternetGateway AttachInternetGateway DetachInternetGateway DeleteInternetGateway",
    "DescribeInternetGateways",
  ),
  aws_eip: ec2("AllocateAddress DisassociateAddress ReleaseAddress", "DescribeAddresses DescribeAddressesAttribute"),
  aws_nat_gateway: ec2("CreateNatGateway DeleteNatGateway"),
  aws_route_table: ec2("CreateRouteTable DeleteRouteTable"),
  aws_route: ec2("CreateRoute ReplaceRoute DeleteRoute"),
  aws_route_table_association: ec2("AssociateRouteTable ReplaceRouteTableAssociation DisassociateRouteTable"),
  aws_vpc_endpoint: ec2("CreateVpcEndpoint ModifyVpcEndpoint DeleteVpcEndpoints", "DescribePrefixLists"),
  // The provider takes the default rule for egress off each new group.
  aws_security_group: ec2("CreateSecurityGroup RevokeSecurityGroupEgress DeleteSecurityGroup"),
  aws_vpc_security_group_ingress_rule: ec2(
    "AuthorizeSecurityGroupIngress ModifySecurityGroupRules RevokeSecurityGroupIngress",
    "DescribeSecurityGroupRules",
  ),
  // Whoever hands a template to EKS or to Auto Scaling must be allowed to launch from it.
  aws_launch_template: ec2(
    "CreateLaunchTemplate CreateLaunchTemplateVersion ModifyLaunchTemplate DeleteLaunchTemplate RunInstances",
    "DescribeLaunchTemplates",
  ),
  aws_autoscaling_group: {
    service: "autoscaling",
    writes:
      "CreateAutoScalingGroup UpdateAutoScalingGroup DeleteAutoScalingGroup SuspendProcesses ResumeProcesses CreateOrUpdateTags DeleteTags EnterStandby TerminateInstanceInAutoScalingGroup SetInstanceProtection",
  },
  aws_autoscaling_group_tag: { service: "autoscaling", writes: "CreateOrUpdateTags DeleteTags", reads: "DescribeTags" },
  aws_eks_cluster: {
    ...eks("UpdateClusterConfig UpdateClusterVersion DescribeUpdate DeleteCluster"),
    reads: "DescribeClusterVersions",
  },
  aws_eks_node_group: eks(
    "CreateNodegroup UpdateNodegroupConfig UpdateNodegroupVersion DescribeUpdate DeleteNodegroup DeleteAccessEntry",
  ),
  aws_eks_addon: eks("CreateAddon UpdateAddon DescribeUpdate DeleteAddon", "DescribeAddonConfiguration"),
  aws_eks_access_entry: eks("CreateAccessEntry UpdateAccessEntry DeleteAccessEntry"),
  aws_eks_access_policy_association: eks("AssociateAccessPolicy DisassociateAccessPolicy", "ListAccessPolicies"),
  aws_eks_pod_identity_association: eks(
    "CreatePodIdentityAssociation UpdatePodIdentityAssociation DeletePodIdentityAssociation",
  ),
  aws_iam_role: iam("UpdateAssumeRolePolicy TagRole UntagRole ListInstanceProfilesForRole DeleteRole"),
  aws_iam_role_policy: iam("PutRolePolicy DeleteRolePolicy"),
  aws_iam_role_policy_attachment: iam("DetachRolePolicy"),
  aws_iam_instance_profile: iam(
    "CreateInstanceProfile AddRoleToInstanceProfile RemoveRoleFromInstanceProfile TagInstanceProfile UntagInstanceProfile DeleteInstanceProfile",
  ),
  aws_iam_openid_connect_provider: iam(
    "CreateOpenIDConnectProvider TagOpenIDConnectProvider UntagOpenIDConnectProvider DeleteOpenIDConnectProvider",
  ),
  aws_efs_file_system: {
    service: "elasticfilesystem",
    writes:
      "CreateFileSystem UpdateFileSystem DescribeLifecycleConfiguration TagResource UntagResource DeleteFileSystem",
    reads: "DescribeFileSystems",
  },
  aws_efs_mount_target: {
    service: "elasticfilesystem",
    writes: "CreateMountTarget ModifyMountTargetSecurityGroups DeleteMountTarget",
    reads: "DescribeFileSystems",
  },
  aws_cloudwatch_log_group: {
    service: "logs",
    writes:
      "CreateLogGroup PutRetentionPolicy DeleteRetentionPolicy AssociateKmsKey DisassociateKmsKey ListTagsForResource TagResource UntagResource DeleteLogGroup",
    reads: "DescribeLogGroups",
  },
  aws_kms_key: {
    service: "kms",
    writes:
      "CreateKey CreateGrant EnableKeyRotation GetKeyRotationStatus ListResourceTags TagResource UntagResource ScheduleKeyDeletion",
  },
  terraform_data: { service: "", writes: "" },
};

/** Removing what a cluster leaves in its VPC, and with `--delete-data` the volumes of its claims. */
export const CLEANUP = {
  reads: ["ec2:DescribeVolumes", "ec2:DescribeSecurityGroupRules", "elasticloadbalancing:DescribeTargetGroups"],
  writes: [
    ...["DeleteNetworkInterface", "DeleteSecurityGroup", "RevokeSecurityGroupIngress", "DeleteVolume"].map(
      (name) => `ec2:${name}`,
    ),
    ...["DeleteLoadBalancer", "DeleteTargetGroup"].map((name) => `elasticloadbalancing:${name}`),
  ],
};
