import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { folderWith, hawser } from "../../support/cli.ts";
import { box, emptyAfterwards } from "./box.ts";

const REGION = "us-east-1";
const BUCKET = `hawser-state-123456789012-${REGION}`;

const SPEC = `region: ${REGION}
state: managed
network: { zones: 2, nat: none }
access:
  principals:
    - { arn: "arn:aws:iam::123456789012:user/pull-requests", policies: [{ name: AmazonEKSAdminViewPolicy }] }
environments:
  dev:
    name: week-dev
    nodes: { general: { spot: true, subnets: public, size: 2 } }
    identities: { shop/cart: { statements: [{ Effect: Allow, Action: "s3:GetObject", Resource: "*" }] } }
    charts: { shop/web: { chart: ./web, values: { greeting: hello } } }
  prod: { name: week-prod, nodes: {} }
`;

const FILES = {
  "hawser.yaml": SPEC,
  "web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 0.1.0\n",
  "web/templates/page.yaml": `apiVersion: v1
kind: ConfigMap
metadata: { name: page }
data: { greeting: {{ .Values.greeting }} }
`,
};

const EDITED = SPEC.replace('"s3:GetObject"', '"*"').replace("greeting: hello", "greeting: welcome");

/** No `--sandbox`, which would give each folder a sandbox of its own. The clones share only the account. */
function clone(directory: string, keys: object = {}) {
  const run = (...args: string[]) => hawser(args, { cwd: directory, env: { ...box.sandbox.env, ...keys } });
  const succeed = async (...args: string[]) => {
    const result = await run(...args);
    expect(result.exitCode, result.all).toBe(0);
    return result;
  };
  return { directory, run, succeed, write: (name: string, text: string) => writeFileSync(join(directory, name), text) };
}

export function teamWeek() {
  emptyAfterwards(REGION);
  const first = clone(folderWith(FILES));
  const second = clone(folderWith({ ...FILES, "hawser.yaml": EDITED }));
  const handOver = (file: string) => cpSync(join(first.directory, file), join(second.directory, file));
  const instances = async () => {
    const Filters = [{ Name: "instance-state-name", Values: ["running"] }];
    return (await box.aws(REGION).ec2.describeInstances({ Filters })).Reservations!.flatMap((one) => one.Instances!);
  };

  test.sequential("one folder gives two environments, of which a command never guesses one", async () => {
    await box.aws().iam.createUser({ UserName: "pull-requests" });
    const guess = await first.run("apply", "--yes");
    expect([guess.exitCode, guess.all]).toEqual([2, expect.stringContaining("--env")]);

    await first.succeed("plan", "--env", "prod", "--out", "first.json");
    expect((await first.succeed("apply", "first.json")).all).toContain("No node can run coredns");
    expect((await first.succeed("apply", "--env", "dev", "--yes")).all).toContain("Node group general: 2 Ready");
    const { Contents } = await new S3({ ...box.aws(REGION).settings, forcePathStyle: true }).listObjectsV2({
      Bucket: BUCKET,
    });
    expect(Contents!.map(({ Key }) => Key)).toEqual(
      ["dev", "prod"].map((env) => `${REGION}/week-${env}/cluster.tfstate`),
    );
    expect((await box.aws(REGION).ec2.describeNatGateways({})).NatGateways).toEqual([]);
  });

  test.sequential("a role that only reads makes a plan, which says what matters", async () => {
    const { iam } = box.aws();
    const { stdout: PolicyDocument } = await first.succeed("permissions", "--env", "dev", "--plan");
    await iam.putUserPolicy({ UserName: "pull-requests", PolicyName: "plan", PolicyDocument });
    const { AccessKey } = await iam.createAccessKey({ UserName: "pull-requests" });
    const keys = { AWS_ACCESS_KEY_ID: AccessKey!.AccessKeyId, AWS_SECRET_ACCESS_KEY: AccessKey!.SecretAccessKey };
    first.write("hawser.yaml", EDITED);
    const review = await clone(first.directory, keys).succeed(
      "plan",
      "--env",
      "dev",
      "--out",
      "plan.json",
      "--format",
      "json",
    );
    const { highlights, changes, unread } = JSON.parse(review.stdout);
    expect(unread).toBeNull();
    expect(highlights).toContainEqual(
      expect.objectContaining({ subject: "Identity shop/cart", effect: "gain", grave: true }),
    );
    expect(changes.map(({ subject }) => subject)).toContain("ConfigMap shop/page");
    expect(readFileSync(join(first.directory, "plan.json"), "utf8")).not.toContain("welcome");
  });

  test.sequential("a second clone applies that plan once, and only with the files that were reviewed", async () => {
    handOver("plan.json");
    handOver("hawser.lock.json");
    second.write("web/templates/more.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: unreviewed }\n");
    const smuggled = await second.run("apply", "plan.json");
    expect(smuggled.exitCode, smuggled.all).toBe(1);
    expect(smuggled.all).toMatch(/stale.*also create ConfigMap shop\/unreviewed/s);

    rmSync(join(second.directory, "web/templates/more.yaml"));
    expect((await second.succeed("apply", "plan.json")).all).toContain("week-dev is ready");
    const again = await first.run("apply", "plan.json");
    expect(again.exitCode, again.all).toBe(1);
    expect(again.all).toMatch(/stale.*The state has changed.*was changed in the cluster/s);
  });

  test.sequential("another root reads what `output` prints", async () => {
    const { stdout: vpc } = await second.succeed("output", "vpcId", "--env", "dev");
    const { cluster } = await box.aws(REGION).eks.describeCluster({ name: "week-dev" });
    expect(vpc).toBe(cluster!.resourcesVpcConfig!.vpcId);
    const config = JSON.stringify({ bucket: BUCKET, key: `${REGION}/week-dev/cluster.tfstate`, region: REGION });
    const cwd = folderWith({
      "main.tf": `data "terraform_remote_state" "cluster" {\n  backend = "s3"\n  config = ${config}\n}
output "vpc" { value = data.terraform_remote_state.cluster.outputs.vpc_id }`,
    });
    const { stdout } = await box.run(box.sandbox.engine, ["apply", "-auto-approve", "-no-color"], { cwd });
    expect(stdout).toContain(`vpc = "${vpc}"`);
  });

  test.sequential("one clone pauses, and the other knows it and resumes", async () => {
    const status = async () => (await second.succeed("status", "--env", "dev", "--format", "json")).stdout;
    expect((await first.succeed("pause", "--env", "dev", "--yes")).all).toContain("week-dev is paused.");
    expect([await instances(), JSON.parse(await status()).health]).toEqual([[], "paused"]);
    expect((await second.succeed("plan", "--env", "dev", "--detailed-exitcode")).all).toContain("paused");

    expect((await second.succeed("resume", "--env", "dev", "--yes")).all).toContain("week-dev is resumed.");
    expect((await instances()).map(({ InstanceLifecycle }) => InstanceLifecycle)).toEqual(["spot", "spot"]);
    const resumed = await status();
    expect(JSON.parse(resumed).health, resumed).toBe("healthy");
    await first.succeed("plan", "--env", "dev", "--detailed-exitcode");
  });

  test.sequential("destroying one environment leaves the other, and the bucket", async () => {
    expect((await second.succeed("destroy", "--env", "prod", "--yes")).all).toMatch(/The bucket \S+ stays/);
    expect((await box.aws(REGION).eks.listClusters({})).clusters).toEqual(["week-dev"]);
  });
}
