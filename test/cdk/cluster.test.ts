import { Stack } from "aws-cdk-lib";
import * as ec2 from "aws-cdk-lib/aws-ec2";
import * as iam from "aws-cdk-lib/aws-iam";
import * as kms from "aws-cdk-lib/aws-kms";
import { describe, expect, it } from "vitest";
import { Cluster, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { ADMIN, flattened, importedVpc, newApp, scenario, statesIn, synthesize } from "./scenario.ts";

describe("a cluster with no props", () => {
  const app = newApp();
  new Cluster(new Stack(app, "Control"), "Cluster");
  const result = synthesize(app);
  const [cluster] = result.properties("Control", "AWS::EKS::Cluster");

  it("keeps the defaults whose change would upgrade or replace it", () => {
    expect(cluster).toMatchObject({
      Name: expect.stringMatching(/^Control-Cluster-[0-9A-F]{8}$/),
      Version: "1.36",
      BootstrapSelfManagedAddons: true,
      AccessConfig: { AuthenticationMode: "API", BootstrapClusterCreatorAdminPermissions: true },
      KubernetesNetworkConfig: { ServiceIpv4Cidr: "172.20.0.0/16" },
    });
  });

  it("sits in the private subnets of a new VPC", () => {
    const subnets = cluster.ResourcesVpcConfig.SubnetIds.map(({ Ref }) => Ref);
    expect(subnets).toEqual([expect.stringContaining("PrivateSubnet1"), expect.stringContaining("PrivateSubnet2")]);
  });

  it("has one function, which cannot enter the cluster, and no add-on that would wait for a node", () => {
    expect(result.properties("Control", "AWS::Lambda::Function")).toMatchObject([{ Handler: "index.account" }]);
    expect(JSON.stringify(result.properties("Control", "AWS::EKS::AccessEntry"))).not.toContain("AccountRole");
    expect(result.properties("Control", "AWS::EKS::Addon").map(({ AddonName }) => AddonName)).toEqual([
      "vpc-cni",
      "kube-proxy",
    ]);
    expect(result.findings()).toEqual([]);
  });

  it("warns that nobody can get in, and that the version will age", () => {
    expect(result.warnings()).toEqual(["no-version", "no-admin"]);
  });

  it("gives the kubeconfig command as an output", () => {
    const outputs = Object.values<any>(result.template("Control").Outputs).map(({ Value }) => flattened(Value));
    expect(outputs).toEqual(["aws eks update-kubeconfig --name ? --region ?"]);
  });
});

it("counts an admin who is added later, once", () => {
  const { app, control, cluster } = scenario({ admins: [] });
  const user = new iam.User(control, "User");
  cluster.addAdmin(user);
  cluster.addAdmin(user);
  const result = synthesize(app);
  expect(result.warnings()).toEqual([]);
  expect(result.resources("Control", "AWS::EKS::AccessEntry")).toHaveLength(1);
});

it("maps admins in aws-auth, and keeps one entry for the function that writes it", () => {
  const result = synthesize(scenario({ accessMode: "aws-auth" }).app);
  expect(statesIn(result, "Control").flatMap(({ awsAuth }) => awsAuth.roles)).toEqual([
    { arn: ADMIN, username: "admin:{{SessionName}}", groups: ["system:masters"] },
  ]);
  const entries = result.properties("Control", "AWS::EKS::AccessEntry");
  expect(entries.map(({ PrincipalArn }) => PrincipalArn["Fn::GetAtt"][0])).toEqual([
    expect.stringContaining("HandlerRole"),
  ]);
});

it("takes the user's role, security group and key", () => {
  const { app, cluster } = scenario((stack: Stack) => ({
    vpc: importedVpc(stack),
    role: iam.Role.fromRoleArn(stack, "Role", "arn:aws:iam::123456789012:role/eks", { mutable: false }),
    securityGroups: [ec2.SecurityGroup.fromSecurityGroupId(stack, "Group", "sg-0123456789abcdef3")],
    secretsKey: new kms.Key(stack, "Key"),
  }));
  cluster.connections.allowDefaultPortFrom(ec2.Peer.ipv4("10.0.0.0/8"));
  const result = synthesize(app);
  expect(result.properties("Control", "AWS::EKS::Cluster")).toMatchObject([
    {
      RoleArn: "arn:aws:iam::123456789012:role/eks",
      ResourcesVpcConfig: { SecurityGroupIds: ["sg-0123456789abcdef3"] },
      EncryptionConfig: [{ Provider: { KeyArn: expect.anything() } }],
    },
  ]);
  expect(result.resources("Control", "AWS::EC2::SecurityGroup")).toEqual([]);
  expect(result.properties("Control", "AWS::EC2::SecurityGroupIngress")).toMatchObject([
    { GroupId: "sg-0123456789abcdef3", CidrIp: "10.0.0.0/8", FromPort: 443 },
  ]);
});

it("picks a service range that is clear of the VPC", () => {
  const { app } = scenario((stack: Stack) => ({ vpc: importedVpc(stack, { vpcCidrBlock: "172.20.0.0/16" }) }));
  expect(synthesize(app).facts().cluster.serviceCidr).toBe("10.100.0.0/16");
});

it("makes the log group before EKS can", () => {
  const result = synthesize(scenario({ logs: {} }).app);
  const [group] = result.resources("Control", "AWS::Logs::LogGroup");
  expect(group.Properties).toEqual({ LogGroupName: "/aws/eks/demo/cluster", RetentionInDays: 90 });
  expect(result.resources("Control", "AWS::EKS::Cluster")[0].DependsOn).toContain(group.id);
});

describe("the function that applies objects", () => {
  const functionFor = (props: object) => {
    const { app, data, cluster } = scenario(props);
    new ServiceAccount(data, "One", { cluster, name: "one" });
    new ServiceAccount(data, "Two", { cluster, name: "two" });
    const result = synthesize(app);
    const [handler, ...others] = result.properties("Data", "AWS::Lambda::Function");
    expect(others).toEqual([]);
    return { handler, result };
  };

  it("stays out of the VPC while the API is open, and is outlived by its access", () => {
    const { handler, result } = functionFor({});
    expect(handler.VpcConfig).toBeUndefined();
    expect(handler.Layers).toBeUndefined();
    const access = ["AWS::EKS::AccessEntry", "AWS::IAM::Policy"].map((type) => result.resources("Data", type)[0].id);
    for (const { DependsOn } of result.resources("Data", "Custom::HawserObjects")) {
      expect(DependsOn).toEqual(expect.arrayContaining(access));
    }
  });

  it.each([{ endpoint: "private" }, { publicCidrs: ["1.2.3.0/24"] }])("runs in the VPC with %j", (props) => {
    const { handler } = functionFor(props);
    expect(handler.VpcConfig.SubnetIds).toHaveLength(3);
    expect(JSON.stringify(handler.VpcConfig.SecurityGroupIds)).toContain("ClusterSecurityGroupId");
  });

  it("goes through the proxy, but not to the API", () => {
    const { Variables } = functionFor({ endpoint: "private", proxy: { url: "http://proxy.example:3128" } }).handler
      .Environment;
    expect(Variables.HTTPS_PROXY).toBe("http://proxy.example:3128");
    expect(JSON.stringify(Variables.NO_PROXY)).toContain("Endpoint");
  });
});

describe("an imported cluster", () => {
  const imported = (attributes: object, roleArn?: string) => {
    const app = newApp();
    const stack = new Stack(app, "Data");
    const vpc = importedVpc(stack);
    const handlerRole = roleArn === undefined ? undefined : iam.Role.fromRoleArn(stack, "Deployer", roleArn);
    const base = {
      clusterName: "theirs",
      version: "1.35",
      vpc,
      handlerRole,
      clusterSecurityGroupId: "sg-0123456789abcdef3",
    };
    return { app, stack, cluster: Cluster.fromAttributes(stack, "Cluster", { ...base, ...attributes }) };
  };

  it("takes managed nodes, whose role serves the CNI too", () => {
    const { app, stack, cluster } = imported({});
    new Nodes(stack, "Workers", { cluster, type: "managed" });
    const result = synthesize(app);
    expect(result.properties("Data", "AWS::EKS::Nodegroup")).toMatchObject([
      { ClusterName: "theirs", Version: "1.35" },
    ]);
    expect(JSON.stringify(result.properties("Data", "AWS::IAM::Role"))).toContain("AmazonEKS_CNI_Policy");
  });

  it("names the attribute that a construct lacks", () => {
    const { stack, cluster } = imported({ serviceCidr: "172.20.0.0/16" });
    expect(() => new Nodes(stack, "Workers", { cluster })).toThrow(/Data\/Workers: .*give clusterEndpoint/);
    expect(() => new ServiceAccount(stack, "App", { cluster, name: "app" })).toThrow(/give oidcProviderArn/);
  });

  it("that takes no entries gets its rows through the user's role", () => {
    const details = {
      accessMode: "aws-auth",
      clusterEndpoint: "https://abc.eks.example",
      clusterCertificateAuthorityData: "Q0E=",
      serviceCidr: "172.20.0.0/16",
    };
    const lacking = imported(details);
    expect(() => new Nodes(lacking.stack, "Workers", { cluster: lacking.cluster })).toThrow(/handlerRole/);

    const { app, stack, cluster } = imported(details, ADMIN);
    new Nodes(stack, "Workers", { cluster });
    const result = synthesize(app);
    expect(result.resources("Data", "AWS::EKS::AccessEntry")).toEqual([]);
    expect(result.properties("Data", "AWS::Lambda::Function")).toMatchObject([{ Role: ADMIN }, { Role: ADMIN }]);
    expect(statesIn(result, "Data")[0].awsAuth.roles[0].groups).toContain("system:nodes");
  });
});
