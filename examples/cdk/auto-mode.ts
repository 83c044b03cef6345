// An IPv6 cluster in Auto Mode, with a pool of its own and a class for its volumes.
import { App, Stack } from "aws-cdk-lib";
import * as iam from "aws-cdk-lib/aws-iam";
import { Cluster, EbsStorage } from "hawser/cdk";

const stack = new Stack(new App(), "Auto");

const cluster = new Cluster(stack, "Cluster", {
  version: "1.36",
  admins: [iam.Role.fromRoleName(stack, "Admin", "platform-admin")],
  ipFamily: "ipv6",
  autoMode: { pools: { batch: { spot: true, taints: ["batch=true:NoSchedule"] } } },
});
new EbsStorage(stack, "Disks", { cluster, className: "gp3", default: true });
