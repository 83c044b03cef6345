import type { IResource } from "aws-cdk-lib";
import type * as ec2 from "aws-cdk-lib/aws-ec2";
import type * as eks from "aws-cdk-lib/aws-eks-v2";

export interface ICluster extends IResource, ec2.IConnectable {
  readonly clusterName: string;
  readonly clusterArn: string;
}

/** One of Hawser's clusters, made or imported, or one from `aws-cdk-lib/aws-eks-v2`. */
export type AnyCluster = ICluster | eks.ICluster;
