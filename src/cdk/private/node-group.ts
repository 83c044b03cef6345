import type { CfnResource } from "aws-cdk-lib";
import type * as autoscaling from "aws-cdk-lib/aws-autoscaling";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as iam from "aws-cdk-lib/aws-iam";

/** What each way of running nodes gives back. */
export interface NodeGroup {
  readonly role: iam.IRole;
  /** Without the group that EKS makes: a rule on that one would reach every node and the control plane. */
  readonly securityGroups: readonly ec2.ISecurityGroup[];
  /** The resource that starts the instances. */
  readonly resource: CfnResource;
  readonly scalingGroup?: autoscaling.AutoScalingGroup;
  /** It may have no node at all. */
  readonly startsEmpty: boolean;
}
