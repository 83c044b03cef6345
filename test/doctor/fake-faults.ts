import { roleArn } from "./fake-account.ts";
import { allow, type Change, nodeRow, object, trustingAccount, workload } from "./fake-cluster.ts";
import { addFargate, COMPUTE_FAULTS, HEALTHY_COMPUTE } from "./fake-compute.ts";

const set = Object.assign;
const rows = (c, mapRoles: string) => set(c.find("ConfigMap", "aws-auth").data, { mapRoles });
const publicOnly = (c) => set(c.cluster.resourcesVpcConfig, { endpointPrivateAccess: false });

function closePort(c, port: number) {
  const { UserIdGroupPairs } = c.securityGroups[0].IpPermissions[0];
  c.securityGroups[0].IpPermissions = ["tcp", "udp"].flatMap((IpProtocol) => [
    { IpProtocol, FromPort: 0, ToPort: port - 1, UserIdGroupPairs },
    { IpProtocol, FromPort: port + 1, ToPort: 65_535, UserIdGroupPairs },
  ]);
}

function removeEfsDriver(c) {
  delete c.addons["aws-efs-csi-driver"];
  c.remove("Deployment", "efs-csi-controller");
}

function crowdOut(c) {
  const refusal = { type: "PodScheduled", status: "False", reason: "Unschedulable", message: "2 Too many pods." };
  c.find("Pod", "coredns-1").status.conditions = [refusal];
  c.remove("Deployment", "scaler");
}

const unready = (c, kind: string, name: string, status = {}) =>
  set(c.find(kind, name), { status: { conditions: [], ...status } });
const reporting = (status: string, code?: string) => ({
  status,
  health: { issues: code ? [{ code, message: "As EKS says." }] : [] },
});

const withoutClass =
  (change: Change): Change =>
  (c) => [c.remove("StorageClass", "shared"), change(c)];

/** The rule that names each fault of the fake cluster, and words of its finding. */
export const FAKE_FAULTS: [rule: string, says: string, change: Change][] = [
  ...COMPUTE_FAULTS,
  ["addon-cannot-schedule", "Too many pods", crowdOut],
  ["addon-incomplete", "mount buckets", (c) => set(c.addons, { "aws-mountpoint-s3-csi-driver": c.addons.coredns })],
  ["api-endpoint-unreachable", "TCP 443", (c) => closePort(c, 443)],
  ["api-endpoint-unreachable", "198.51.100.7", (c) => set(publicOnly(c), { publicAccessCidrs: ["1.2.3.0/24"] })],
  ["autoscaler-tags-missing", "cannot discover", (c) => set(c.scalingGroups[1], { Tags: [] })],
  ["aws-auth-malformed", "Every row", (c) => rows(c, "- rolearn: [")],
  ["aws-auth-malformed", "lacks the username", (c) => rows(c, `- rolearn: ${roleArn("batch")}`)],
  [
    "cluster-tag-on-two-sgs",
    "each carry",
    (c) => [
      set(c.securityGroups[1], { Tags: c.securityGroups[0].Tags }),
      set(c.instances[1], { SecurityGroups: [{ GroupId: "sg-efs" }] }),
    ],
  ],
  ["cni-not-before-nodes", "no CNI", (c) => [delete c.addons["vpc-cni"], c.remove("DaemonSet", "aws-node")]],
  ["control-plane-to-pod-blocked", "10250", (c) => closePort(c, 10_250)],
  ["control-plane-to-pod-blocked", "9443", (c) => closePort(c, 9443)],
  ["destroy-orphans", "nothing owns it", (c) => c.remove("Service", "front")],
  ["drain-blocked", "no eviction", (c) => set(c.find("PodDisruptionBudget", "dns").spec, { maxUnavailable: 0 })],
  [
    "drain-blocked",
    "about to roll",
    (c) => [
      set(c.managed, { status: "UPDATING" }),
      set(c.find("PodDisruptionBudget", "dns"), { status: { expectedPods: 2, disruptionsAllowed: 0 } }),
    ],
  ],
  [
    "efs-unreachable",
    "no mount target. So the bound volume of shop/files-claim",
    withoutClass((c) => set(c.mountTargets, { "fs-1": [] })),
  ],
  [
    "efs-unreachable",
    "sg-efs allows it. So the bound volume of shop/files-claim",
    (c) => c.securityGroups[1].IpPermissions.pop(),
  ],
  ["efs-unreachable", "TCP 2049", withoutClass((c) => c.securityGroups[1].IpPermissions.pop())],
  [
    "health-issue",
    'with an issue. KmsGrantRevoked: "As EKS says"',
    (c) => set(c.cluster, reporting("ACTIVE", "KmsGrantRevoked")),
  ],
  ["health-issue", "DEGRADED. AccessDenied", (c) => set(c.managed, reporting("DEGRADED", "AccessDenied"))],
  ["health-issue", "CREATE_FAILED", (c) => set(c.addons["vpc-cni"], reporting("CREATE_FAILED"))],
  [
    "health-issue",
    "InsufficientNumberOfReplicas",
    (c) => set(c.addons.coredns, reporting("DEGRADED", "InsufficientNumberOfReplicas")),
  ],
  ["health-issue", "node-i-2 is NotReady", (c) => set(c.find("Node", "node-i-2").status, { conditions: [] })],
  ["health-issue", "i-2 runs, but the cluster has no such node", (c) => c.remove("Node", "node-i-2")],
  [
    "health-issue",
    "scaler-1 (CrashLoopBackOff)",
    (c) =>
      unready(c, "Pod", "scaler-1", { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] }),
  ],
  ["health-issue", "It has no pod", (c) => c.remove("Pod", "coredns-1")],
  [
    "imds-hop-limit",
    "its credentials",
    (c) => [set(c, { associations: {} }), c.sharedPolicy.push(allow("elasticfilesystem:*", "ec2:*"))],
  ],
  ["ip-exhaustion", "at least 2060 addresses", (c) => set(c.scalingGroups[1], { MaxSize: 100 })],
  ["ip-exhaustion", "No address is free in subnet-b", (c) => set(c.subnets[1], { AvailableIpAddressCount: 0 })],
  ["irsa-trust-mismatch", "default:scaler", (c) => set(c.roles.scaler, { trust: trustingAccount("default:scaler") })],
  ["irsa-trust-mismatch", "does not list the audience", (c) => set(c, { audiences: [] })],
  ["irsa-trust-mismatch", "pods.eks", (c) => set(c.roles.efs, { trust: c.roles.batch.trust })],
  ["kms-key-unusable", "disabled", (c) => set(c.key, { KeyState: "Disabled" })],
  [
    "kms-key-unusable",
    "AWSServiceRoleForAutoScaling",
    (c) => set(c.keyPolicy[0], { Principal: { AWS: roleArn("admin") } }),
  ],
  [
    "launch-refused",
    "vCPU limit",
    (c) => [
      set(c.scalingGroups[1], { DesiredCapacity: 2 }),
      c.activities.push({ Description: "Launching", EndTime: new Date(0), StatusMessage: "vCPU limit" }),
    ],
  ],
  ["no-admin-access", "nobody else", (c) => set(c, { adminPolicies: [] })],
  ["no-egress-path", "no default route", (c) => c.routes.pop()],
  ["no-egress-path", "NAT gateway of subnet", (c) => set(c.nat, { SubnetId: "subnet-a" })],
  [
    "no-egress-path",
    "HTTPS cannot leave",
    (c) => set(c.securityGroups[0].IpPermissionsEgress[0].IpRanges[0], { CidrIp: "10.0.0.0/16" }),
  ],
  ["node-bootstrap-mismatch", "is for arm64", (c) => set(c.image, { Architecture: "arm64" })],
  ["node-role-unmapped", "no row", (c) => rows(c, "")],
  ["node-role-unmapped", "STANDARD", (c) => set(c.entries, { [roleArn("batch")]: "STANDARD" })],
  ["node-to-node-blocked", "DNS on", (c) => closePort(c, 53)],
  ["principal-arn-form", "has a path", (c) => rows(c, nodeRow(roleArn("team/batch")))],
  [
    "proxy-incomplete",
    "NO_PROXY",
    (c) => c.container("Deployment", "scaler").env.push({ name: "HTTPS_PROXY", value: "p" }),
  ],
  [
    "proxy-incomplete",
    "no workload",
    (c) => c.objects.push(object("ConfigMap", "proxy", { data: { HTTPS_PROXY: "p" } })),
  ],
  [
    "region-mismatch",
    "us-east-1",
    (c) => c.container("Deployment", "scaler").env.push({ name: "AWS_REGION", value: "us-east-1" }),
  ],
  ["resource-missing", "no such security group", (c) => c.template.SecurityGroupIds.push("sg-gone")],
  ["resource-missing", "no such role", (c) => delete c.roles.batch],
  ["role-lacks-permission", "ec2:CreateVolume", (c) => set(c.roles.ebs, { inline: [allow("ec2:Describe*")] })],
  ["role-lacks-permission", "ecr:", (c) => c.sharedPolicy.push({ ...allow("ecr:*"), Effect: "Deny" })],
  [
    "storage-class-broken",
    "fs-9 does not exist",
    (c) => set(c.find("StorageClass", "shared").parameters, { fileSystemId: "fs-9" }),
  ],
  ["subnet-tags-missing", "Only one zone", (c) => set(c.subnets[0], { Tags: [] })],
  ["version-skew", "1.30", (c) => set(c.find("Node", "node-i-2").status.nodeInfo, { kubeletVersion: "v1.30.0" })],
  ["version-skew", "v0 does not fit", (c) => set(c.addons.coredns, { addonVersion: "v0" })],
  ["volume-unmountable", "driver efs.csi.aws.com is not installed", withoutClass(removeEfsDriver)],
  [
    "volume-unmountable",
    "driver ebs.csi.aws.com is not installed",
    (c) => c.remove("Deployment", "ebs-csi-controller"),
  ],
  ["volume-unmountable", "fs-1 does not exist", withoutClass((c) => set(c, { mountTargets: {} }))],
  ["vpc-dns", "leave out AmazonProvidedDNS", (c) => set(c.dhcp, { "domain-name-servers": "10.9.0.53" })],
  ["vpc-dns", "enableDnsSupport", (c) => set(c, { dns: false })],
  ["workload-identity-missing", "does not exist", (c) => delete c.roles.scaler],
  ["workload-identity-missing", "came after", (c) => set(c.find("Pod", "scaler-1").spec.containers[0], { env: [] })],
  ["workload-identity-missing", "agent", (c) => c.remove("DaemonSet", "eks-pod-identity-agent")],
  [
    "workload-identity-missing",
    "no role of its own",
    (c) => [delete c.roles.ebs, set(c.find("ServiceAccount", "ebs-csi-controller-sa").metadata, { annotations: {} })],
  ],
  [
    "wrong-partition",
    "arn:aws-cn",
    (c) => c.roles.efs.inline.push({ ...allow("s3:*"), Resource: "arn:aws-cn:s3:::b" }),
  ],
];

/** Changes that leave the cluster healthy, though a partial view of it may look like a fault. */
export const HARMLESS: [what: string, change: Change][] = [
  ["nothing", () => {}],
  ...HEALTHY_COMPUTE,
  ["a public endpoint", publicOnly],
  [
    "a key that is used through a grant",
    (c) => [
      set(c.keyPolicy[0], { Principal: { AWS: roleArn("admin") } }),
      c.grants.push({
        GranteePrincipal: roleArn("aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"),
      }),
    ],
  ],
  [
    "a security group that was attached by hand",
    (c) => [
      set(c.template, { SecurityGroupIds: ["sg-efs"] }),
      set(c.instances[1], { SecurityGroups: [{ GroupId: "sg-eks" }] }),
    ],
  ],
  [
    "Pod Identity in place of an annotation",
    (c) => [
      set(c.find("ServiceAccount", "ebs-csi-controller-sa").metadata, { annotations: {} }),
      set(c.associations, { "ebs-csi-controller-sa": roleArn("efs") }),
    ],
  ],
  [
    "EFS with only the driver's DaemonSet",
    withoutClass((c) => [
      removeEfsDriver(c),
      c.objects.push(workload("DaemonSet", "efs-csi-node", "default", "aws-efs-csi-driver:v2")),
    ]),
  ],
  ["EFS on Fargate", withoutClass((c) => [removeEfsDriver(c), addFargate(c)])],
];
