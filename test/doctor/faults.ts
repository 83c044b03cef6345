import { ADMIN_POLICY } from "../../src/eks/access.ts";
import { OPERATOR } from "../../src/sandbox/protocol.ts";
import { failureOf } from "../support/sandbox.ts";
import * as ward from "./patient.ts";
import { budget, efsClass, KEY, mounting, NAME, type Patient, pod, roleName, SYSTEM, WORKERS } from "./patient.ts";

type Mend = () => Promise<unknown>;

export interface Fault {
  readonly rule: string;
  readonly what: string;
  /** @default "error" */
  readonly severity?: "warning";
  /** Part of what the finding says. */
  readonly says: RegExp;
  readonly inflict: (patient: Patient) => Promise<Mend>;
  /** Where the sandbox shows it, and in which of upstream's words. */
  readonly symptom?: readonly [look: (patient: Patient) => Promise<string>, shows: RegExp];
}

/** These judge what a plan is about to do, or what EKS refuses to make. */
export const NEVER_LIVE = [
  "access-entry-conflict",
  "addon-conflict",
  "applier-cannot-reach-api",
  "apply-order-race",
  "aws-auth-ownership",
  "destroy-protected",
  "destructive-replace",
  "k8s-provider-wiring",
  "node-group-refused",
  "node-update-unsafe",
  "quota-exceeded",
  "subnet-layout",
];

/** These judge what the patient does not have. The fake cluster shows their faults. */
export const NOT_OF_PATIENT = [
  "auto-mode-incomplete",
  "fargate-cannot-run",
  "ingress-unserved",
  "ipv6-incomplete",
  "karpenter-cannot-run",
  "node-claim-stuck",
  "node-pool-broken",
  "remote-network-broken",
  "windows-ipam-off",
];

const AUTOSCALER = "deployment/cluster-autoscaler";
const consoles = (patient: Patient) => patient.consoles();
const autoscalerLog = (patient: Patient) => patient.autoscalerLog();
const launchFailures = (patient: Patient) => patient.launchFailures();
const eventsOf = (name: string) => (patient: Patient) => patient.events(name);
const UNAUTHORIZED = [consoles, /Unable to register node .* Unauthorized/] as const;

/** Narrows the rule by which nodes and control plane admit each other to all but one port. */
async function closePort({ box, cluster }: Patient, port: number) {
  const { ec2 } = box.aws();
  const GroupId = (await cluster()).resourcesVpcConfig!.clusterSecurityGroupId;
  const UserIdGroupPairs = [{ GroupId }];
  const wide = [{ IpProtocol: "-1", UserIdGroupPairs }];
  const narrow = ["tcp", "udp"].flatMap((IpProtocol) => [
    { IpProtocol, FromPort: 0, ToPort: port - 1, UserIdGroupPairs },
    { IpProtocol, FromPort: port + 1, ToPort: 65_535, UserIdGroupPairs },
  ]);
  const swap = async (from: object[], to: object[]) => {
    await ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions: to });
    await ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions: from });
  };
  await swap(wide, narrow);
  return () => swap(narrow, wide);
}

async function changeAutoscaler({ box }: Patient, verb: "env" | "image", setting: string) {
  await box.kubectl("set", verb, AUTOSCALER, setting, SYSTEM);
  return () => box.kubectl("rollout", "undo", AUTOSCALER, SYSTEM);
}

async function newSecurityGroup({ box, cluster }: Patient, GroupName: string, Tags: object[] = []) {
  const { vpcId: VpcId, clusterSecurityGroupId } = (await cluster()).resourcesVpcConfig!;
  const { GroupId } = await box.aws().ec2.createSecurityGroup({ VpcId, GroupName, Description: GroupName });
  if (Tags.length > 0) await box.aws().ec2.createTags({ Resources: [GroupId!], Tags });
  return { GroupId, SecurityGroupIds: [clusterSecurityGroupId, GroupId] };
}

export async function removeAnnotation(patient: Patient) {
  const account = "serviceaccount/cluster-autoscaler";
  const { annotations } = (await patient.box.get(account, SYSTEM)).metadata;
  const annotate = async (value: object) => {
    await patient.patch(account, { metadata: { annotations: value } }, SYSTEM);
    await patient.restartAutoscaler();
  };
  await annotate({ "eks.amazonaws.com/role-arn": null });
  return () => annotate(annotations);
}

export const fileSystemOf = async ({ box }: Patient) => (await box.get("storageclass/shared")).parameters.fileSystemId;

const ACCESS: Fault[] = [
  {
    rule: "aws-auth-malformed",
    what: "mapRoles does not parse",
    says: /Every row of mapRoles is dropped/,
    inflict: (patient) => patient.rewriteRows("- rolearn: [\n"),
    symptom: UNAUTHORIZED,
  },
  {
    rule: "node-role-unmapped",
    what: "the workers' row is gone",
    says: /self-managed-workers has no access entry and no row/,
    inflict: (patient) => patient.rewriteRows(() => []),
    symptom: UNAUTHORIZED,
  },
  {
    rule: "principal-arn-form",
    what: "the row names the instance profile",
    says: /is an instance profile, not a role/,
    inflict: (patient) =>
      patient.rewriteRows((row) => [{ ...row, rolearn: ward.WORKER_ROLE.replace(":role/", ":instance-profile/") }]),
    symptom: UNAUTHORIZED,
  },
  {
    rule: "wrong-partition",
    what: "the row is of GovCloud",
    says: /us-west-2 is in the partition aws/,
    inflict: (patient) =>
      patient.rewriteRows((row) => [{ ...row, rolearn: ward.WORKER_ROLE.replace("arn:aws", "arn:aws-us-gov") }]),
    symptom: UNAUTHORIZED,
  },
];

const NETWORK: Fault[] = [
  {
    rule: "no-egress-path",
    what: "the route to the NAT gateway is gone",
    says: /no way out/,
    async inflict({ box }) {
      const { ec2 } = box.aws();
      const routes = (await ec2.describeRouteTables({})).RouteTables!.flatMap(({ RouteTableId, Routes }) =>
        Routes!.flatMap(({ NatGatewayId }) => (NatGatewayId ? { RouteTableId, NatGatewayId } : [])),
      );
      const DestinationCidrBlock = "0.0.0.0/0";
      for (const { RouteTableId } of routes) await ec2.deleteRoute({ RouteTableId, DestinationCidrBlock });
      await box.create(pod("stranded"));
      return () => Promise.all(routes.map((route) => ec2.createRoute({ ...route, DestinationCidrBlock })));
    },
    symptom: [eventsOf("stranded"), /Failed to pull image .* i\/o timeout/],
  },
  {
    rule: "control-plane-to-pod-blocked",
    what: "10250 is closed",
    says: /kubelets on TCP 10250/,
    inflict: (patient) => closePort(patient, 10_250),
    symptom: [(patient) => failureOf(patient.autoscalerLog()), /10250: i\/o timeout/],
  },
  {
    rule: "api-endpoint-unreachable",
    what: "443 is closed",
    says: /private API endpoint on TCP 443/,
    inflict: (patient) => closePort(patient, 443),
    symptom: [consoles, /kubelet: dial tcp .*:443: i\/o timeout/],
  },
  {
    rule: "node-to-node-blocked",
    what: "53 is closed",
    says: /DNS on UDP 53 cannot reach it/,
    inflict: (patient) => closePort(patient, 53),
  },
  {
    rule: "vpc-dns",
    what: "DNS support is off",
    says: /enableDnsSupport turned off/,
    async inflict({ box, cluster }) {
      const VpcId = (await cluster()).resourcesVpcConfig!.vpcId;
      const set = (Value: boolean) => box.aws().ec2.modifyVpcAttribute({ VpcId, EnableDnsSupport: { Value } });
      await set(false);
      return () => set(true);
    },
    symptom: [consoles, /no such host/],
  },
  {
    rule: "subnet-tags-missing",
    what: "a private subnet lost its role tag",
    severity: "warning",
    says: /Only one zone has a subnet tagged kubernetes.io\/role\/internal-elb/,
    async inflict({ box, workers }) {
      const Resources = (await workers()).VPCZoneIdentifier!.split(",").slice(0, 1);
      const tags = { Resources, Tags: [{ Key: "kubernetes.io/role/internal-elb", Value: "1" }] };
      await box.aws().ec2.deleteTags(tags);
      return () => box.aws().ec2.createTags(tags);
    },
  },
  {
    rule: "ip-exhaustion",
    what: "the workers may outgrow their subnets",
    severity: "warning",
    says: /At full size the nodes/,
    async inflict({ box }) {
      const set = (MaxSize: number) =>
        box.aws().autoScaling.updateAutoScalingGroup({ AutoScalingGroupName: WORKERS, MaxSize });
      await set(2000);
      return () => set(3);
    },
  },
  {
    rule: "cluster-tag-on-two-sgs",
    what: "a second security group has the cluster's tag",
    says: /each carry the tag kubernetes.io\/cluster\/ward/,
    async inflict(patient) {
      const tag = { Key: `kubernetes.io/cluster/${NAME}`, Value: "owned" };
      const { SecurityGroupIds } = await newSecurityGroup(patient, "second", [tag]);
      return patient.retemplate({ SecurityGroupIds });
    },
  },
  {
    rule: "destroy-orphans",
    what: "a load balancer outlived its Service",
    severity: "warning",
    says: /nothing owns it any more/,
    async inflict({ box, patch, cluster }) {
      const { ec2, elb } = box.aws();
      await box.kubectl("create", "service", "loadbalancer", "shop", "--tcp=80");
      await box.kubectl("wait", "service/shop", "--for=jsonpath={.metadata.finalizers[0]}");
      // Without its finalizer, the controller never learns that it has something to clean up.
      await patch("service/shop", { metadata: { finalizers: null }, spec: { type: "ClusterIP" } });
      await box.kubectl("delete", "service/shop");
      return async () => {
        const { LoadBalancerName, SecurityGroups } = (await elb.describeLoadBalancers({}))
          .LoadBalancerDescriptions![0]!;
        await elb.deleteLoadBalancer({ LoadBalancerName });
        const own = { GroupId: SecurityGroups![0] };
        await ec2.revokeSecurityGroupIngress({
          GroupId: (await cluster()).resourcesVpcConfig!.clusterSecurityGroupId,
          IpPermissions: [{ IpProtocol: "-1", UserIdGroupPairs: [own] }],
        });
        await ec2.deleteSecurityGroup(own);
      };
    },
  },
];

const IDENTITIES: Fault[] = [
  {
    rule: "workload-identity-missing",
    what: "the autoscaler's ServiceAccount lost its annotation",
    says: /has no eks.amazonaws.com\/role-arn annotation/,
    inflict: removeAnnotation,
    symptom: [autoscalerLog, /no EC2 IMDS role found/],
  },
  {
    rule: "irsa-trust-mismatch",
    what: "the autoscaler's role trusts another namespace",
    says: /wants the subject system:serviceaccount:default:cluster-autoscaler/,
    async inflict({ box, restartAutoscaler }) {
      const { iam } = box.aws();
      const RoleName = roleName("kube-system.cluster-autoscaler");
      const trust = decodeURIComponent((await iam.getRole({ RoleName })).Role!.AssumeRolePolicyDocument!);
      await iam.updateAssumeRolePolicy({ RoleName, PolicyDocument: trust.replace(":kube-system:", ":default:") });
      await restartAutoscaler();
      return () => iam.updateAssumeRolePolicy({ RoleName, PolicyDocument: trust });
    },
    symptom: [autoscalerLog, /AssumeRoleWithWebIdentity.*AccessDenied/],
  },
  {
    rule: "role-lacks-permission",
    what: "the EFS driver may not tag",
    says: /denied elasticfilesystem:TagResource/,
    async inflict({ box }) {
      const policy = { RoleName: roleName("kube-system.efs-csi-controller-sa"), PolicyName: "no-tags" };
      const Statement = [{ Effect: "Deny", Action: "elasticfilesystem:TagResource", Resource: "*" }];
      await box
        .aws()
        .iam.putRolePolicy({ ...policy, PolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }) });
      await box.create(...mounting("untagged", "shared"));
      return () => box.aws().iam.deleteRolePolicy(policy);
    },
    symptom: [eventsOf("untagged"), /ProvisioningFailed: .*elasticfilesystem:TagResource/],
  },
  {
    rule: "addon-incomplete",
    what: "Mountpoint has no role",
    severity: "warning",
    says: /needs one to mount buckets/,
    async inflict({ box, settled }) {
      const { eks } = box.aws();
      const addon = { clusterName: NAME, addonName: "aws-mountpoint-s3-csi-driver" };
      await eks.createAddon(addon);
      await settled();
      return () => eks.deleteAddon(addon);
    },
  },
  {
    rule: "imds-hop-limit",
    what: "the load balancer controller is not told its VPC",
    says: /takes its VPC id from instance metadata/,
    async inflict({ box }) {
      const name = "aws-load-balancer-controller";
      const image = `public.ecr.aws/eks/${name}:v2.13.0`;
      const { spec } = pod(name, { serviceAccountName: name }, { image, args: [`--cluster-name=${NAME}`] });
      await box.create({
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata: { name, namespace: "kube-system" },
        spec: { selector: { matchLabels: { name } }, template: { metadata: { labels: { name } }, spec } },
      });
      return () => box.kubectl("delete", "deployment", name, "-n", "kube-system", "--cascade=foreground");
    },
  },
];

const WORKLOADS: Fault[] = [
  {
    rule: "efs-unreachable",
    what: "2049 is closed",
    says: /mount targets on TCP 2049.* bound volume of .*default\/unmounted/,
    async inflict({ box }) {
      const { ec2 } = box.aws();
      const found = await ec2.describeSecurityGroups({
        Filters: [{ Name: "group-name", Values: ["ward.efs.shared"] }],
      });
      const { GroupId, IpPermissions } = found.SecurityGroups![0]!;
      await ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions });
      await box.create(...mounting("unmounted", "shared"));
      return () => ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
    },
    symptom: [eventsOf("unmounted"), /FailedMount: .*Connection timed out/],
  },
  {
    rule: "storage-class-broken",
    what: "a class names a file system that does not exist",
    says: /fs-0123456789abcdef0 does not exist/,
    async inflict(patient) {
      const { box } = patient;
      await box.create(efsClass("lost", "fs-0123456789abcdef0"), ...mounting("unbound", "lost"));
      return async () => {
        await box.kubectl("delete", "storageclass/lost");
        await box.create(efsClass("lost", await fileSystemOf(patient)));
      };
    },
    symptom: [eventsOf("unbound"), /ProvisioningFailed: .*FileSystemNotFound/],
  },
  {
    rule: "volume-unmountable",
    what: "a bound volume with no class has lost its file system",
    says: /the file system fs-0123456789abcdef0 does not exist/,
    async inflict({ box }) {
      const csi = { driver: "efs.csi.aws.com", volumeHandle: "fs-0123456789abcdef0" };
      const claimRef = { namespace: "default", name: "orphan" };
      const spec = { csi, claimRef, accessModes: ["ReadWriteMany"], capacity: { storage: "1Gi" } };
      await box.create(
        { apiVersion: "v1", kind: "PersistentVolume", metadata: { name: "orphan" }, spec },
        ...mounting("orphan", ""),
      );
      return () => box.kubectl("delete", "pod/orphan", "pvc/orphan", "pv/orphan");
    },
    symptom: [eventsOf("orphan"), /FailedMount: .*Failed to resolve "fs-0123456789abcdef0/],
  },
  {
    rule: "proxy-incomplete",
    what: "the autoscaler has a proxy and no NO_PROXY",
    says: /NO_PROXY/,
    inflict: (patient) => changeAutoscaler(patient, "env", "HTTPS_PROXY=http://proxy.corp.example:8080"),
    symptom: [autoscalerLog, /proxyconnect: Gateway Timeout/],
  },
  {
    rule: "health-issue",
    what: "the autoscaler's next pod needs a ConfigMap that does not exist",
    severity: "warning",
    says: /cluster-autoscaler-\S+ \(CreateContainerConfigError\) is not ready/,
    async inflict({ box }) {
      const add = {
        op: "add",
        path: "/spec/template/spec/containers/0/envFrom",
        value: [{ configMapRef: { name: "gone" } }],
      };
      await box.kubectl("patch", AUTOSCALER, "--type=json", "--patch", JSON.stringify([add]), SYSTEM);
      return () => box.kubectl("rollout", "undo", AUTOSCALER, SYSTEM);
    },
    symptom: [({ box }) => box.kubectl("get", "pods", SYSTEM), /CreateContainerConfigError/],
  },
  {
    rule: "region-mismatch",
    what: "the autoscaler looks in another region",
    says: /is of us-east-1, and the cluster is in us-west-2/,
    inflict: (patient) => changeAutoscaler(patient, "env", "AWS_REGION=us-east-1"),
  },
  {
    rule: "version-skew",
    what: "the autoscaler is years old",
    says: /made for Kubernetes 1.27/,
    inflict: (patient) =>
      changeAutoscaler(patient, "image", "*=registry.k8s.io/autoscaling/cluster-autoscaler:v1.27.8"),
  },
  {
    rule: "drain-blocked",
    what: "a budget allows no eviction",
    severity: "warning",
    says: /allows no eviction/,
    async inflict({ box }) {
      await box.create(budget("tight", 0));
      return () => box.create(budget("tight", 1));
    },
    symptom: [
      async ({ box }) => {
        const { items } = await box.get("pods", SYSTEM, "--selector=app.kubernetes.io/name=cluster-autoscaler");
        const { name } = items[0].metadata;
        const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
        const args = ["create", `--raw=/api/v1/namespaces/kube-system/pods/${name}/eviction?dryRun=All`, "-f", "-"];
        await box.kubectl("wait", "pdb/tight", SYSTEM, "--for=jsonpath={.status.observedGeneration}=1");
        return failureOf(box.run(box.sandbox.kubectl, args, { input: JSON.stringify(eviction) }));
      },
      /would violate the pod's disruption budget/,
    ],
  },
];

const NODES: Fault[] = [
  {
    rule: "autoscaler-tags-missing",
    what: "the workers lost their discovery tag",
    says: /lacks the tag k8s.io\/cluster-autoscaler\/enabled/,
    async inflict({ box }) {
      const { autoScaling } = box.aws();
      const group = { ResourceId: WORKERS, ResourceType: "auto-scaling-group" };
      const Tags = [{ ...group, Key: "k8s.io/cluster-autoscaler/enabled", Value: "true", PropagateAtLaunch: false }];
      await autoScaling.deleteTags({ Tags });
      const large = (name: string) =>
        pod(name, { nodeSelector: { "hawser/node-group": "workers" } }, { resources: { requests: { cpu: "1100m" } } });
      await box.create(large("first"), large("second"));
      return () => autoScaling.createOrUpdateTags({ Tags });
    },
    symptom: [eventsOf("second"), /NotTriggerScaleUp/],
  },
  {
    rule: "node-bootstrap-mismatch",
    what: "an AL2023 image is given bootstrap.sh",
    says: /AL2023, where a call of \/etc\/eks\/bootstrap.sh does not work/,
    async inflict({ retemplate, resize, workers, keepOnly }) {
      const sound = (await workers()).Instances!.map(({ InstanceId }) => InstanceId!);
      const restore = await retemplate({ UserData: btoa(`#!/bin/bash\n/etc/eks/bootstrap.sh ${NAME}\n`) });
      await resize(2);
      return () => restore().then(() => keepOnly(sound));
    },
    symptom: [consoles, /nodeadm: failed to decode the user data/],
  },
  {
    rule: "kms-key-unusable",
    what: "the disks' key is disabled",
    says: /is disabled/,
    async inflict({ box, resize }) {
      await box.aws().kms.disableKey({ KeyId: KEY });
      await resize(2);
      return () => resize(1).then(() => box.aws().kms.enableKey({ KeyId: KEY }));
    },
    symptom: [launchFailures, /Client.InvalidKMSKey.InvalidState/],
  },
  {
    rule: "resource-missing",
    what: "a security group of the template was deleted",
    says: /no such security group/,
    async inflict(patient) {
      const { GroupId, SecurityGroupIds } = await newSecurityGroup(patient, "doomed");
      const restore = await patient.retemplate({ SecurityGroupIds });
      await patient.box.aws().ec2.deleteSecurityGroup({ GroupId });
      await patient.resize(2);
      return () => patient.resize(1).then(restore);
    },
    symptom: [launchFailures, /The security group 'sg-\w+' does not exist/],
  },
  {
    rule: "launch-refused",
    what: "the template names a key pair that is gone",
    says: /last launch failed: "The key pair 'gone' does not exist/,
    async inflict({ retemplate, resize }) {
      const restore = await retemplate({ KeyName: "gone" });
      await resize(2);
      return () => resize(1).then(restore);
    },
    symptom: [launchFailures, /The key pair 'gone' does not exist/],
  },
  {
    rule: "cni-not-before-nodes",
    what: "the CNI was deleted",
    says: /has nodes, but no CNI/,
    async inflict({ box }) {
      const { eks } = box.aws();
      const cni = { clusterName: NAME, addonName: "vpc-cni" };
      const { addonVersion, serviceAccountRoleArn, configurationValues } = (await eks.describeAddon(cni)).addon!;
      await eks.deleteAddon(cni);
      return () => eks.createAddon({ ...cni, addonVersion, serviceAccountRoleArn, configurationValues });
    },
    symptom: [consoles, /cni plugin not initialized/],
  },
  {
    rule: "addon-cannot-schedule",
    what: "every group was scaled to zero",
    says: /Its pods have no node to run on/,
    async inflict({ box, resize }) {
      const { eks } = box.aws();
      const [nodegroupName] = (await eks.listNodegroups({ clusterName: NAME })).nodegroups!;
      const scale = (desiredSize: number) =>
        Promise.all([
          resize(desiredSize),
          eks.updateNodegroupConfig({ clusterName: NAME, nodegroupName, scalingConfig: { desiredSize } }),
        ]);
      await scale(0);
      await ward.soon(() => box.kubectl("wait", "nodes", "--all", "--for=delete"));
      return () => scale(1);
    },
    symptom: [
      async ({ box }) =>
        JSON.stringify((await box.aws().eks.describeAddon({ clusterName: NAME, addonName: "coredns" })).addon),
      /DEGRADED/,
    ],
  },
];

export const FAULTS = [...ACCESS, ...NETWORK, ...IDENTITIES, ...WORKLOADS, ...NODES];

/** It comes last: while aws-auth counts, a caller who is locked out cannot tell that everyone is, and API mode is final. */
export const LOCK_OUT: Fault = {
  rule: "no-admin-access",
  what: "the only administrator lost the policy",
  says: /nobody else is made an administrator/,
  async inflict({ box, cluster }) {
    const { eks } = box.aws();
    await eks.createAccessEntry({ clusterName: NAME, principalArn: ward.WORKER_ROLE, type: "EC2_LINUX" });
    await eks.updateClusterConfig({ name: NAME, accessConfig: { authenticationMode: "API" } });
    await ward.soon(async () => {
      if ((await cluster()).accessConfig?.authenticationMode !== "API") throw new Error("The mode has not changed.");
    });
    const grant = {
      clusterName: NAME,
      principalArn: `arn:aws:iam::123456789012:role/${OPERATOR.role}`,
      policyArn: `arn:aws:eks::aws:cluster-access-policy/${ADMIN_POLICY}`,
    };
    await eks.disassociateAccessPolicy(grant);
    return () => eks.associateAccessPolicy({ ...grant, accessScope: { type: "cluster" } });
  },
  symptom: [({ box }) => failureOf(box.kubectl("get", "nodes")), /Forbidden/],
};
