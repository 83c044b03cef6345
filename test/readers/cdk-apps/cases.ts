import { CustomResource, Stack, Tags, Token } from "aws-cdk-lib";
import { AutoScalingGroup, Signals, UpdatePolicy } from "aws-cdk-lib/aws-autoscaling";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as legacy from "aws-cdk-lib/aws-eks";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import * as iam from "aws-cdk-lib/aws-iam";
import { addon, after, autoMode, ENV, lookup, nodeRole, object, older, withNodes } from "./app.ts";
import { allControllers, controller, issuer, karpenter, ownNodeClass, store } from "./controllers.ts";

type Build = (stack: Stack) => unknown;

const albController = {
  version: eks.AlbControllerVersion.V2_8_2,
  repository: `602401143452.dkr.ecr.${ENV.region}.amazonaws.com/amazon/aws-load-balancer-controller`,
};
const NGINX = { chart: "nginx", repository: "https://example.github.io/charts" };
const settings = object("v1", "ConfigMap", "settings");
const ipam = object("v1", "ConfigMap", "amazon-vpc-cni", {
  metadata: { namespace: "kube-system" },
  data: { "enable-windows-ipam": "true" },
});
const podOf = (spec = {}) => ({ spec: { containers: [{ name: "app", image: "app" }], ...spec } });
const workload = (kind: string, spec = {}) => object("apps/v1", kind, "app", { spec: { template: podOf(spec) } });

function podWithAccount(cluster: any, waits: boolean) {
  const account = cluster.addServiceAccount("App", { name: "app" });
  after(cluster.addManifest("Pod", object("v1", "Pod", "app", podOf({ serviceAccountName: "app" }))), waits && account);
}

function besideAutoMode(stack: Stack, ...addons: string[]) {
  const cluster = autoMode(stack);
  const group = cluster.addNodegroupCapacity("Extra");
  for (const name of addons) {
    if (name === "coredns") after(addon(cluster, name), group);
    else after(group, addon(cluster, name));
  }
  return cluster;
}

const dualStack = (stack: Stack) =>
  new ec2.Vpc(stack, "Vpc", {
    ipProtocol: ec2.IpProtocol.DUAL_STACK,
    subnetConfiguration: [
      { name: "Public", subnetType: ec2.SubnetType.PUBLIC },
      { name: "Private", subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS },
    ],
  });
const ipv6 = (stack: Stack) => ({
  ipFamily: eks.IpFamily.IP_V6,
  vpc: dualStack(stack),
  vpcSubnets: [{ subnetType: ec2.SubnetType.PRIVATE_WITH_EGRESS }],
});

/** `range` is given the cluster's resource. */
function ownIpv6Nodes(stack: Stack, range: (resource: eks.CfnCluster) => string) {
  const cluster = withNodes(stack, ipv6(stack));
  const details = {
    name: cluster.clusterName,
    apiServerEndpoint: cluster.clusterEndpoint,
    certificateAuthority: cluster.clusterCertificateAuthorityData,
    cidr: range(cluster.node.defaultChild as eks.CfnCluster),
  };
  const lines = Object.entries(details).map(([key, value]) => `    ${key}: ${value}`);
  const config = ["apiVersion: node.eks.aws/v1alpha1", "kind: NodeConfig", "spec:", "  cluster:", ...lines];
  const role = nodeRole(stack, "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly");
  role.addToPolicy(
    new iam.PolicyStatement({
      actions: ["ec2:AssignIpv6Addresses", "ec2:Describe*", "ec2:CreateTags"],
      resources: ["*"],
    }),
  );
  new eks.CfnAccessEntry(stack, "Entry", {
    clusterName: cluster.clusterName,
    principalArn: role.roleArn,
    type: "EC2_LINUX",
  });
  new AutoScalingGroup(stack, "Own", {
    vpc: cluster.vpc,
    role,
    securityGroup: cluster.clusterSecurityGroup,
    instanceType: new ec2.InstanceType("m6i.large"),
    machineImage: ec2.MachineImage.fromSsmParameter(
      "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id",
    ),
    userData: ec2.UserData.custom(config.join("\n")),
  });
}

function windows(stack: Stack) {
  const cluster = withNodes(stack);
  cluster.role.addManagedPolicy(iam.ManagedPolicy.fromAwsManagedPolicyName("AmazonEKSVPCResourceController"));
  cluster.addNodegroupCapacity("Windows", { amiType: eks.NodegroupAmiType.WINDOWS_CORE_2022_X86_64 });
  return cluster;
}

function selfManaged(stack: Stack, props: object) {
  return older(stack).addAutoScalingGroupCapacity("Own", {
    instanceType: new ec2.InstanceType("m6i.large"),
    machineImageType: legacy.MachineImageType.BOTTLEROCKET,
    ...props,
  });
}

function autoscaler(cluster: any) {
  const account = cluster.addServiceAccount("Autoscaler", { name: "autoscaler", namespace: "kube-system" });
  account.addToPrincipalPolicy(
    new iam.PolicyStatement({ actions: ["autoscaling:*", "ec2:*", "eks:*"], resources: ["*"] }),
  );
  const values = {
    autoDiscovery: { clusterName: cluster.clusterName },
    awsRegion: cluster.stack.region,
    rbac: { serviceAccount: { create: false, name: "autoscaler" } },
  };
  after(cluster.addHelmChart("Autoscaler", { chart: "cluster-autoscaler", namespace: "kube-system", values }), account);
}

/** A provider of the app's own, which the cluster knows nothing of. */
function ownProvider(stack: Stack, props: any, access: "awaited" | "unawaited" | "none") {
  const cluster = withNodes(stack, props);
  const kubectlProvider = new eks.KubectlProvider(stack, "Own", {
    cluster,
    kubectlLayer: stack.node.findChild("kubectl") as any,
  });
  const seen = eks.Cluster.fromClusterAttributes(stack, "Seen", { clusterName: cluster.clusterName, kubectlProvider });
  const policy = eks.AccessPolicy.fromAccessPolicyName("AmazonEKSClusterAdminPolicy", {
    accessScopeType: eks.AccessScopeType.CLUSTER,
  });
  const principal = kubectlProvider.role?.roleArn ?? "";
  const entry =
    access !== "none" && new eks.AccessEntry(stack, "OwnEntry", { cluster, principal, accessPolicies: [policy] });
  after(seen.addManifest("Settings", settings), access === "awaited" && entry);
}

function isolated(stack: Stack, ...services: string[]) {
  const subnetType = ec2.SubnetType.PRIVATE_ISOLATED;
  const vpc = new ec2.Vpc(stack, "Vpc", { subnetConfiguration: [{ name: "Closed", subnetType }] });
  for (const subnet of vpc.isolatedSubnets) Tags.of(subnet).add("kubernetes.io/role/internal-elb", "1");
  vpc.addGatewayEndpoint("s3", { service: ec2.GatewayVpcEndpointAwsService.S3 });
  for (const name of ["ec2", "ecr.api", "ecr.dkr", "sts", ...services])
    vpc.addInterfaceEndpoint(name, { service: new ec2.InterfaceVpcEndpointAwsService(name) });
  return withNodes(stack, {
    vpc,
    vpcSubnets: [{ subnetType }],
    endpointAccess: eks.EndpointAccess.PRIVATE,
    defaultCapacity: 0,
  });
}

function acrossStacks(stack: Stack, waits: boolean) {
  const cluster = withNodes(stack);
  const [first, second] = ["Charts", "Objects"].map((name) => new Stack(stack.node.root, name, { env: ENV })) as [
    Stack,
    Stack,
  ];
  after(new eks.HelmChart(first, "Keda", { cluster, chart: "keda" }));
  new eks.KubernetesManifest(second, "Scaled", {
    cluster,
    manifest: [object("keda.sh/v1alpha1", "ScaledObject", "app")],
  });
  if (waits) second.addStackDependency(first);
}

function lateValues(stack: Stack) {
  const cluster = withNodes(stack, { defaultCapacity: 0 });
  const found = lookup(stack, "Custom::HawserLookup");
  const group = cluster.addNodegroupCapacity("Late", {
    minSize: 0,
    maxSize: 3,
    desiredSize: Token.asNumber(found.getAtt("Size")),
  });
  after(addon(cluster, "coredns", { addonVersion: found.getAttString("Version"), resolveConflicts: undefined }), group);
  return cluster;
}

export const HEALTHY: Record<string, Build> = {
  "Karpenter, with an instance profile and Pod Identity": (s) => karpenter(withNodes(s)),
  "Karpenter in the older module, with aws-auth and IRSA": (s) => karpenter(older(s)),
  "the controllers": (s) => allControllers(withNodes(s, { albController })),
  "the controllers in the older module": (s) => allControllers(older(s, { albController })),
  "Auto Mode with a class of its own, and the newer settings": (s) => {
    const cluster = autoMode(s, { deletionProtection: true });
    const resource = cluster.node.defaultChild as eks.CfnCluster;
    resource.upgradePolicy = { supportType: "STANDARD" };
    resource.zonalShiftConfig = { enabled: true };
    ownNodeClass(cluster);
  },
  "a group beside Auto Mode, with its add-ons": (s) => besideAutoMode(s, "vpc-cni", "kube-proxy", "coredns"),
  "a pod with a ServiceAccount": (s) => podWithAccount(withNodes(s), true),
  Fargate: (s) => autoMode(s, {}, eks.FargateCluster).addManifest("App", workload("Deployment")),
  "Fargate in the older module": (s) => older(s, { albController }, legacy.FargateCluster),
  IPv6: (s) => withNodes(s, ipv6(s)),
  "self-managed IPv6 nodes": (s) => ownIpv6Nodes(s, (resource) => resource.attrKubernetesNetworkConfigServiceIpv6Cidr),
  "IPv6 in the older module": (s) => older(s, ipv6(s)),
  "Windows, by the add-on": (s) =>
    addon(windows(s), "vpc-cni", { configurationValues: '{"enableWindowsIpam":"true"}' }),
  "Windows, by a manifest": (s) =>
    new eks.KubernetesManifest(s, "Ipam", { cluster: windows(s), manifest: [ipam], overwrite: true }),
  "Windows, by a patch": (s) =>
    new eks.KubernetesPatch(s, "Ipam", {
      cluster: windows(s),
      resourceName: "configmap/amazon-vpc-cni",
      resourceNamespace: "kube-system",
      applyPatch: { data: { "enable-windows-ipam": "true" } },
      restorePatch: {},
    }),
  "a roll with signals and a hook": (s) =>
    selfManaged(s, { signals: Signals.waitForAll(), updatePolicy: UpdatePolicy.rollingUpdate() }).addLifecycleHook(
      "Drain",
      {
        lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING",
      },
    ),
  "a provider of the app's own": (s) => ownProvider(s, {}, "awaited"),
  "isolated subnets with their endpoints": (s) => isolated(s, "eks", "lambda").addManifest("Settings", settings),
  "stacks in their order": (s) => acrossStacks(s, true),
  "a size and a version that Hawser's function gives": (s) => autoscaler(lateValues(s)),
};

const ofKarpenter =
  (slip: string): Build =>
  (s) =>
    karpenter(withNodes(s), slip);

/** The finding as `severity rule`, words of its message, and the app. */
export const SLIPS: Array<[string, string, Build]> = [
  ["error node-role-unmapped", "no access entry", ofKarpenter("no entry")],
  ["error node-pool-broken", "match no subnet", ofKarpenter("no subnet tags")],
  ["error node-pool-broken", "does not exist", ofKarpenter("another class")],
  ["error role-lacks-permission", "iam:PassRole", ofKarpenter("no PassRole")],
  ["error role-lacks-permission", "sqs:", ofKarpenter("no right to the queue")],
  ["error karpenter-cannot-run", "takes only a name", ofKarpenter("the queue's ARN")],
  ["warning karpenter-cannot-run", "no EventBridge rule", ofKarpenter("no rule")],
  ["error karpenter-cannot-run", "has no other", (s) => karpenter(withNodes(s, { defaultCapacity: 0 }))],
  ["warning version-skew", "1.0.0", ofKarpenter("an old version")],
  ["warning apply-order-race", "defined the kind", ofKarpenter("no wait for the chart")],
  ["warning apply-order-race", "its ServiceAccount", ofKarpenter("no wait for the account")],
  ["warning apply-order-race", "wait for a node", ofKarpenter("no wait for nodes")],
  ["error role-lacks-permission", "route53:", (s) => controller(withNodes(s), "external-dns", "no rights")],
  [
    "error workload-identity-missing",
    "no role of its own",
    (s) => controller(withNodes(s), "external-dns", "an account of its own"),
  ],
  ["warning apply-order-race", "made its namespace", (s) => controller(older(s), "cert-manager", "no namespace")],
  [
    "warning apply-order-race",
    "Nothing in the templates",
    (s) => withNodes(s).addServiceAccount("App", { namespace: "shop" }),
  ],
  [
    "warning apply-order-race",
    "defined the kind ClusterIssuer",
    (s) => {
      const cluster = older(s);
      controller(cluster, "cert-manager");
      cluster.addManifest("Issuer", issuer);
    },
  ],
  [
    "warning apply-order-race",
    "refuses the ClusterSecretStore",
    (s) => {
      const cluster = withNodes(s);
      after(cluster.addManifest("Store", store), controller(cluster, "external-secrets", "no wait"));
    },
  ],
  ["warning apply-order-race", "the webhook of", (s) => withNodes(s, { albController }).addHelmChart("App", NGINX)],
  ["warning apply-order-race", "ServiceAccount default/app", (s) => podWithAccount(withNodes(s), false)],
  ["warning apply-order-race", "before Charts/Keda", (s) => acrossStacks(s, false)],
  ["warning apply-order-race", "lets its function", (s) => ownProvider(s, {}, "unawaited")],
  ["error applier-cannot-reach-api", "no access entry", (s) => ownProvider(s, {}, "none")],
  [
    "error applier-cannot-reach-api",
    "outside the VPC",
    (s) => ownProvider(s, { endpointAccess: eks.EndpointAccess.PRIVATE }, "awaited"),
  ],
  [
    "error applier-cannot-reach-api",
    "endpoint for eks and lambda",
    (s) => isolated(s).addManifest("Settings", settings),
  ],
  [
    "error applier-cannot-reach-api",
    "cannot fetch a chart",
    (s) => isolated(s, "eks", "lambda").addHelmChart("App", NGINX),
  ],
  [
    "error applier-cannot-reach-api",
    "TCP 443",
    (s) => {
      const vpc = new ec2.Vpc(s, "Vpc");
      const securityGroups = [new ec2.SecurityGroup(s, "Own", { vpc })];
      withNodes(s, { vpc, kubectlProviderOptions: { securityGroups } }).addManifest("Settings", settings);
    },
  ],
  ["error cni-not-before-nodes", "has no CNI", (s) => besideAutoMode(s, "kube-proxy", "coredns")],
  ["error auto-mode-incomplete", "no coredns and kube-proxy", (s) => besideAutoMode(s, "vpc-cni")],
  ["error node-role-unmapped", "no access entry", (s) => ownNodeClass(autoMode(s), "no entry")],
  [
    "error fargate-cannot-run",
    "no DaemonSet",
    (s) => older(s, {}, legacy.FargateCluster).addManifest("App", workload("DaemonSet")),
  ],
  [
    "error workload-identity-missing",
    "Fargate has no Pod Identity",
    (s) =>
      autoMode(s, {}, eks.FargateCluster).addServiceAccount("App", { identityType: eks.IdentityType.POD_IDENTITY }),
  ],
  ["error ipv6-incomplete", "no IPv6 range", (s) => withNodes(s, { ipFamily: eks.IpFamily.IP_V6 })],
  [
    "error role-lacks-permission",
    "AssignIpv6Addresses",
    (s) => {
      const role = nodeRole(
        s,
        "AmazonEKSWorkerNodePolicy",
        "AmazonEKS_CNI_Policy",
        "AmazonEC2ContainerRegistryPullOnly",
      );
      withNodes(s, { ...ipv6(s), defaultCapacity: 0 }).addNodegroupCapacity("Own", { nodeRole: role });
    },
  ],
  ["error addon-conflict", "amazon-vpc-cni", (s) => windows(s).addManifest("Ipam", ipam)],
  [
    "warning region-mismatch",
    "Its registry",
    (s) => withNodes(s, { albController: { version: albController.version } }),
  ],
  [
    "error auto-mode-incomplete",
    "for Fargate profile",
    (s) => autoMode(s).addFargateProfile("Jobs", { selectors: [{ namespace: "jobs" }] }),
  ],
  ["error node-bootstrap-mismatch", "service range", (s) => ownIpv6Nodes(s, () => "172.20.0.0/16")],
  [
    "warning apply-order-race",
    "defined the kind ClusterIssuer",
    (s) => {
      const cluster = withNodes(s);
      controller(cluster, "cert-manager");
      const properties = { ClusterName: cluster.clusterName, State: JSON.stringify({ objects: [issuer] }) };
      new CustomResource(s, "Objects", {
        resourceType: "Custom::HawserObjects",
        serviceToken: "arn:aws:lambda:eu-west-1:123456789012:function:f",
        properties,
      });
    },
  ],
  ["error windows-ipam-off", "enableWindowsIpam", windows],
  [
    "warning node-update-unsafe",
    "waits for no sign",
    (s) => selfManaged(s, { updatePolicy: UpdatePolicy.rollingUpdate() }),
  ],
  [
    "warning node-update-unsafe",
    "back to 2 nodes",
    (s) => {
      const cluster = withNodes(s, { defaultCapacity: 0 });
      cluster.addNodegroupCapacity("Scaled", { minSize: 2, maxSize: 20 });
      autoscaler(cluster);
    },
  ],
];

/** What would be a slip, if the templates showed all. */
export const UNDECIDED: Array<[string, string, Build]> = [
  ["cni-not-before-nodes", "may install anything", (s) => besideAutoMode(s).addHelmChart("Argo", { chart: "argo-cd" })],
  [
    "workload-identity-missing",
    "the name of the ServiceAccount",
    (s) => {
      const serviceAccount = { create: false, name: lookup(s, "Custom::HawserLookup").getAttString("Name") };
      withNodes(s).addHelmChart("Dns", { chart: "external-dns", values: { serviceAccount } });
    },
  ],
  [
    "karpenter-cannot-run",
    "values are not known",
    (s) => {
      const replicas = Token.asNumber(lookup(s, "Custom::HawserLookup").getAtt("Count"));
      withNodes(s).addHelmChart("Karpenter", { chart: "karpenter", values: { replicas } });
    },
  ],
  ["windows-ipam-off", "does not show all", (s) => windows(s).addHelmChart("App", NGINX)],
  ["node-pool-broken", "which subnets", (s) => [karpenter(withNodes(s), "no subnet tags"), lookup(s, "Custom::AWS")]],
];
