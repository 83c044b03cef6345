// A healthy cluster with one of everything that the live reader asks for, as AWS and Kubernetes would answer.
// A test file that uses it must mock `connectKube` to return `aws.kube`.
import { KubeForbidden } from "../../src/clients/kube/errors.ts";
import { ACCOUNT, awsError, fakeAws, type Handlers, ISSUER, roleArn } from "./fake-account.ts";

export const KEY = `arn:aws:kms:us-west-2:${ACCOUNT}:key/11111111-2222-3333-4444-555555555555`;
const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

export const allow = (...Action: string[]) => ({ Effect: "Allow", Action, Resource: "*" });
const policy = (...Statement: object[]) => JSON.stringify({ Version: "2012-10-17", Statement });
export const trusting = (name: string) => ({
  Effect: "Allow",
  Action: ["sts:AssumeRole", "sts:TagSession"],
  Principal: { Service: `${name}.amazonaws.com` },
});
export const trustingAccount = (name: string) => ({
  Effect: "Allow",
  Action: "sts:AssumeRoleWithWebIdentity",
  Principal: { Federated: `arn:aws:iam::${ACCOUNT}:oidc-provider/${ISSUER}` },
  Condition: { StringEquals: { [`${ISSUER}:sub`]: `system:serviceaccount:${name}` } },
});
export const role = (trust: object, ...actions: string[]) => ({ trust, inline: [allow(...actions)] });
const tags = (pairs: object) => Object.entries(pairs).map(([Key, Value]) => ({ Key, Value }));

export const object = (kind: string, name: string, fields: object = {}, metadata: object = {}) => ({
  kind,
  metadata: { name, namespace: "kube-system", ...metadata },
  ...fields,
});

export function workload(kind: string, name: string, serviceAccountName: string, image: string, container = {}) {
  const spec = { serviceAccountName, containers: [{ name: "main", image, env: [], args: [], ...container }] };
  return object(kind, name, { spec: { template: { metadata: { labels: { app: name } }, spec } } });
}

export const volume = (name: string, csi: object, more: object = {}) =>
  object("PersistentVolume", name, {
    spec: { csi, claimRef: { namespace: "shop", name: `${name}-claim` }, ...more },
    status: { phase: "Bound" },
  });

const READY = { conditions: [{ type: "Ready", status: "True" }] };

const node = (id: string) =>
  object("Node", `node-${id}`, {
    spec: { providerID: `aws:///us-west-2a/${id}` },
    status: { ...structuredClone(READY), nodeInfo: { kubeletVersion: "v1.36.1" } },
  });

const scalingGroup = (name: string, id: string, more: object) => ({
  AutoScalingGroupName: name,
  VPCZoneIdentifier: "subnet-a,subnet-b",
  ...{ MinSize: 1, MaxSize: 3, DesiredCapacity: 1 },
  Instances: [{ InstanceId: id, LifecycleState: "InService" }],
  ...more,
});

const subnet = (SubnetId: string, third: number, zone: string, Tags: object[] = []) => ({
  ...{ SubnetId, VpcId: "vpc-1", CidrBlock: `10.0.${third}.0/24`, MapPublicIpOnLaunch: false, Tags },
  ...{ AvailabilityZone: `us-west-2${zone}`, AvailabilityZoneId: `usw2-${zone}`, AvailableIpAddressCount: 200 },
});

export const nodeConfig = (certificateAuthority = "Y2E=") =>
  btoa(`apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster: { name: shop, apiServerEndpoint: "https://api.test", certificateAuthority: "${certificateAuthority}", cidr: 172.20.0.0/16 }
`);

export const nodeRow = (arn: string) =>
  `- { rolearn: "${arn}", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes] }\n`;

function kubernetesObjects() {
  const keys = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map((name) => ({
    name,
    valueFrom: { secretKeyRef: { name: "aws-secret", key: name, optional: true } },
  }));
  const account = (name: string, role: string) =>
    object("ServiceAccount", name, {}, { annotations: { [ROLE_ANNOTATION]: roleArn(role) } });
  const pod = (owner: string, serviceAccountName: string, env: object[]) =>
    object(
      "Pod",
      `${owner}-1`,
      { spec: { serviceAccountName, containers: [{ name: "main", env }] }, status: structuredClone(READY) },
      { labels: { app: owner }, ownerReferences: [{ kind: "ReplicaSet", name: `${owner}-abc` }] },
    );
  return [
    ...[node("i-1"), node("i-2")],
    object("ConfigMap", "aws-auth", { data: { mapRoles: nodeRow(roleArn("batch")) } }),
    ...[account("aws-node", "cni"), account("scaler", "scaler"), account("ebs-csi-controller-sa", "ebs")],
    workload("DaemonSet", "aws-node", "aws-node", "amazon-k8s-cni:v1", {
      env: [{ name: "WARM_ENI_TARGET", value: "1" }],
    }),
    workload("DaemonSet", "eks-pod-identity-agent", "default", "eks-pod-identity-agent:v1"),
    workload("Deployment", "coredns", "coredns", "coredns:v1"),
    workload("Deployment", "ebs-csi-controller", "ebs-csi-controller-sa", "aws-ebs-csi-driver:v1", { env: keys }),
    workload("Deployment", "efs-csi-controller", "efs-csi-controller-sa", "aws-efs-csi-driver:v2"),
    workload("Deployment", "scaler", "scaler", "cluster-autoscaler:v1.36.0", {
      args: ["--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/shop"],
    }),
    pod("coredns", "coredns", []),
    pod("ebs-csi-controller", "ebs-csi-controller-sa", [
      { name: "AWS_CONTAINER_CREDENTIALS_FULL_URI", value: "agent" },
    ]),
    pod("efs-csi-controller", "efs-csi-controller-sa", [
      { name: "AWS_CONTAINER_CREDENTIALS_FULL_URI", value: "agent" },
    ]),
    pod("scaler", "scaler", [{ name: "AWS_ROLE_ARN", value: roleArn("scaler") }]),
    object("StorageClass", "shared", {
      provisioner: "efs.csi.aws.com",
      parameters: { provisioningMode: "efs-ap", fileSystemId: "fs-1" },
    }),
    volume("files", { driver: "efs.csi.aws.com", volumeHandle: "fs-1::fsap-1" }),
    volume("disk", { driver: "ebs.csi.aws.com", volumeHandle: "vol-1" }),
    object("PodDisruptionBudget", "dns", {
      spec: { maxUnavailable: 1, selector: { matchLabels: { app: "coredns" } } },
    }),
    object("Service", "front", { spec: { type: "LoadBalancer", ports: [{ port: 443, targetPort: 9443 }] } }),
    object("APIService", "metrics", { spec: { service: { namespace: "kube-system", name: "front" } } }),
  ];
}

function healthy(): any {
  const internal = () => tags({ "kubernetes.io/role/internal-elb": "1" });
  const discovery = { "k8s.io/cluster-autoscaler/shop": "owned" };
  const fromNodes = { UserIdGroupPairs: [{ GroupId: "sg-eks" }] };
  const addon = (role?: string) => ({ status: "ACTIVE", addonVersion: "v1", serviceAccountRoleArn: role });
  return {
    cluster: {
      ...{ name: "shop", status: "ACTIVE", version: "1.36", roleArn: roleArn("cluster"), endpoint: "https://api.test" },
      certificateAuthority: { data: "Y2E=" },
      identity: { oidc: { issuer: `https://${ISSUER}` } },
      accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
      kubernetesNetworkConfig: { serviceIpv4Cidr: "172.20.0.0/16" },
      encryptionConfig: [{ provider: { keyArn: KEY } }],
      resourcesVpcConfig: {
        ...{ vpcId: "vpc-1", subnetIds: ["subnet-a", "subnet-b"], clusterSecurityGroupId: "sg-eks" },
        ...{ endpointPrivateAccess: true, endpointPublicAccess: true, publicAccessCidrs: ["0.0.0.0/0"] },
      },
    },
    managed: {
      ...{ nodegroupName: "system", status: "ACTIVE", nodeRole: roleArn("system"), subnets: ["subnet-a", "subnet-b"] },
      ...{ amiType: "AL2023_x86_64_STANDARD", version: "1.36", instanceTypes: ["m6i.large"] },
      scalingConfig: { minSize: 1, maxSize: 3, desiredSize: 1 },
      resources: { autoScalingGroups: [{ name: "eks-system" }] },
    },
    scalingGroups: [
      scalingGroup("eks-system", "i-1", { Tags: tags({ ...discovery, "eks:nodegroup-name": "system" }) }),
      scalingGroup("batch", "i-2", { Tags: tags(discovery), LaunchTemplate: { LaunchTemplateId: "lt-1" } }),
    ],
    instances: ["i-1", "i-2"].map((InstanceId) => ({ InstanceId, MetadataOptions: { HttpPutResponseHopLimit: 1 } })),
    template: {
      ...{ ImageId: "ami-1", InstanceType: "m6i.large", SecurityGroupIds: ["sg-eks"], UserData: nodeConfig() },
      IamInstanceProfile: { Name: "batch" },
      BlockDeviceMappings: [{ Ebs: { KmsKeyId: KEY } }],
    },
    image: { Name: "amazon-eks-node-al2023-x86_64-standard-1.36-v1", Architecture: "x86_64" },
    activities: [],
    profiles: {},
    instanceProfiles: { batch: "batch" },
    queues: {},
    addons: { "vpc-cni": addon(roleArn("cni")), coredns: addon(), "aws-efs-csi-driver": addon() },
    entries: { [roleArn("admin")]: "STANDARD", [roleArn("system")]: "EC2_LINUX" },
    adminPolicies: [{ policyArn: "AmazonEKSClusterAdminPolicy", accessScope: { type: "cluster" } }],
    associations: { "efs-csi-controller-sa": roleArn("efs") },
    audiences: ["sts.amazonaws.com"],
    roles: {
      cluster: role(trusting("eks"), "ec2:*"),
      system: role(trusting("ec2"), "ec2:DescribeInstances", "ecr:*", "eks-auth:*"),
      batch: role(trusting("ec2"), "ec2:DescribeInstances", "ecr:*", "eks-auth:*"),
      cni: role(trustingAccount("kube-system:aws-node"), "ec2:*"),
      ebs: role(trustingAccount("kube-system:ebs-csi-controller-sa"), "ec2:*"),
      efs: role(trusting("pods.eks"), "elasticfilesystem:*", "ec2:*"),
      scaler: role(trustingAccount("kube-system:scaler"), "autoscaling:*", "ec2:*", "eks:*"),
    },
    sharedPolicy: [allow("sts:GetCallerIdentity")],
    key: { Arn: KEY, KeyState: "Enabled" },
    keyPolicy: [{ ...allow("kms:*"), Principal: "*" }],
    grants: [],
    dns: true,
    dhcp: { "domain-name": "us-west-2.compute.internal", "domain-name-servers": "AmazonProvidedDNS" },
    subnets: [subnet("subnet-a", 0, "a", internal()), subnet("subnet-b", 1, "b", internal()), subnet("public", 2, "a")],
    routes: [{ DestinationCidrBlock: "0.0.0.0/0", NatGatewayId: "nat-1" }],
    nat: { NatGatewayId: "nat-1", SubnetId: "public", NatGatewayAddresses: [{ PublicIp: "198.51.100.7" }] },
    endpoints: [],
    securityGroups: [
      {
        GroupId: "sg-eks",
        Tags: tags({ "kubernetes.io/cluster/shop": "owned" }),
        IpPermissions: [{ IpProtocol: "-1", ...fromNodes }],
        IpPermissionsEgress: [{ IpProtocol: "-1", IpRanges: [{ CidrIp: "0.0.0.0/0" }] }],
      },
      { GroupId: "sg-efs", IpPermissions: [{ IpProtocol: "tcp", FromPort: 2049, ToPort: 2049, ...fromNodes }] },
    ],
    mountTargets: { "fs-1": ["subnet-a", "subnet-b"] },
    objects: kubernetesObjects(),
  };
}

function found<T>(thing: T | undefined, code: string) {
  if (thing === undefined) throw awsError(code);
  return thing;
}

function handlersOf(c: any): Handlers {
  const described = (name: string) => ({
    Arn: roleArn(name),
    AssumeRolePolicyDocument: policy(found(c.roles[name], "NoSuchEntityException").trust),
  });
  const balancerTags = tags({ "elbv2.k8s.aws/cluster": "shop", "service.k8s.aws/stack": "kube-system/front" });
  const gateway = [{ DestinationCidrBlock: "0.0.0.0/0", GatewayId: "igw-1" }];
  return {
    describeCluster: () => ({ cluster: c.cluster }),
    listNodegroups: () => ({ nodegroups: ["system"] }),
    describeNodegroup: () => ({ nodegroup: c.managed }),
    listFargateProfiles: () => ({ fargateProfileNames: Object.keys(c.profiles) }),
    describeFargateProfile: ({ fargateProfileName }) => ({ fargateProfile: c.profiles[fargateProfileName] }),
    listAddons: () => ({ addons: Object.keys(c.addons) }),
    describeAddon: ({ addonName }) => ({ addon: c.addons[addonName] }),
    describeAddonVersions: () => ({ addons: [{ addonVersions: [{ addonVersion: "v1" }] }] }),
    listAccessEntries: () => ({ accessEntries: Object.keys(c.entries) }),
    describeAccessEntry: ({ principalArn }) => ({ accessEntry: { principalArn, type: c.entries[principalArn] } }),
    listAssociatedAccessPolicies: ({ principalArn }) => ({
      associatedAccessPolicies:
        principalArn === roleArn("admin") ? c.adminPolicies : (c.entryPolicies?.[principalArn] ?? []),
    }),
    listPodIdentityAssociations: () => ({
      associations: Object.keys(c.associations).map((id) => ({
        associationId: id,
        namespace: "kube-system",
        serviceAccount: id,
      })),
    }),
    describePodIdentityAssociation: ({ associationId }) => ({
      association: { roleArn: c.associations[associationId] },
    }),
    describeAutoScalingGroups: () => ({ AutoScalingGroups: c.scalingGroups }),
    describeScalingActivities: () => ({ Activities: c.activities }),
    describeInstances: () => ({ Reservations: [{ Instances: c.instances }] }),
    describeLaunchTemplateVersions: () => ({ LaunchTemplateVersions: [{ LaunchTemplateData: c.template }] }),
    describeInstanceTypeOfferings: () => ({
      InstanceTypeOfferings: ["a", "b"].map((zone) => ({ Location: `us-west-2${zone}` })),
    }),
    describeImages: () => ({ Images: [c.image] }),
    describeVpcs: () => ({ Vpcs: [{ CidrBlock: "10.0.0.0/16", DhcpOptionsId: "dopt-1" }] }),
    describeDhcpOptions: () => ({
      DhcpOptions: [
        { DhcpConfigurations: Object.entries(c.dhcp).map(([Key, Value]) => ({ Key, Values: [{ Value }] })) },
      ],
    }),
    describeVpcAttribute: () => ({ EnableDnsSupport: { Value: c.dns }, EnableDnsHostnames: { Value: true } }),
    describeVpcEndpoints: () => ({ VpcEndpoints: c.endpoints }),
    describeSubnets: () => ({ Subnets: c.subnets }),
    describeRouteTables: () => ({
      RouteTables: [
        { RouteTableId: "rtb-main", Associations: [{ Main: true }], Routes: c.routes },
        { RouteTableId: "rtb-public", Associations: [{ SubnetId: "public" }], Routes: gateway },
      ],
    }),
    describeNatGateways: () => ({ NatGateways: [c.nat] }),
    describeSecurityGroups: () => ({ SecurityGroups: c.securityGroups }),
    describeLoadBalancers: () => ({ LoadBalancers: [{ VpcId: "vpc-1", LoadBalancerArn: "front" }] }),
    describeTags: () => ({ TagDescriptions: [{ ResourceArn: "front", Tags: balancerTags }] }),
    describeMountTargets: ({ FileSystemId }) => ({
      MountTargets: found(c.mountTargets[FileSystemId], "FileSystemNotFound").map((SubnetId) => ({
        MountTargetId: SubnetId,
        SubnetId,
      })),
    }),
    describeMountTargetSecurityGroups: () => ({ SecurityGroups: ["sg-efs"] }),
    getInstanceProfile: ({ InstanceProfileName: name }) => ({
      InstanceProfile: { Roles: [{ Arn: roleArn(found(c.instanceProfiles[name], "NoSuchEntityException")) }] },
    }),
    getQueueUrl: ({ QueueName }) => ({ QueueUrl: found(c.queues[QueueName], "QueueDoesNotExist") }),
    getOpenIDConnectProvider: () => ({ ClientIDList: c.audiences }),
    listRoles: () => ({ Roles: Object.keys(c.roles).map(described) }),
    getRole: ({ RoleName }) => ({ Role: described(RoleName) }),
    listRolePolicies: () => ({ PolicyNames: ["own"] }),
    getRolePolicy: ({ RoleName }) => ({ PolicyDocument: policy(...c.roles[RoleName].inline) }),
    listAttachedRolePolicies: () => ({ AttachedPolicies: [{ PolicyArn: `arn:aws:iam::${ACCOUNT}:policy/shared` }] }),
    getPolicy: () => ({ Policy: { DefaultVersionId: "v1" } }),
    getPolicyVersion: () => ({ PolicyVersion: { Document: policy(...c.sharedPolicy) } }),
    describeKey: () => ({ KeyMetadata: c.key }),
    getKeyPolicy: () => ({ Policy: policy(...c.keyPolicy) }),
    listGrants: () => ({ Grants: c.grants }),
  };
}

export type Change = (cluster: any) => unknown;

/** The account of a cluster after a change. `denied` names SDK methods and Kubernetes kinds. */
export function fakeCluster(change: Change = () => {}, denied: readonly string[] = [], more: Handlers = {}) {
  const cluster = healthy();
  cluster.find = (kind: string, name: string) =>
    cluster.objects.find((it) => it.kind === kind && it.metadata.name === name);
  cluster.remove = (kind: string, name: string) =>
    cluster.objects.splice(cluster.objects.indexOf(cluster.find(kind, name)), 1);
  cluster.container = (kind: string, name: string) => cluster.find(kind, name).spec.template.spec.containers[0];
  change(cluster);
  const refusals = denied.map((method) => [method, () => found(undefined, "AccessDenied")]);
  const account = fakeAws({ ...handlersOf(cluster), ...Object.fromEntries(refusals), ...more });
  const list = async ({ kind, name = undefined, fieldSelector = undefined }) => {
    const call = name === "aws-auth" ? "aws-auth" : kind;
    account.calls.push(call);
    if (denied.includes(call)) throw new KubeForbidden(403, {}, "Forbidden.");
    const isAsked = ({ metadata }) => (name ? metadata.name === name : !fieldSelector || metadata.name !== "aws-auth");
    return cluster.objects.filter((it) => it.kind === kind && isAsked(it));
  };
  Object.assign(account.aws, { kube: { list, get: async (ref) => (await list(ref))[0] } });
  return account;
}
