import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";
import { IAM } from "@aws-sdk/client-iam";
import { beforeAll, expect, test } from "vitest";
import { publicImages } from "../../src/sandbox/account/images.ts";
import { sandboxStatus, stopSandbox } from "../../src/sandbox/index.ts";
import { OPERATOR } from "../../src/sandbox/protocol.ts";
import { folderWith, hawser } from "../support/cli.ts";
import { eventually, failureOf, WORKED } from "../support/sandbox.ts";
import { LONGEST_WAIT, takeTurn } from "../support/turns.ts";

const [first, second] = [folderWith(), folderWith()];
beforeAll(async () => {
  const endTurn = await takeTurn();
  return () => Promise.all([first, second].map(stopSandbox)).finally(endTurn);
}, LONGEST_WAIT);

const sandbox = (cwd: string, word: string, env = {}) => hawser(["sandbox", word], { cwd, env });

async function pidIn(directory: string) {
  const status = await sandboxStatus(directory);
  if (status.state !== "running") throw new Error(`The sandbox is ${status.state}.`);
  return status.pid;
}

test("two directories have a sandbox each, and one that died is replaced", async () => {
  const [one, other] = await Promise.all([sandbox(first, "up"), sandbox(second, "up")]);
  expect(one.stdout).toMatch(/running at http:\/\/127\.0\.0\.1:\d+/);
  expect(other.stdout).not.toBe(one.stdout);

  process.kill(await pidIn(first), "SIGKILL");
  await eventually(async () =>
    expect(await sandbox(first, "status")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("has died") }),
  );
  expect((await sandbox(first, "up")).stderr).toContain("The sandbox had died");
  expect((await sandbox(second, "status")).exitCode).toBe(0);
});

test("a fleet's instance is as its template says, and holds its subnet until it ends", async () => {
  const { endpoint } = (await sandboxStatus(second)) as { endpoint: string };
  const credentials = { accessKeyId: OPERATOR.accessKeyId, secretAccessKey: OPERATOR.secret };
  const config = { endpoint, credentials, region: "us-west-2" };
  const [ec2, iam] = [new EC2(config), new IAM(config)];
  const spotRole = () => failureOf(iam.getRole({ RoleName: "AWSServiceRoleForEC2Spot" }));
  const { Vpc } = await ec2.createVpc({ CidrBlock: "10.0.0.0/16" });
  const SubnetId = (await ec2.createSubnet({ VpcId: Vpc?.VpcId, CidrBlock: "10.0.0.0/24" })).Subnet?.SubnetId;
  const ImageId = publicImages(config.region).find(({ amiType }) => amiType === "AL2023_x86_64_STANDARD")?.id;
  await iam.createInstanceProfile({ InstanceProfileName: "nodes" });
  await ec2.createLaunchTemplate({
    LaunchTemplateName: "pool",
    LaunchTemplateData: { ImageId, IamInstanceProfile: { Name: "nodes" } },
  });
  expect(await spotRole()).not.toBe(WORKED);

  const { Errors, Instances } = await ec2.createFleet({
    Type: "instant",
    TargetCapacitySpecification: { TotalTargetCapacity: 1, DefaultTargetCapacityType: "spot" },
    LaunchTemplateConfigs: [
      {
        LaunchTemplateSpecification: { LaunchTemplateName: "pool", Version: "$Latest" },
        Overrides: (["m6g.large", "m5.large"] as const).map((InstanceType) => ({ InstanceType, SubnetId })),
      },
    ],
  });
  const InstanceIds = Instances?.[0]?.InstanceIds;
  expect(Errors).toMatchObject([{ ErrorMessage: expect.stringContaining("architecture") }]);
  expect(await spotRole()).toBe(WORKED);
  expect((await ec2.describeInstances({ InstanceIds })).Reservations?.[0]?.Instances).toMatchObject([
    {
      InstanceType: "m5.large",
      InstanceLifecycle: "spot",
      IamInstanceProfile: { Arn: expect.stringMatching(/nodes$/) },
    },
  ]);

  expect(await failureOf(ec2.deleteSubnet({ SubnetId }))).toContain("has dependencies");
  await ec2.terminateInstances({ InstanceIds });
  expect(await failureOf(ec2.deleteSubnet({ SubnetId }))).toBe(WORKED);
});

test("a sandbox ends when it is taken down, or when its folder is deleted", async () => {
  await sandbox(first, "down");
  expect(existsSync(join(first, ".hawser/sandbox"))).toBe(false);
  const { endpoint } = (await sandboxStatus(second)) as { endpoint: string };
  rmSync(second, { recursive: true });
  // Not by `fetch`, which may never settle if its server dies as it connects.
  const knock = async () => {
    const socket = connect(Number(new URL(endpoint).port), "127.0.0.1");
    await once(socket, "connect").finally(() => socket.destroy());
  };
  await eventually(async () => expect(await failureOf(knock())).toContain("ECONNREFUSED"));
});

test("with no conda, it says how to get one", async () => {
  const { exitCode, stderr } = await sandbox(first, "up", { PATH: "", XDG_CACHE_HOME: folderWith() });
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/none of micromamba, mamba and conda is on PATH\. Install one/);
});

test("an install that was cut short is begun anew", async () => {
  // Each run of this installer leaves a file in the prefix, and fails.
  const script =
    '#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir -p "$2" && touch "$2/part-$$"\necho "no space left"\nexit 1\n';
  const [tools, cache] = [folderWith({ micromamba: script }), folderWith()];
  chmodSync(join(tools, "micromamba"), 0o755);
  const env = { PATH: `${tools}:/usr/bin:/bin`, XDG_CACHE_HOME: cache };
  for (const _attempt of [1, 2]) expect((await sandbox(first, "up", env)).stderr).toContain("no space left");
  expect(
    readdirSync(cache, { recursive: true, encoding: "utf8" }).filter((file) => file.includes("part-")),
  ).toHaveLength(1);
});
