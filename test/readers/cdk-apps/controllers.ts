// Each takes the one slip that it is to make.
import { CfnJson, Tags } from "aws-cdk-lib";
import * as eks from "aws-cdk-lib/aws-eks-v2";
import { Rule } from "aws-cdk-lib/aws-events";
import { SqsQueue } from "aws-cdk-lib/aws-events-targets";
import * as iam from "aws-cdk-lib/aws-iam";
import { Queue } from "aws-cdk-lib/aws-sqs";
import { after, nodeRole, object } from "./app.ts";

const allow = (grantee: any, actions: string[], resource = "*") =>
  grantee.addToPrincipalPolicy(new iam.PolicyStatement({ actions, resources: [resource] }));

const pool = (nodeClassRef: object) =>
  object("karpenter.sh/v1", "NodePool", "work", { spec: { template: { spec: { nodeClassRef, requirements: [] } } } });

function entry(cluster: any, role: iam.Role, type: string, accessPolicies?: any[]) {
  const props = { clusterName: cluster.clusterName, principalArn: role.roleArn, type, accessPolicies };
  return new eks.CfnAccessEntry(cluster.stack, "NodeEntry", props);
}

function selectors(cluster: any, slip?: string) {
  const tags = { "karpenter.sh/discovery": "shop" };
  if (slip !== "no subnet tags")
    for (const subnet of cluster.vpc.privateSubnets) Tags.of(subnet).add("karpenter.sh/discovery", "shop");
  return { subnetSelectorTerms: [{ tags }], securityGroupSelectorTerms: [{ id: cluster.clusterSecurityGroupId }] };
}

const LAUNCHES = ["ec2:RunInstances", "ec2:CreateFleet"];
const TAGGED = {
  RequestTag: [...LAUNCHES, "ec2:CreateLaunchTemplate", "ec2:CreateTags"],
  ResourceTag: [...LAUNCHES, "ec2:TerminateInstances", "ec2:DeleteLaunchTemplate"],
};

export function karpenter(cluster: any, slip?: string) {
  const { stack } = cluster;
  const role = nodeRole(
    stack,
    "AmazonEKSWorkerNodePolicy",
    "AmazonEKS_CNI_Policy",
    "AmazonEC2ContainerRegistryPullOnly",
  );
  const profile = new iam.InstanceProfile(stack, "Profile", { role });
  const groups = ["system:bootstrappers", "system:nodes"];
  if (cluster.awsAuth) cluster.awsAuth.addRoleMapping(role, { username: "system:node:{{EC2PrivateDNSName}}", groups });
  else if (slip !== "no entry") entry(cluster, role, "EC2_LINUX");

  const queue = new Queue(stack, "Queue");
  if (slip !== "no rule")
    new Rule(stack, "Interruptions", { eventPattern: { source: ["aws.ec2"] }, targets: [new SqsQueue(queue)] });
  const identityType = cluster.awsAuth ? eks.IdentityType.IRSA : eks.IdentityType.POD_IDENTITY;
  const account = cluster.addServiceAccount("Karpenter", { name: "karpenter", namespace: "kube-system", identityType });
  allow(account, [
    "ec2:Describe*",
    "ssm:GetParameter",
    "pricing:GetProducts",
    "eks:DescribeCluster",
    "iam:*InstanceProfile*",
  ]);
  for (const [key, actions] of Object.entries(TAGGED)) {
    // A key that holds the cluster's name can only be made at deployment.
    const value = { [`aws:${key}/kubernetes.io/cluster/${cluster.clusterName}`]: "owned" };
    const conditions = { StringEquals: new CfnJson(stack, key, { value }) };
    account.addToPrincipalPolicy(new iam.PolicyStatement({ actions, resources: ["*"], conditions }));
  }
  if (slip !== "no PassRole") allow(account, ["iam:PassRole"], role.roleArn);
  if (slip !== "no right to the queue") queue.grantConsumeMessages(account);

  const interruptionQueue = slip === "the queue's ARN" ? queue.queueArn : queue.queueName;
  const chart = cluster.addHelmChart("Karpenter", {
    chart: "karpenter",
    release: "karpenter",
    repository: "oci://public.ecr.aws/karpenter/karpenter",
    version: slip === "an old version" ? "1.0.0" : "1.8.1",
    namespace: "kube-system",
    wait: true,
    values: {
      settings: { clusterName: cluster.clusterName, interruptionQueue },
      serviceAccount: { create: false, name: account.serviceAccountName },
    },
  });
  after(chart, slip !== "no wait for the account" && account, slip !== "no wait for nodes" && cluster.defaultNodegroup);
  const spec = {
    ...(cluster.awsAuth ? { role: role.roleName } : { instanceProfile: profile.instanceProfileName }),
    amiSelectorTerms: [{ alias: "al2023@latest" }],
    ...selectors(cluster, slip),
  };
  const pools = cluster.addManifest(
    "Pools",
    object("karpenter.k8s.aws/v1", "EC2NodeClass", "work", { spec }),
    pool({ kind: "EC2NodeClass", name: slip === "another class" ? "default" : "work" }),
  );
  after(pools, slip !== "no wait for the chart" && chart);
}

export function ownNodeClass(cluster: any, slip?: string) {
  const role = nodeRole(cluster.stack, "AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly");
  const policyArn = `arn:${cluster.stack.partition}:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy`;
  if (slip !== "no entry") entry(cluster, role, "EC2", [{ policyArn, accessScope: { type: "cluster" } }]);
  cluster.addManifest(
    "Pools",
    object("eks.amazonaws.com/v1", "NodeClass", "work", { spec: { role: role.roleName, ...selectors(cluster) } }),
    pool({ kind: "NodeClass", name: "work" }),
  );
}

const RECORDS = ["route53:ChangeResourceRecordSets", "route53:List*", "route53:GetChange"];
const CHARTS = {
  "external-dns": { repository: "https://kubernetes-sigs.github.io/external-dns", actions: RECORDS },
  "cert-manager": { repository: "https://charts.jetstack.io", actions: RECORDS },
  "external-secrets": { repository: "https://charts.external-secrets.io", actions: ["secretsmanager:*", "ssm:Get*"] },
};

export function controller(cluster: any, name: keyof typeof CHARTS, slip?: string) {
  const { repository, actions } = CHARTS[name];
  const namespace = slip !== "no namespace" && cluster.addManifest(`${name}-ns`, object("v1", "Namespace", name));
  const account = after(cluster.addServiceAccount(name, { name, namespace: name }), namespace);
  if (slip !== "no rights") allow(account, actions);
  const chart = cluster.addHelmChart(name, {
    chart: name,
    release: name,
    repository,
    namespace: name,
    wait: slip !== "no wait",
    values: { serviceAccount: slip === "an account of its own" ? { name: "other" } : { create: false, name } },
  });
  return after(chart, account, cluster.defaultNodegroup, cluster.albController);
}

export const store = object("external-secrets.io/v1", "ClusterSecretStore", "aws");
export const issuer = object("cert-manager.io/v1", "ClusterIssuer", "acme");

export function allControllers(cluster: any) {
  controller(cluster, "external-dns");
  after(cluster.addManifest("Issuer", issuer), controller(cluster, "cert-manager"));
  after(cluster.addManifest("Store", store), controller(cluster, "external-secrets"));
}
