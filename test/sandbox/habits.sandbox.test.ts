import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { beforeAll, expect, test } from "vitest";
import { allPages } from "../../src/clients/aws/pages.ts";
import { startSandbox, stopSandbox } from "../../src/sandbox/index.ts";
import { OPERATOR } from "../../src/sandbox/protocol.ts";
import { folderWith, hawser } from "../support/cli.ts";
import { eventually, failureOf } from "../support/sandbox.ts";
import { LONGEST_WAIT, takeTurn } from "../support/turns.ts";

const cwd = folderWith();
const credentials = { accessKeyId: OPERATOR.accessKeyId, secretAccessKey: OPERATOR.secret };
const config = { endpoint: "", credentials, region: "us-west-2", maxAttempts: 1 };

beforeAll(async () => {
  const endTurn = await takeTurn();
  await hawser(["sandbox", "up", "--seed", "7", "--scale", "1"], { cwd });
  config.endpoint = (await startSandbox({ directory: cwd })).endpoint;
  return () => stopSandbox(cwd).finally(endTurn);
}, LONGEST_WAIT);

test("its habits stay until it is discarded, and the provider keeps its pauses", async () => {
  expect((await startSandbox({ directory: cwd })).env.VCR_MODE).toBeUndefined();
  expect((await hawser(["sandbox", "up", "--habits"], { cwd })).stderr).toContain("running with seed 7 and scale 1");
});

test("the SDK meets pages, and a NAT gateway that is not yet available", async () => {
  const ec2 = new EC2(config);
  const first = await ec2.describeSubnets({});
  const all = await allPages(
    (NextToken) => ec2.describeSubnets({ NextToken }),
    (page) => page.Subnets,
  );
  expect(first.Subnets!.length).toBeLessThan(all.length);
  expect(all).toHaveLength((await ec2.describeAvailabilityZones({})).AvailabilityZones!.length);
  const { AllocationId } = await ec2.allocateAddress({});
  await ec2.createNatGateway({ SubnetId: all[0]!.SubnetId, AllocationId });
  expect((await ec2.describeNatGateways({})).NatGateways).toMatchObject([{ State: "pending" }]);
});

test("EKS comes to know a new role", async () => {
  const trust = { Effect: "Allow", Principal: { Service: "eks.amazonaws.com" }, Action: "sts:AssumeRole" };
  const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement: [trust] });
  const { Role } = await new IAM(config).createRole({ RoleName: "new", AssumeRolePolicyDocument });
  const create = () => new EKS(config).createCluster({ name: "a", roleArn: Role!.Arn, resourcesVpcConfig: {} });
  // The role is judged before the subnets.
  await eventually(async () => expect(await failureOf(create())).toContain("Subnet Id is required"));
});

test("a burst is throttled, and status counts what was refused", async () => {
  const eks = new EKS(config);
  const endings = await Promise.all(Array.from({ length: 300 }, () => failureOf(eks.listClusters({}))));
  const refused = endings.filter((ending) => ending.includes("TooManyRequestsException")).length;
  expect((await hawser(["sandbox", "status"], { cwd })).stdout).toContain(`eks:ListClusters  ${refused}`);
});
