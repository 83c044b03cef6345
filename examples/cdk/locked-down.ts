// Another team's VPC, a private endpoint, a proxy as the only way out, and a boundary on every role.
import { App, PermissionsBoundary, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as kms from "aws-cdk-lib/aws-kms";
import { Autoscaler, Cluster, EbsStorage, EfsStorage, Nodes } from "hawser/cdk";

const stack = new Stack(new App(), "LockedDown", {
  env: { account: "123456789012", region: "us-west-2" },
  permissionsBoundary: PermissionsBoundary.fromName("corp-boundary"),
});
const vpc = ec2.Vpc.fromVpcAttributes(stack, "Vpc", {
  vpcId: "vpc-0123456789abcdef0",
  vpcCidrBlock: "10.20.0.0/16",
  availabilityZones: ["us-west-2a", "us-west-2b"],
  privateSubnetIds: ["subnet-0123456789abcdef1", "subnet-0123456789abcdef2"],
  privateSubnetRouteTableIds: ["rtb-0123456789abcdef1", "rtb-0123456789abcdef2"],
});
const key = new kms.Key(stack, "Disks");

const cluster = new Cluster(stack, "Cluster", {
  clusterName: "locked-down",
  version: "1.36",
  vpc,
  endpoint: "private",
  accessMode: "both",
  admins: [iam.Role.fromRoleName(stack, "Admin", "corp-admin")],
  proxy: { url: "http://proxy.corp.example:8080", noProxy: [".corp.example"] },
  logs: { types: ["audit", "authenticator"] },
});
cluster.connections.allowDefaultPortFrom(ec2.Peer.ipv4("10.0.0.0/8"));

new Nodes(stack, "System", { cluster, type: "managed", minNodes: 2, maxNodes: 4 });
new Nodes(stack, "Mixed", {
  cluster,
  instanceTypes: [new ec2.InstanceType("m5.large"), new ec2.InstanceType("m6i.large")],
  spot: { onDemandPercent: 20 },
  minNodes: 2,
  maxNodes: 5,
  disk: { size: 75, key },
});
new EfsStorage(stack, "Shared", { cluster, className: "efs-sc", default: true });
new EbsStorage(stack, "Block", { cluster, className: "gp3", key });
new Autoscaler(stack, "Autoscaler", { cluster });
