// This file plays CloudFormation and Lambda: it hands the synthesized resources to the bundled function as events.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { Stack } from "aws-cdk-lib";
import { beforeAll, expect, it } from "vitest";
import { parse } from "yaml";
import { EbsStorage, Nodes, ServiceAccount } from "../../src/cdk/index.ts";
import { createBareCluster, createNodeRole, createRole } from "../support/bare-cluster.ts";
import { eventually, readyNodes, useSandbox } from "../support/sandbox.ts";
import { ENV, importedVpc, scenario, synthesize } from "./scenario.ts";

const box = useSandbox();
const arnOf = (role: string) => `arn:aws:iam::${ENV.account}:role/${role}`;

function synthesizeWith({ account, fsType }) {
  const { app, data, cluster } = scenario((stack: Stack) => ({ accessMode: "aws-auth", vpc: importedVpc(stack) }));
  new Nodes(data, "Workers", { cluster, labels: { team: "shop" } });
  new ServiceAccount(data, "Checkout", { cluster, namespace: "shop", name: account });
  new EbsStorage(data, "Disks", { cluster, className: "fast", default: true, fsType });
  new Nodes(new Stack(app, "More", { env: ENV }), "Batch", { cluster });
  return synthesize(app);
}

const first = synthesizeWith({ account: "checkout", fsType: "ext4" });
const second = synthesizeWith({ account: "payments", fsType: "xfs" });

let bare: Awaited<ReturnType<typeof createBareCluster>>;
let lambdaEnvironment: Record<string, string | undefined>;

/** Fills in what CloudFormation would. A role is named for the construct that it belongs to. */
function filled(value: any): any {
  if (Array.isArray(value)) return value.map(filled);
  if (typeof value !== "object") return value;
  const [name, argument] = Object.entries<any>(value)[0] ?? [];
  if (name === "Fn::Join") return filled(argument[1]).join(argument[0]);
  if (name === "Fn::Base64") return Buffer.from(filled(argument)).toString("base64");
  if (!/^(Ref$|Fn::)/.test(name ?? "")) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, filled(item)]));
  }
  const target = String(argument);
  const role = /(Workers|Batch|Checkout|Handler)Role\w+,Arn$/.exec(target)?.[1];
  if (role) return arnOf(role);
  if (/Endpoint/.test(target)) return bare.cluster.endpoint;
  if (/certificateauthority/.test(target)) return bare.cluster.certificateAuthority!.data;
  throw new Error(`Nothing stands for ${JSON.stringify(value)}.`);
}

/** The function has only the rights and the entry that its template gives it. */
async function makeFunctionRole() {
  const { iam, eks, sts } = box.aws();
  const RoleArn = await createRole(box, "Handler", { AWS: `arn:aws:iam::${ENV.account}:root` });
  const [{ PolicyDocument }] = first.properties("More", "AWS::IAM::Policy");
  await iam.putRolePolicy({
    RoleName: "Handler",
    PolicyName: "Own",
    PolicyDocument: JSON.stringify(filled(PolicyDocument)),
  });
  const [{ ClusterName, PrincipalArn, AccessPolicies }] = filled(first.properties("More", "AWS::EKS::AccessEntry"));
  const entry = { clusterName: ClusterName, principalArn: PrincipalArn };
  await eks.createAccessEntry(entry);
  for (const { PolicyArn, AccessScope } of AccessPolicies)
    await eks.associateAccessPolicy({ ...entry, policyArn: PolicyArn, accessScope: { type: AccessScope.Type } });
  const { Credentials } = await sts.assumeRole({ RoleArn, RoleSessionName: "function" });
  return {
    AWS_REGION: ENV.region,
    AWS_ACCESS_KEY_ID: Credentials!.AccessKeyId,
    AWS_SECRET_ACCESS_KEY: Credentials!.SecretAccessKey,
    AWS_SESSION_TOKEN: Credentials!.SessionToken,
  };
}

beforeAll(async () => {
  const [{ Version, KubernetesNetworkConfig }] = first.properties("Control", "AWS::EKS::Cluster");
  const kubernetesNetworkConfig = { serviceIpv4Cidr: KubernetesNetworkConfig.ServiceIpv4Cidr };
  bare = await createBareCluster(box, "demo", { version: Version, kubernetesNetworkConfig });
  lambdaEnvironment = await makeFunctionRole();
});

/** Runs the asset of the cloud assembly, far from any node_modules, and returns what it puts at the response URL. */
async function invoke(event: object) {
  const [{ Metadata }] = first.resources("Data", "AWS::Lambda::Function");
  const code = pathToFileURL(join(first.folder, Metadata["aws:asset:path"], "index.mjs"));
  const answers: any[] = [];
  const s3 = createServer(async (request, response) => {
    answers.push({ method: request.method, ...((await json(request)) as object) });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(s3, "listening");
  const ResponseURL = `http://127.0.0.1:${(s3.address() as any).port}/answer?X-Amz-Signature=unlogged`;
  const call = `await (await import("${code}")).handler(JSON.parse(process.argv[1]), { getRemainingTimeInMillis: () => 60000 })`;
  const args = ["--input-type=module", "--eval", call, JSON.stringify({ ...event, ResponseURL })];
  const env = { ...box.sandbox.env, ...lambdaEnvironment };
  const { all: log } = await box.run(process.execPath, args, { env }).finally(() => s3.close());
  expect(log).not.toContain("unlogged");
  expect(answers).toHaveLength(1);
  return answers[0];
}

/** One custom resource through its life, found by the start of its logical id. */
function resource(stack: string, prefix: string) {
  let last: { PhysicalResourceId: string; OldResourceProperties: object } | undefined;
  return async (RequestType: "Create" | "Update" | "Delete", app = first, overrides = {}) => {
    const { id, Type, Properties } = app
      .resources(stack, "Custom::HawserObjects")
      .find(({ id }) => id.startsWith(prefix));
    const ServiceToken = `arn:aws:lambda:${ENV.region}:${ENV.account}:function:handler`;
    const ResourceProperties = filled({ ...Properties, ServiceToken, ...overrides });
    const StackId = `arn:aws:cloudformation:${ENV.region}:${ENV.account}:stack/${stack}/5b918d10-cd98-11ea-90d5-0a9cd3354c18`;
    const names = { StackId, RequestId: randomUUID(), LogicalResourceId: id };
    const answer = await invoke({
      ...names,
      RequestType,
      ServiceToken,
      ResourceType: Type,
      ResourceProperties,
      ...(RequestType === "Update"
        ? last
        : RequestType === "Delete" && { PhysicalResourceId: last!.PhysicalResourceId }),
    });
    expect(answer).toMatchObject({ method: "PUT", ...names });
    // A new id would make CloudFormation delete what the update has just applied.
    if (RequestType !== "Create") expect(answer.PhysicalResourceId).toBe(last!.PhysicalResourceId);
    last = { PhysicalResourceId: answer.PhysicalResourceId, OldResourceProperties: ResourceProperties };
    return [answer.Status, answer.Reason].filter(Boolean).join(": ");
  };
}

const workers = resource("Data", "WorkersAccess");

async function mappedRoles() {
  const { data } = await box.get("configmap", "aws-auth", "-n", "kube-system");
  return parse(data.mapRoles)
    .map(({ rolearn }) => rolearn)
    .sort();
}

it("creates a ServiceAccount, prunes it when it is renamed, and deletes its successor", async () => {
  const checkout = resource("Data", "Checkout");
  const annotated = async () =>
    (await box.get("serviceaccounts", "-n", "shop")).items
      .filter(({ metadata }) => metadata.name !== "default")
      .map(({ metadata }) => [metadata.name, metadata.annotations["eks.amazonaws.com/role-arn"]]);
  expect(await checkout("Create")).toBe("SUCCESS");
  expect(await annotated()).toEqual([["checkout", arnOf("Checkout")]]);
  expect(await checkout("Update", second)).toBe("SUCCESS");
  expect(await annotated()).toEqual([["payments", arnOf("Checkout")]]);
  expect(await checkout("Delete", second)).toBe("SUCCESS");
  expect(await annotated()).toEqual([]);
});

it("replaces a StorageClass whose parameters change", async () => {
  const disks = resource("Data", "Disks");
  const fsType = async () => (await box.get("storageclass", "fast")).parameters["csi.storage.k8s.io/fstype"];
  expect([await disks("Create"), await fsType()]).toEqual(["SUCCESS", "ext4"]);
  expect([await disks("Update", second), await fsType()]).toEqual(["SUCCESS", "xfs"]);
  expect(await disks("Delete", second)).toBe("SUCCESS");
  expect(await box.kubectl("get", "storageclasses", "-o", "name")).not.toContain("fast");
});

it("lets a node from the synthesized user data join, once its row is there", async () => {
  await createNodeRole(box, "Workers");
  const [{ LaunchTemplateData: launch }] = first.properties("Data", "AWS::EC2::LaunchTemplate");
  const { Parameter } = await box.aws().ssm.getParameter({ Name: launch.ImageId.replace("resolve:ssm:", "") });
  await box.aws().ec2.runInstances({
    ImageId: Parameter!.Value,
    InstanceType: launch.InstanceType,
    UserData: filled(launch.UserData),
    MetadataOptions: launch.MetadataOptions,
    IamInstanceProfile: { Name: "Workers" },
    SecurityGroupIds: [bare.cluster.resourcesVpcConfig!.clusterSecurityGroupId!],
    SubnetId: bare.subnets[0],
    MinCount: 1,
    MaxCount: 1,
  });
  await eventually(async () => expect(String(await box.troubles())).toContain("Unauthorized"));

  expect(await workers("Create")).toBe("SUCCESS");
  await eventually(async () =>
    expect(await readyNodes(box), String(await box.troubles())).toMatchObject([
      { metadata: { labels: { team: "shop" } } },
    ]),
  );
});

it("merges aws-auth across stacks, and removes only its own row", async () => {
  const batch = resource("More", "BatchAccess");
  expect(await batch("Create")).toBe("SUCCESS");
  expect(await mappedRoles()).toEqual([arnOf("Batch"), arnOf("Workers")]);
  expect(await batch("Delete")).toBe("SUCCESS");
  expect(await mappedRoles()).toEqual([arnOf("Workers")]);
});

it("fails with the API server's reason, and its rollback removes what it had made", async () => {
  const broken = resource("Data", "Checkout");
  const map = (name: string) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "default" } });
  const State = JSON.stringify({ objects: [map("a-good-one"), map("not_a_name")] });
  const maps = () => box.kubectl("get", "configmaps", "-n", "default", "-o", "name");
  expect(await broken("Create", first, { State })).toMatch(/^FAILED: .*not_a_name/);
  expect(await maps()).toContain("a-good-one");
  expect(await broken("Delete", first, { State })).toBe("SUCCESS");
  expect(await maps()).not.toContain("a-good-one");
});

it("deletes with success when the cluster is gone, where a creation fails", async () => {
  const { eks } = box.aws();
  await eks.deleteCluster({ name: "demo" });
  await eventually(async () => expect((await eks.listClusters({})).clusters).toEqual([]));
  expect(await workers("Delete")).toBe("SUCCESS");

  const late = resource("More", "BatchAccess");
  expect(await late("Create")).toMatch(/^FAILED: Cluster demo does not exist/);
  expect(await late("Delete")).toBe("SUCCESS");
});
