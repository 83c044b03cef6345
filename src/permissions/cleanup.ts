/** Removing what a cluster leaves in its VPC, and with `--delete-data` the volumes of its claims. */
export const CLEANUP = {
  reads: [
    "ec2:DescribeSecurityGroupRules",
    "elasticloadbalancing:DescribeTargetGroups",
    // These also tell whether the cluster's key is still needed.
    "ec2:DescribeSnapshots",
    "ec2:DescribeVolumes",
    "elasticfilesystem:DescribeFileSystems",
  ],
  writes: [
    ...["DeleteNetworkInterface", "DeleteSecurityGroup", "RevokeSecurityGroupIngress", "DeleteVolume"].map(
      (name) => `ec2:${name}`,
    ),
    ...["DeleteLoadBalancer", "DeleteTargetGroup"].map((name) => `elasticloadbalancing:${name}`),
  ],
};
