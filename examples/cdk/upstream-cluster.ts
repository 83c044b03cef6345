// Self-managed GPU nodes and a workload's identity, for a cluster from aws-cdk-lib.
import { App, Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import * as iam from "aws-cdk-lib/aws-iam";
import { Nodes, ServiceAccount } from "hawser/cdk";

const app = new App();
const platform = new Stack(app, "Platform");
const training = new Stack(app, "Training");

const cluster = new eks.Cluster(platform, "Cluster", {
  version: eks.KubernetesVersion.of("1.36"),
  serviceIpv4Cidr: "172.20.0.0/16",
  defaultCapacityType: eks.DefaultCapacityType.NODEGROUP,
  defaultCapacity: 0,
  mastersRole: iam.Role.fromRoleName(platform, "Admin", "platform-admin"),
});

new Nodes(training, "System", { cluster, imageFamily: "bottlerocket" });
new Nodes(training, "Gpu", {
  cluster,
  instanceTypes: [new ec2.InstanceType("g5.xlarge")],
  minNodes: 0,
  maxNodes: 2,
  taints: ["nvidia.com/gpu=true:NoSchedule"],
});
new ServiceAccount(training, "Dns", {
  cluster,
  namespace: "dns",
  name: "external-dns",
  via: "pod-identity",
  preset: "external-dns",
  zones: ["training.example.com"],
});
