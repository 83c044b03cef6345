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
