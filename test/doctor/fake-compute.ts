// The other kinds of compute, added to the fake cluster as AWS and Kubernetes would show them, and their faults.
import { roleArn } from "./fake-account.ts";
import { allow, type Change, object, role, trusting, workload } from "./fake-cluster.ts";

const set = Object.assign;
const NOW = new Date().toISOString();
const LONG_AGO = "2020-01-01T00:00:00Z";
const FOUND = { subnets: [{ id: "subnet-a" }, { id: "subnet-b" }], securityGroups: [{ id: "sg-eks" }] };

const conditions = (statuses: Record<string, string>, more = {}) => ({
  conditions: Object.entries(statuses).map(([type, status]) => ({ type, status, ...more })),
});

function serve(c, apiVersion: string, kind: string, name: string, fields: object, labels = {}) {
  const [group, version] = apiVersion.split("/");
  if (!c.find("APIService", `${version}.${group}`)) c.objects.push(object("APIService", `${version}.${group}`));
  c.objects.push(object(kind, name, { apiVersion, ...fields }, { creationTimestamp: LONG_AGO, labels }));
}

function addPool(c, apiVersion: string, kind: string, spec: object) {
  const ready = () => conditions({ Ready: "True" });
  serve(c, apiVersion, kind, "general", { spec, status: { ...FOUND, ...ready() } });
  const requirements = [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }];
  const template = { spec: { requirements, nodeClassRef: { kind, name: "general" } } };
  serve(c, "karpenter.sh/v1", "NodePool", "general", { spec: { template }, status: ready() });
}

function addKarpenter(c) {
  c.roles.pooled = structuredClone(c.roles.batch);
  c.roles.karpenter = role(trusting("pods.eks"), "ec2:*", "eks:*", "iam:*", "pricing:*", "sqs:*", "ssm:*");
  c.instanceProfiles.pooled = "pooled";
  c.entries[roleArn("pooled")] = "EC2_LINUX";
  c.associations.karpenter = roleArn("karpenter");
  c.queues.notices = "https://sqs.test/notices";
  const env = [{ name: "INTERRUPTION_QUEUE", value: "notices" }];
  const pod = structuredClone(c.find("Pod", "efs-csi-controller-1"));
  set(pod.spec, { serviceAccountName: "karpenter" });
  set(pod.metadata, { name: "karpenter-1", ownerReferences: [{ kind: "ReplicaSet", name: "karpenter-abc" }] });
  c.objects.push(
    object("ServiceAccount", "karpenter"),
    workload("Deployment", "karpenter", "karpenter", "public.ecr.aws/karpenter/controller:1.14.1", { env }),
    pod,
  );
  const amiSelectorTerms = [{ alias: "al2023@v20260101" }];
  addPool(c, "karpenter.k8s.aws/v1", "EC2NodeClass", { instanceProfile: "pooled", amiSelectorTerms });
}

/** Its instance runs, and its node has not joined. */
function addClaim(c, creationTimestamp = LONG_AGO) {
  const status = {
    providerID: "aws:///us-west-2a/i-3",
    ...conditions({ Launched: "True", Registered: "Unknown" }, { reason: "NodeNotFound" }),
  };
  serve(c, "karpenter.sh/v1", "NodeClaim", "general-x", { status }, { "karpenter.sh/nodepool": "general" });
  set(c.find("NodeClaim", "general-x").metadata, { creationTimestamp });
  c.instances.push({ InstanceId: "i-3", State: { Name: "running" } });
}

export function addAutoMode(c) {
  const on = () => ({ enabled: true });
  set(c.cluster, { computeConfig: on(), storageConfig: { blockStorage: on() } });
  set(c.cluster.kubernetesNetworkConfig, { elasticLoadBalancing: on() });
  c.roles.cluster.inline.push(allow("elasticloadbalancing:*"));
  c.roles.auto = structuredClone(c.roles.batch);
  c.entries[roleArn("auto")] = "EC2";
  c.entryPolicies = { [roleArn("auto")]: [{ policyArn: "AmazonEKSAutoNodePolicy", accessScope: { type: "cluster" } }] };
  c.addons["kube-proxy"] = c.addons.coredns;
  addPool(c, "eks.amazonaws.com/v1", "NodeClass", { role: "auto" });
}

export function addFargate(c) {
  c.roles.pods = role(trusting("eks-fargate-pods"), "ecr:*");
  c.entries[roleArn("pods")] = "FARGATE_LINUX";
  const place = { subnets: ["subnet-a", "subnet-b"], selectors: [{ namespace: "shop" }] };
  c.profiles.apps = { status: "ACTIVE", podExecutionRoleArn: roleArn("pods"), ...place };
}

function addApp(c, spec: object) {
  const app: any = workload("Deployment", "web", "default", "web:v1");
  set(app.metadata, { namespace: "shop" });
  set(app.spec.template.spec, spec);
  c.objects.push(app);
}

function addWindows(c, ipam: string) {
  set(c.image, { Name: "Windows_Server-2022-English-Core-EKS_Optimized-1.36-2026.01.01" });
  const start = "Start-EKSBootstrap.ps1 -EKSClusterName shop -APIServerEndpoint https://api.test -Base64ClusterCA Y2E=";
  set(c.template, { UserData: btoa(`<powershell>\n& ${start}\n</powershell>`) });
  c.entries[roleArn("batch")] = "EC2_WINDOWS";
  set(c.find("ConfigMap", "aws-auth"), { data: {} });
  c.objects.push(object("ConfigMap", "amazon-vpc-cni", { data: { "enable-windows-ipam": ipam } }));
}

function addHybrid(c) {
  const range = "10.80.0.0/16";
  set(c.cluster, { remoteNetworkConfig: { remoteNodeNetworks: [{ cidrs: [range] }] } });
  set(c.cluster.resourcesVpcConfig, { endpointPublicAccess: false });
  c.securityGroups[0].IpPermissions.push({
    IpProtocol: "tcp",
    FromPort: 443,
    ToPort: 443,
    IpRanges: [{ CidrIp: range }],
  });
  c.routes.push({ DestinationCidrBlock: range, TransitGatewayId: "tgw-1" });
  c.roles.hosts = role(trusting("rolesanywhere"), "ecr:*", "eks:DescribeCluster");
  c.entries[roleArn("hosts")] = "HYBRID_LINUX";
}

function useIpv6(c) {
  set(c.cluster, { kubernetesNetworkConfig: { ipFamily: "ipv6", serviceIpv6Cidr: "fd00:1::/108" } });
  set(c.template, { UserData: btoa(atob(c.template.UserData).replace("172.20.0.0/16", '"fd00:1::/108"')) });
  for (const [n, subnet] of c.subnets.entries()) {
    const range = { Ipv6CidrBlock: `2001:db8:0:${n}::/64`, Ipv6CidrBlockState: { State: "associated" } };
    set(subnet, { AssignIpv6AddressOnCreation: true, Ipv6CidrBlockAssociationSet: [range] });
  }
  c.securityGroups[0].IpPermissionsEgress[0].Ipv6Ranges = [{ CidrIpv6: "::/0" }];
  c.routes.push({ DestinationIpv6CidrBlock: "::/0", EgressOnlyInternetGatewayId: "eigw-1" });
}

function addIngress(c, controller: string) {
  const annotations = { "ingressclass.kubernetes.io/is-default-class": "true" };
  c.objects.push(
    object("Ingress", "web", { spec: {} }),
    object("IngressClass", "alb", { spec: { controller } }, { annotations }),
  );
}

export const COMPUTE_FAULTS: [rule: string, says: string, change: Change][] = [
  ["auto-mode-incomplete", "no kube-proxy", (c) => [addAutoMode(c), delete c.addons["kube-proxy"]]],
  ["fargate-cannot-run", "host's network", (c) => [addFargate(c), addApp(c, { hostNetwork: true })]],
  ["ingress-unserved", "not installed", (c) => addIngress(c, "ingress.k8s.aws/alb")],
  ["ingress-unserved", "Auto Mode, which is off", (c) => addIngress(c, "eks.amazonaws.com/alb")],
  ["ipv6-incomplete", "::/0", (c) => [useIpv6(c), c.routes.pop()]],
  ["karpenter-cannot-run", "notices does not exist", (c) => [addKarpenter(c), set(c, { queues: {} })]],
  ["node-claim-stuck", "i-3, which runs, but its node has not joined", (c) => [addKarpenter(c), addClaim(c)]],
  ["node-pool-broken", "does not exist", (c) => [addKarpenter(c), c.remove("EC2NodeClass", "general")]],
  ["node-pool-broken", "instance profile pooled", (c) => [addKarpenter(c), delete c.instanceProfiles.pooled]],
  [
    "node-pool-broken",
    'SubnetsReady: "No match"',
    (c) => [
      addKarpenter(c),
      set(
        c.find("EC2NodeClass", "general").status,
        conditions({ Ready: "False", SubnetsReady: "False" }, { message: "No match" }),
      ),
    ],
  ],
  ["node-role-unmapped", "role pooled", (c) => [addKarpenter(c), delete c.entries[roleArn("pooled")]]],
  ["node-role-unmapped", "AmazonEKSAutoNodePolicy", (c) => [addAutoMode(c), set(c, { entryPolicies: {} })]],
  ["remote-network-broken", "no route to 10.80.0.0/16", (c) => [addHybrid(c), c.routes.pop()]],
  ["role-lacks-permission", "eks-fargate-pods", (c) => [addFargate(c), set(c.roles.pods, { trust: trusting("ec2") })]],
  ["windows-ipam-off", "enableWindowsIpam", (c) => addWindows(c, "false")],
];

export const HEALTHY_COMPUTE: [what: string, change: Change][] = [
  ["Karpenter", addKarpenter],
  ["Auto Mode and its IngressClass", (c) => [addAutoMode(c), addIngress(c, "eks.amazonaws.com/alb")]],
  ["Windows and hybrid nodes", (c) => [addWindows(c, "true"), addHybrid(c)]],
  ["IPv6", useIpv6],
];

/** A new claim of Karpenter's, after a change that keeps its node from joining. */
export const claimAfter =
  (change: Change): Change =>
  (c) => [addKarpenter(c), addClaim(c, NOW), change(c)];
