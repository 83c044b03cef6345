import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { thingsIn } from "../support/account.ts";
import { CLI, hawser } from "../support/cli.ts";
import { exampleText } from "../support/examples.ts";
import { eventually, type KubeTools, readyNodes, useSandbox } from "../support/sandbox.ts";

const LEAST = {
  name: "least",
  region: "eu-central-1",
  network: { zones: 2 },
  controlPlane: { secretsKey: true, logs: { types: ["api"] } },
  access: { admins: ["arn:aws:iam::123456789012:user/least"] },
  nodes: {
    managed: { size: 1, image: { family: "bottlerocket" } },
    own: { type: "self-managed", size: 1, image: { family: "bottlerocket" } },
  },
  identities: { "shop/cart": { via: "pod-identity", policies: ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"] } },
  storage: { files: { type: "efs" } },
  autoscaler: true,
};

const box = useSandbox({
  ...Object.fromEntries(["enterprise", "reference", "team"].map((name) => [`${name}.yaml`, exampleText(name)])),
  "least.json": JSON.stringify(LEAST),
});

describe.concurrent("an operator with only the policy that `permissions` prints", () => {
  test.sequential("applies, is told of a right that an edit needs before anything changes, and destroys", async () => {
    const { iam } = box.aws();
    const { stdout: PolicyDocument } = await hawser(["permissions", "least.json"], { cwd: box.directory });
    await iam.createUser({ UserName: "least" });
    const { AccessKey } = await iam.createAccessKey({ UserName: "least" });
    const env = {
      ...box.sandbox.env,
      AWS_ACCESS_KEY_ID: AccessKey!.AccessKeyId,
      AWS_SECRET_ACCESS_KEY: AccessKey!.SecretAccessKey,
    };
    const asOperator = (...args: string[]) => box.run(process.execPath, [CLI, ...args, "least.json", "--yes"], { env });
    await expect(asOperator("apply")).rejects.toThrow("is not authorized to perform");

    expect(PolicyDocument.replace(/\s/g, "").length).toBeLessThanOrEqual(6144);
    const { Policy } = await iam.createPolicy({ PolicyName: "least", PolicyDocument });
    await iam.attachUserPolicy({ UserName: "least", PolicyArn: Policy!.Arn });
    const { all } = await asOperator("apply");
    expect(all).toContain("least is ready");
    expect(all).not.toMatch(/not\s+judged/);

    const queue = { policies: ["arn:aws:iam::aws:policy/AmazonSQSFullAccess"] };
    box.write("least.json", { ...LEAST, identities: { ...LEAST.identities, "shop/queue": queue } });
    await expect(asOperator("apply")).rejects.toThrow(/lacks\s+rights.*iam:AttachRolePolicy,\s+for/s);
    await expect(iam.getRole({ RoleName: "least-eu-central-1-shop.queue" })).rejects.toThrow("not found");
    await asOperator("destroy", "--delete-data");
    expect(await thingsIn(box, LEAST.region)).toEqual([]);
  });
});

describe.concurrent("a spec for a real account", () => {
  const spec = (more: string) => `name: real
region: eu-west-2
account: "555555555555"
controlPlane: { role: "arn:aws:iam::555555555555:role/real-cluster" }
${more}`;

  test.sequential("is rehearsed in the sandbox's, where slips in what AWS offers are named", async () => {
    box.write("real.yaml", spec("nodes: { a: { instanceTypes: [m6i.larg] } }"));
    const typo = await box.hawser("check", "real.yaml", "--live");
    expect(typo.all).toContain("stands in for 555555555555");
    expect(typo.all).toContain("no such instance type");
    expect(typo.all).toContain("1 failed");

    box.write(
      "real.yaml",
      spec(`addons: { coredns: { config: { replicaCount: many } } }
access: { principals: [{ arn: "arn:aws:iam::555555555555:user/ann", policies: [{ name: AmazonEKSViewerPolicy }] }] }`),
    );
    const plan = await box.hawser("plan", "real.yaml");
    expect(plan.exitCode, plan.all).toBe(2);
    expect(plan.all).toMatch(/real.yaml:5:.*replicaCount/);
    expect(plan.all).toMatch(/real.yaml:6:.*policies/);
  });
});

describe.concurrent("private clusters", () => {
  describe.concurrent("the enterprise example", () => {
    let kube: KubeTools;

    test.sequential("applies on stand-ins, with the CNI under its own role and boundary", async () => {
      const output = await box.apply("enterprise.yaml");
      expect(output).toContain("The endpoint will be private");
      expect(output.match(/Add-on \S+ v\S+: ACTIVE/g)).toHaveLength(3);
      kube = await box.kubeOf("enterprise.yaml");
      expect(await readyNodes(kube)).toHaveLength(2);
      const { items } = await kube.get("pods", "-n", "kube-system", "-l", "k8s-app=aws-node");
      expect(items[0].spec.containers[0].env).toContainEqual({
        name: "AWS_ROLE_ARN",
        value: expect.stringMatching(/role\/corp-svc-role-cni$/),
      });
      const { Role } = await box.aws().iam.getRole({ RoleName: "corp-svc-role-cni" });
      expect(Role?.PermissionsBoundary?.PermissionsBoundaryArn).toMatch(/corp-boundary-cni$/);
      await box.expectNoChanges("enterprise.yaml");
    });

    test.sequential("has NotReady nodes once the proxy is withheld from aws-node, until the Kubernetes half is applied", async () => {
      const removal = [{ op: "remove", path: "/spec/template/spec/containers/0/envFrom" }];
      await kube.kubectl(
        "patch",
        "daemonset",
        "aws-node",
        "-n",
        "kube-system",
        "--type=json",
        "-p",
        JSON.stringify(removal),
      );
      await kube.kubectl("delete", "pods", "-n", "kube-system", "-l", "k8s-app=aws-node");
      await eventually(async () => expect(await readyNodes(kube)).toEqual([]));
      expect(await kube.kubectl("logs", "-n", "kube-system", "daemonset/aws-node")).toMatch(
        /sts\.us-west-2.*i\/o timeout/,
      );
      await box.apply("enterprise.yaml", "--only", "kubernetes");
      await eventually(async () => expect(await readyNodes(kube)).toHaveLength(2));
    });
  });

  describe.concurrent("the team example", () => {
    test.sequential("applies with VPC endpoints alone, and plans empty from a second directory", async () => {
      const output = await box.apply("team.yaml");
      expect(output).toContain("Node group default: 2 Ready");
      expect(output).toContain("arn:aws-us-gov:iam::123456789012:role/");
      const { VpcEndpoints } = await box.aws("us-gov-west-1").ec2.describeVpcEndpoints({});
      expect(VpcEndpoints!.map(({ ServiceName }) => ServiceName!.replace(/.*west-1\./, "")).sort()).toEqual([
        "autoscaling",
        "ec2",
        "ecr.api",
        "ecr.dkr",
        "eks",
        "s3",
        "secretsmanager",
        "ssm",
        "sts",
      ]);
      mkdirSync(join(box.directory, "second"));
      box.write("second/hawser.yaml", exampleText("team"));
      const plan = await hawser(["plan", "--detailed-exitcode"], {
        cwd: join(box.directory, "second"),
        env: box.sandbox.env,
      });
      expect(plan.exitCode, plan.all).toBe(0);
    });
  });

  // It cuts this machine off from every private endpoint, so it waits for the two above.
  test.sequential("from outside the network the reference example stops early and keeps what it made, and then finishes from inside", async () => {
    await box.sandbox.setConditions({ outside: true });
    const outside = await box.hawser("apply", "reference.yaml", "--yes");
    expect(outside.exitCode, outside.all).toBe(1);
    expect(outside.all).toMatch(/Apply again from inside\s+the\s+network/);
    const described = () => box.aws().eks.describeCluster({ name: "reference" });
    const { createdAt } = (await described()).cluster!;

    await box.sandbox.setConditions({});
    expect((await box.apply("reference.yaml")).match(/Add-on \S+ v\S+: ACTIVE/g)).toHaveLength(4);
    expect(await readyNodes(await box.kubeOf("reference.yaml"))).toHaveLength(4);
    expect((await described()).cluster?.createdAt).toEqual(createdAt);
    await box.expectNoChanges("reference.yaml");
  });
});
