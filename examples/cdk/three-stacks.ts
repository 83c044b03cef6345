// A control plane, its nodes and storage, and an application, each in a stack of its own.
import { App, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as s3 from "aws-cdk-lib/aws-s3";
import { Autoscaler, Cluster, EfsStorage, Nodes, ServiceAccount } from "hawser/cdk";

const app = new App();
const controlStack = new Stack(app, "Control");
const dataStack = new Stack(app, "Data");
const appStack = new Stack(app, "Shop");

const vpc = new ec2.Vpc(controlStack, "Vpc", { natGateways: 1, restrictDefaultSecurityGroup: false });
const adminRole = iam.Role.fromRoleName(controlStack, "Admin", "platform-admin");
const bastion = new ec2.SecurityGroup(controlStack, "Bastion", { vpc });
const bucket = new s3.Bucket(appStack, "Receipts");

const cluster = new Cluster(controlStack, "Cluster", { version: "1.36", vpc, admins: [adminRole] });
cluster.connections.allowFrom(ec2.Peer.ipv4("10.0.0.0/8"), ec2.Port.tcp(443));

const workers = new Nodes(dataStack, "Workers", {
  cluster,
  instanceTypes: [new ec2.InstanceType("t3.large")],
  minNodes: 3,
  maxNodes: 6,
});
workers.connections.allowFrom(bastion, ec2.Port.tcp(22));

bucket.grantRead(new ServiceAccount(appStack, "Checkout", { cluster, namespace: "shop", name: "checkout" }));
new EfsStorage(dataStack, "Shared", { cluster, className: "efs-sc", default: true });
new Autoscaler(dataStack, "Autoscaler", { cluster });
