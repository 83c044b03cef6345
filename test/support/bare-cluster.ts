import { eventually, type TestSandbox } from "./sandbox.ts";

const NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"];

export async function createRole(box: TestSandbox, RoleName: string, Principal: object, policies: string[] = []) {
  const { iam } = box.aws();
  const Statement = [{ Effect: "Allow", Principal, Action: "sts:AssumeRole" }];
  const { Role } = await iam.createRole({
    RoleName,
    AssumeRolePolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
  });
  for (const policy of policies)
    await iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${policy}` });
  return Role!.Arn!;
}

/** A node role with an instance profile of the same name. */
export async function createNodeRole(box: TestSandbox, name: string) {
  const arn = await createRole(box, name, { Service: "ec2.amazonaws.com" }, NODE_POLICIES);
  await box.aws().iam.createInstanceProfile({ InstanceProfileName: name });
  await box.aws().iam.addRoleToInstanceProfile({ InstanceProfileName: name, RoleName: name });
  return arn;
}

/**
 * A cluster with no nodes in us-west-2, made with the AWS SDK alone in a few seconds, and chosen as kubectl's context.
 * Its subnets are private, behind a NAT gateway. `settings` are laid over the request to EKS.
 */
export async function createBareCluster(box: TestSandbox, name: string, settings = {}) {
  const { ec2, eks } = box.aws();
  const subnets = ["a", "b"].map((last) => `subnet-0000000000000000${last}`);
  await box.sandbox.makeStandIns({ region: "us-west-2", things: subnets.map((id) => ({ kind: "subnet", id })) });
  await eks.createCluster({
    name,
    roleArn: await createRole(box, `${name}-cluster`, { Service: "eks.amazonaws.com" }, ["AmazonEKSClusterPolicy"]),
    resourcesVpcConfig: { subnetIds: subnets, endpointPrivateAccess: true },
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    ...settings,
  });
  const cluster = await eventually(async () => {
    const { cluster } = await eks.describeCluster({ name });
    if (cluster?.status !== "ACTIVE") throw new Error(`The cluster is ${cluster?.status}.`);
    return cluster;
  });
  box.write(`${name}.context.json`, { name, region: "us-west-2", existing: true });
  await box.succeed("kubeconfig", `${name}.context.json`);
  const { RouteTables } = await ec2.describeRouteTables({
    Filters: [{ Name: "association.subnet-id", Values: subnets }],
  });
  return { cluster, subnets, routeTables: RouteTables! };
}
