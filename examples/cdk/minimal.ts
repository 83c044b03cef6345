// A new VPC, a cluster and one managed group.
import { App, Stack } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import { Cluster, Nodes } from "hawser/cdk";

const stack = new Stack(new App(), "Minimal");
const admin = iam.Role.fromRoleName(stack, "Admin", "platform-admin");

const cluster = new Cluster(stack, "Cluster", { version: "1.36", admins: [admin] });
new Nodes(stack, "Workers", { cluster, type: "managed" });
